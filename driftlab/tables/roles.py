"""Deciding which column is the label, and which columns to ignore."""

import re
from difflib import get_close_matches

import polars as pl

from driftlab.core.errors import InputError
from driftlab.tables.columns import LABEL_NAMES, TIME, Column, normalise_text
from driftlab.tables.corrections import ROLES, Corrections

# With fewer rows, an ordinary column may count up, or never repeat, by coincidence.
MIN_ROWS_TO_JUDGE = 20
_INDEX_NAME = re.compile(r"id|index|idx|uuid|row ?(id|number)|unnamed 0|index level \d")
_TIME_NAME = re.compile(r"time ?stamp|date ?time|date")
_INDEX_LIKE_NAME = re.compile(r"row|no|nr|.+ id|")
_TIME_LIKE_NAME = re.compile(r"(.+ )?(time|timestamp|date)( .+)?|step")


def reason_to_ignore(column: Column) -> str | None:
    """Why a column should not be a feature, or None if it should."""
    if column.kind == "opaque":
        return "it holds lists, records or binary data"
    cells = column.cells.drop_nulls() if column.cells.has_nulls() else column.cells
    if cells.is_empty():
        return "it has no values"
    name = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name).lower()))
    if _INDEX_NAME.fullmatch(name):
        return "it is an index or id"
    if column.kind == "date" or _TIME_NAME.fullmatch(name):
        return "it holds times"
    if column.categories:
        return None
    start = cells.head(1000)
    if cells.dtype == pl.String and 2 * start.str.contains(TIME).sum() > len(start):
        return "it holds times"
    if _INDEX_LIKE_NAME.fullmatch(name) and _is_unique(cells):
        return "it is an index or id"
    if _TIME_LIKE_NAME.fullmatch(name) and _is_increasing(cells):
        return "it holds times"
    if cells.dtype == pl.String and not start.str.contains(r"^[-+−(.,$€£¥ ]*\d[\d\W]*([eE].?\d+)?$").any():
        is_name = len(cells) >= MIN_ROWS_TO_JUDGE and _is_unique(start) and _is_unique(cells)
        return "its text differs in every row" if is_name else None
    is_row_number = len(cells) >= MIN_ROWS_TO_JUDGE and _counts_up(start) and _counts_up(cells)
    return "it numbers the rows" if is_row_number else None


def _is_unique(cells: pl.Series) -> bool:
    return cells.n_unique() == len(cells)


def _is_increasing(cells: pl.Series) -> bool:
    """Whether the values rise and never fall, as times do and durations do not."""
    if cells.dtype == pl.String:
        cells = cells.str.replace(",", ".").cast(pl.Float64, strict=False)
    return not cells.has_nulls() and cells.is_sorted() and cells[0] < cells[-1]


def _counts_up(cells: pl.Series) -> bool:
    values = cells.cast(pl.Float64, strict=False)
    if values[0] not in (0, 1) or values.has_nulls():
        return False
    return values[-1] == values[0] + len(values) - 1 and (values.diff() == 1).all()


def find_label(columns: list[Column], name: str | None) -> Column:
    """The column of the given name, or else one named like a label, or else the last that is not ignored."""
    if name is not None:
        return find_column(columns, name)
    lowered = {column.name.lower(): column for column in columns}
    if named := [lowered[label_name] for label_name in LABEL_NAMES if label_name in lowered]:
        return named[0]
    # An empty last column is more likely labels left out than a reason to predict its neighbour.
    for column in reversed(columns):
        if column.kind != "opaque" and not (column.cells.count() and reason_to_ignore(column)):
            return column
    return columns[-1]


def find_column(columns: list[Column], name: str) -> Column:
    if exact := next((column for column in columns if column.name == name), None):
        return exact
    lowered = {column.name.lower(): column for column in columns}
    if match := lowered.get(normalise_text(name).lower()):
        return match
    nearest = get_close_matches(name.lower(), lowered, n=1, cutoff=0)[0]
    raise InputError(f"there is no column {name!r}; the nearest name is {lowered[nearest].name!r}")


def chosen_roles(columns: list[Column], corrections: Corrections) -> dict[str, str]:
    """The role of each column that the user named: "numeric", "nominal" or "ignore"."""
    known = {column.name for column in columns}
    chosen = ((name, role) for role in ROLES for name in getattr(corrections, role))
    return {name if name in known else find_column(columns, name).name: role for name, role in chosen}
