"""Which columns are numeric, and what their numbers are under decimal points or decimal commas."""

from dataclasses import replace
from typing import NamedTuple

import polars as pl

from driftlab.tables.columns import NUMBER, NUMBERS, Column, has_digit, is_finite

ADORNMENT = r"^[$€£¥(] ?| ?[$€£¥%)-]$"
_ADVICE = "correct it, list it as a missing value, or make the column nominal"


class Marks(NamedTuple):
    """The decimal marks that a file shows beyond doubt, or the one that the user gave."""

    shown: set[str]
    given: bool = False


def decimal_marks(columns: list[Column]) -> Marks:
    marks = set()
    for column in columns:
        cells = column.cells.head(1000)
        if cells.dtype == pl.String:
            if has_digit(cells) and len(fitting := fitting_marks(cells)) == 1:
                marks.update(fitting)
        # A number that the format stores as such says nothing about those in text.
        elif column.kind != "numeric" and "." not in marks and (cells != cells.round()).any():
            marks.add(".")
    return Marks(marks)


def fitting_marks(cells: pl.Series) -> list[str]:
    return [mark for mark, pattern in NUMBERS.items() if cells.str.contains(pattern).all()]


def as_numbers(column: Column, marks: Marks, is_label: bool = False) -> Column:
    """The column with floats for cells if it is numeric, else unchanged. Only a label may mix in words."""
    if column.kind in ("text", "date"):
        return column
    values = column.cells if column.cells.dtype == pl.Float64 else convert(column, marks, is_label)
    if values is None:
        return column
    if not is_finite(values):
        column.refuse(~values.is_finite(), "is not a finite number; correct it, or write ? for a missing value")
    return replace(column, cells=values)


def convert(column: Column, marks: Marks, is_label: bool) -> pl.Series | None:
    cells = column.cells
    if column.kind != "numeric" and not has_digit(cells):
        return None
    plain = cells.cast(pl.Float64, strict=False)
    is_plain = plain.null_count() == cells.null_count()
    if is_plain and "," not in marks.shown:
        return plain
    fitting = fitting_marks(cells)
    if marks.given and fitting:
        (mark,) = marks.shown
        column.refuse(~cells.str.contains(NUMBERS[mark]), f"is no number with {mark!r} as the decimal mark")
        return parse(cells, mark)
    if not fitting:
        if is_plain:
            return plain
        refuse_mixture(column, is_label)
        return None
    values = parse(cells, fitting[0])
    if len(fitting) == 1:
        return values
    with_commas = parse(cells, ",")
    if marks.shown == {","}:
        return with_commas
    if marks.shown != {"."}:
        advice = "could have a decimal mark or a thousands mark; say which is the decimal mark"
        column.refuse(values != with_commas, advice)
    return values


def parse(cells: pl.Series, mark: str) -> pl.Series:
    digits = cells.str.replace_all(f"[^-−+0-9eE{mark}]", "").str.replace_many([",", "−"], [".", "-"])
    return digits.cast(pl.Float64, strict=False)


def refuse_mixture(column: Column, is_label: bool) -> None:
    """Refuse a column that is meant as numbers but cannot be read as such."""
    cells = column.cells
    is_number = cells.str.contains(NUMBER)
    if is_number.all():
        commoner = max((cells.str.contains(pattern) for pattern in NUMBERS.values()), key=pl.Series.sum)
        column.refuse(~commoner, "has another decimal mark than the rest of the column")
    nearly = cells.str.replace_all(ADORNMENT, "").str.contains(NUMBER)
    if column.kind == "numeric" or (not is_label and 2 * nearly.sum() >= cells.count()):
        column.refuse(~is_number, f"is not a plain number, but the column is numeric; {_ADVICE}")
