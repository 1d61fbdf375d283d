"""A column as the times of the examples."""

from collections.abc import Sequence
from contextlib import suppress
from typing import cast

import polars as pl

from driftlab.core.errors import InputError
from driftlab.core.schema import LARGEST_VALUE
from driftlab.tables.columns import Column
from driftlab.tables.numeric_columns import Marks, as_numbers
from driftlab.tables.time_axis import TimeAxis

_HOURS = ("", " %H:%M:%S%.f", " %H:%M", "T%H:%M:%S%.f", "T%H:%M:%S%.fZ", "T%H:%M", " %I:%M:%S %p", " %I:%M %p")
_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d %b %Y", "%d-%b-%Y")


def read_clock(column: Column, marks: Marks) -> TimeAxis:
    if not column.cells.count():
        raise InputError(f"the time column {column.name!r} has no values")
    with suppress(InputError):
        column = as_numbers(column, marks, is_label=True)
    cells = column.cells.rechunk()
    sorted_values = None if cells.has_nulls() else _dates(cells) if cells.dtype == pl.String else cells
    usable = (
        sorted_values is not None
        and sorted_values.is_sorted()
        and not (sorted_values.to_physical().abs() > LARGEST_VALUE).any()
    )
    texts = cast(Sequence[str | float | None], cells)
    return TimeAxis(column.name, texts, sorted_values.to_numpy() if sorted_values is not None and usable else None)


def _dates(cells: pl.Series) -> pl.Series | None:
    """The dates, if there is exactly one way to read them. 01/02/2024 alone has two, and stays text."""

    def parsed(texts: pl.Series, form: str) -> pl.Series:
        return texts.str.to_datetime(form, time_unit="us", strict=False)

    if not cells.head(1).str.contains(r"\d{4}").all():
        return None
    forms = [day + hour for day in _DAYS for hour in _HOURS if not parsed(cells.head(1), day + hour).has_nulls()]
    readings = [dates for form in forms if not (dates := parsed(cells, form)).has_nulls()]
    return readings[0] if readings and all(readings[0].equals(other) for other in readings) else None
