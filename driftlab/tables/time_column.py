"""Parsing the column that holds the times of the examples."""

from collections.abc import Sequence
from contextlib import suppress
from typing import cast

import polars as pl

from driftlab.core.errors import InputError
from driftlab.core.schema import LARGEST_VALUE
from driftlab.tables.columns import Column
from driftlab.tables.numeric_columns import DecimalMarks, to_numeric
from driftlab.tables.time_axis import TimeAxis

_TIMES = ("", " %H:%M:%S%.f", " %H:%M", "T%H:%M:%S%.f", "T%H:%M:%S%.fZ", "T%H:%M", " %I:%M:%S %p", " %I:%M %p")
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d %b %Y", "%d-%b-%Y")


def parse_time_column(column: Column, marks: DecimalMarks) -> TimeAxis:
    if not column.cells.count():
        raise InputError(f"the time column {column.name!r} has no values")
    with suppress(InputError):
        column = to_numeric(column, marks, is_label=True)
    cells = column.cells.rechunk()
    values = None if cells.has_nulls() else _parse_dates(cells) if cells.dtype == pl.String else cells
    usable = values is not None and values.is_sorted() and not (values.to_physical().abs() > LARGEST_VALUE).any()
    texts = cast(Sequence[str | float | None], cells)
    return TimeAxis(column.name, texts, values.to_numpy() if values is not None and usable else None)


def _parse_dates(cells: pl.Series) -> pl.Series | None:
    """The dates, if there is exactly one way to parse them. 01/02/2024 alone has two, and stays text."""

    def parse(texts: pl.Series, pattern: str) -> pl.Series:
        return texts.str.to_datetime(pattern, time_unit="us", strict=False)

    if not cells.head(1).str.contains(r"\d{4}").all():
        return None
    patterns = [date + time for date in _DATES for time in _TIMES if not parse(cells.head(1), date + time).has_nulls()]
    candidates = [dates for pattern in patterns if not (dates := parse(cells, pattern)).has_nulls()]
    return candidates[0] if candidates and all(candidates[0].equals(other) for other in candidates) else None
