"""Which column is the label, and which columns are no features."""

import re
from difflib import get_close_matches

import polars as pl

from driftlab.core.errors import InputError
from driftlab.tables.columns import LABEL_NAMES, TIME, Column, tidy
from driftlab.tables.corrections import ROLES, Corrections

# With fewer rows, an ordinary column may count up, or never repeat, by chance.
ENOUGH_ROWS = 20
INDEX_NAME = re.compile(r"id|index|idx|uuid|row ?(id|number)|unnamed 0|index level \d")
TIME_NAME = re.compile(r"time ?stamp|date ?time|date")
KEY_NAME = re.compile(r"row|no|nr|.+ id|")
CLOCK_NAME = re.compile(r"(.+ )?(time|timestamp|date)( .+)?|step")


def reason_to_ignore(column: Column) -> str | None:
    """Why a column is no feature, if it is none."""
    if column.kind == "opaque":
        return "it holds lists, records or binary data"
    cells = column.cells.drop_nulls() if column.cells.has_nulls() else column.cells
    if cells.is_empty():
        return "it has no values"
    name = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name).lower()))
    if INDEX_NAME.fullmatch(name):
        return "it is an index or id"
    if column.kind == "date" or TIME_NAME.fullmatch(name):
        return "it holds times"
    if column.categories:
        return None
    start = cells.head(1000)
    if cells.dtype == pl.String and 2 * start.str.contains(TIME).sum() > len(start):
        return "it holds times"
    if KEY_NAME.fullmatch(name) and is_distinct(cells):
        return "it is an index or id"
    if CLOCK_NAME.fullmatch(name) and has_run(cells):
        return "it holds times"
    if cells.dtype == pl.String and not start.str.contains(r"^[-+−(.,$€£¥ ]*\d[\d\W]*([eE].?\d+)?$").any():
        is_name = len(cells) >= ENOUGH_ROWS and is_distinct(start) and is_distinct(cells)
        return "its text differs in every row" if is_name else None
    return "it numbers the rows" if len(cells) >= ENOUGH_ROWS and counts_up(start) and counts_up(cells) else None


def is_distinct(cells: pl.Series) -> bool:
    return cells.n_unique() == len(cells)


def has_run(cells: pl.Series) -> bool:
    """Whether the values move forward as a clock does, unlike a duration."""
    if cells.dtype == pl.String:
        cells = cells.str.replace(",", ".").cast(pl.Float64, strict=False)
    return not cells.has_nulls() and cells.is_sorted() and cells[0] < cells[-1]


def counts_up(cells: pl.Series) -> bool:
    values = cells.cast(pl.Float64, strict=False)
    return (
        values[0] in (0, 1)
        and not values.has_nulls()
        and values[-1] == values[0] + len(values) - 1
        and (values.diff() == 1).all()
    )


def find_label(columns: list[Column], name: str | None) -> Column:
    """The column of the given name, else one named like a label, else the last that is not set aside."""
    if name is not None:
        return find_column(columns, name)
    lowered = {column.name.lower(): column for column in columns}
    named = [lowered[usual] for usual in LABEL_NAMES if usual in lowered]
    # An empty last column is more likely labels left out than a reason to predict its neighbour.
    usable = (
        one for one in reversed(columns) if one.kind != "opaque" and not (one.cells.count() and reason_to_ignore(one))
    )
    return named[0] if named else next(usable, columns[-1])


def find_column(columns: list[Column], name: str) -> Column:
    if exact := next((column for column in columns if column.name == name), None):
        return exact
    lowered = {column.name.lower(): column for column in columns}
    if found := lowered.get(tidy(name).lower()):
        return found
    nearest = get_close_matches(name.lower(), lowered, n=1, cutoff=0)[0]
    raise InputError(f"there is no column {name!r}; the nearest name is {lowered[nearest].name!r}")


def assign_uses(columns: list[Column], said: Corrections) -> dict[str, str]:
    """For each column that the user named: "numeric", "nominal" or "ignore"."""
    known = {column.name for column in columns}
    return {
        name if name in known else find_column(columns, name).name: role
        for role in ROLES
        for name in getattr(said, role)
    }
