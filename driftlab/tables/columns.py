"""What a cell can spell, and the columns that hold cells."""

import math
import re
import unicodedata
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import polars as pl

from driftlab.core.errors import InputError
from driftlab.core.schema import Integers

MISSING = ("", "?", "-", "na", "n/a", "#n/a", "nan", "null")
LABEL_NAMES = ("class", "label", "target", "y")
_MANY = 2000


def number_pattern(decimal: str, thousands: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands} '’][0-9]{{3}})+)"
    return rf"^[-+−]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?$"


# These patterns are read by both Python and polars.
NUMBERS = {".": number_pattern(".", ","), ",": number_pattern(",", ".")}
NUMBER = "|".join(NUMBERS.values())
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
TIME = (
    r"(?i)^(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)"
    rf"|\d\d?[- ]{MONTH}[- ]\d{{2,4}}|{MONTH} \d\d?,? \d{{4}})(?:$|[ T,_])|^\d\d?:\d\d"
)


def is_number(cell: str) -> bool:
    return re.match(NUMBER, cell) is not None


def is_float(cell: str) -> bool:
    """Whether a cell is a number as programs write them, and no code with more digits than a float keeps."""
    return re.fullmatch(r"[-+]?([0-9]{1,15}|[0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", cell) is not None


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a time, which a column's name seldom is."""
    return is_number(cell) or re.match(TIME, cell) is not None


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


@dataclass(frozen=True)
class Column:
    """A column's cells, as text or floats with null for missing, and the line that each came from.

    ``kind`` and ``categories`` are what the file declares.
    """

    name: str
    cells: pl.Series
    lines: Integers
    kind: Literal["unknown", "numeric", "text", "date", "opaque"] = "unknown"
    categories: tuple[str, ...] = ()
    unit: str = "line"

    def refuse(self, faulty: pl.Series, reason: str) -> None:
        """Stop at the first faulty cell, if there is one."""
        if faulty.any():
            row = faulty.arg_true()[0]
            value = str(self.cells[row])[:60]
            raise InputError(f"{self.unit} {self.lines[row]}: {value!r} in column {self.name!r} {reason}")


@dataclass(frozen=True)
class RawTable:
    """The columns of one file."""

    columns: list[Column]
    format: str
    dialect: dict[str, Any] = field(default_factory=dict)
    """The values of ``Dialect`` that apply to the format, as given or as detected."""
    warnings: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()

    @property
    def has_header(self) -> bool:
        return self.dialect.get("header", True)


def is_finite(values: pl.Series) -> bool:
    """A quick test that leaves out missing values. It may also fail for numbers so large that their sum overflows."""
    return math.isfinite(values.sum())


def has_digit(cells: pl.Series) -> bool:
    return cells.str.contains("[0-9]").any()


def clean(cells: pl.Series, categories: tuple[str, ...] = ()) -> pl.Series:
    """Tidy the spaces in each cell, and apply the rule for missing values."""
    if cells.dtype == pl.Float64:
        return cells if is_finite(cells) else cells.fill_nan(None)
    start = cells.head(_MANY)
    if 2 * start.n_unique() < len(start):
        distinct = cells.unique().drop_nulls()
        if len(distinct) < _MANY and all(tidy(cell) == cell and cell.lower() not in MISSING for cell in distinct):
            return cells
    return _clean_text(cells, categories)


def _clean_text(cells: pl.Series, categories: tuple[str, ...]) -> pl.Series:
    # Normalising is slow, and ASCII needs none.
    if cells.str.contains(r"[^\x00-\x7f]").any():
        cells = cells.str.normalize("NFC")
    cells = cells.str.strip_chars().str.replace_all(r"\s{2,}|[^\S ]", " ")
    meant = (*categories, "-") if (cells == "+").any() else categories
    missing = cells.str.to_lowercase().is_in(MISSING)
    if meant:
        missing &= ~cells.is_in(meant)
    return cells.set(missing.fill_null(False), None)


def mark_missing(column: Column, values: tuple[str, ...]) -> Column:
    """The column with further values taken as missing: words in any letter case, and numbers in any spelling."""
    if not values:
        return column
    cells, numbers = column.cells, pl.Series(values).cast(pl.Float64, strict=False).drop_nulls().to_list()
    if cells.dtype == pl.Float64:
        missing = cells.is_in(numbers)
    else:
        missing = cells.str.to_lowercase().is_in([tidy(value).lower() for value in values])
        missing |= cells.str.replace(r",0{1,2}$", "").cast(pl.Float64, strict=False).is_in(numbers)
    return replace(column, cells=cells.set(missing.fill_null(False), None)) if missing.any() else column
