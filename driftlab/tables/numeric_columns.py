"""Deciding which columns are numeric, and parsing their numbers with decimal points or decimal commas."""

from dataclasses import replace
from typing import NamedTuple

import polars as pl

from driftlab.tables.columns import NUMBER, NUMBERS, Column, all_finite, has_digit

_SYMBOLS = r"^[$€£¥(] ?| ?[$€£¥%)-]$"
_ADVICE = "correct it, list it as a missing value, or make the column nominal"


class DecimalMarks(NamedTuple):
    """The decimal marks that a file's columns certainly use, or the one that the user gave."""

    known: set[str]
    given: bool = False


def detect_decimal_marks(columns: list[Column], given: str | None) -> DecimalMarks:
    if given:
        return DecimalMarks({given}, given=True)
    marks = set()
    for column in columns:
        cells = column.cells.head(1000)
        if cells.dtype == pl.String:
            if has_digit(cells) and len(fitting := _fitting_marks(cells)) == 1:
                marks.update(fitting)
        # A number that the format stores as such says nothing about those in text.
        elif column.kind != "numeric" and "." not in marks and (cells != cells.round()).any():
            marks.add(".")
    return DecimalMarks(marks)


def _fitting_marks(cells: pl.Series) -> list[str]:
    return [mark for mark, pattern in NUMBERS.items() if cells.str.contains(pattern).all()]


def to_numeric(column: Column, marks: DecimalMarks, is_label: bool = False) -> Column:
    """The column with its cells as floats if it is numeric, or else unchanged. Only a label may mix in words."""
    if column.kind in ("text", "date"):
        return column
    values = column.cells if column.cells.dtype == pl.Float64 else _convert(column, marks, is_label)
    if values is None:
        return column
    if not all_finite(values):
        column.reject(~values.is_finite(), "is not a finite number; correct it, or write ? for a missing value")
    return replace(column, cells=values)


def _convert(column: Column, marks: DecimalMarks, is_label: bool) -> pl.Series | None:
    cells = column.cells
    if column.kind != "numeric" and not has_digit(cells):
        return None
    plain = cells.cast(pl.Float64, strict=False)
    is_plain = plain.null_count() == cells.null_count()
    if is_plain and "," not in marks.known:
        return plain
    fitting = _fitting_marks(cells)
    if marks.given and fitting:
        (mark,) = marks.known
        column.reject(~cells.str.contains(NUMBERS[mark]), f"is not a number with {mark!r} as the decimal mark")
        return _parse(cells, mark)
    if not fitting:
        if is_plain:
            return plain
        _reject_mixed_column(column, is_label)
        return None
    values = _parse(cells, fitting[0])
    if len(fitting) == 1:
        return values
    with_commas = _parse(cells, ",")
    if marks.known == {","}:
        return with_commas
    if marks.known != {"."}:
        advice = "could have a decimal mark or a thousands mark; say which is the decimal mark"
        column.reject(values != with_commas, advice)
    return values


def _parse(cells: pl.Series, mark: str) -> pl.Series:
    digits = cells.str.replace_all(f"[^-−+0-9eE{mark}]", "").str.replace_many([",", "−"], [".", "-"])
    return digits.cast(pl.Float64, strict=False)


def _reject_mixed_column(column: Column, is_label: bool) -> None:
    """Reject a column that is meant to be numeric but cannot be parsed."""
    cells = column.cells
    is_number = cells.str.contains(NUMBER)
    if is_number.all():
        commoner = max((cells.str.contains(pattern) for pattern in NUMBERS.values()), key=pl.Series.sum)
        column.reject(~commoner, "has another decimal mark than the rest of the column")
    is_nearly_number = cells.str.replace_all(_SYMBOLS, "").str.contains(NUMBER)
    if column.kind == "numeric" or (not is_label and 2 * is_nearly_number.sum() >= cells.count()):
        column.reject(~is_number, f"is not a plain number, but the column is numeric; {_ADVICE}")
