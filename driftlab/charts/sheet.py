"""Curves and tables as text for a spreadsheet."""

import csv
import io
import math
from collections.abc import Iterable

import numpy as np

from driftlab.charts.chart import Chart
from driftlab.charts.space_sheet import space_rows
from driftlab.schema import Floats, Integers
from driftlab.tables.clock import Clock


def curves_csv(charts: dict[str, Chart]) -> str:
    """A row for each recorded step and a column for each curve, empty where a curve has no point.

    Every heading starts with its panel's name, so no name that a user chose can pass for a formula. The space panel
    has no curves: alone it gives its points, and beside others nothing.
    """
    spaces = [chart.space for chart in charts.values() if chart.space]
    if len(spaces) == len(charts):
        cells = ([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in space_rows(spaces[0]))
        return delimited(cells, ",")
    curves: list[tuple[str, Integers, Floats]] = []
    for panel, chart in charts.items():
        for line in chart.lines:
            curves += [(f"{panel}: {name}", line.steps, values) for name, values in line.curves().items()]
        if layers := chart.layers:
            pairs = zip(layers.labels, layers.shares, strict=True)
            curves += [(f"{panel}: {name}", layers.steps, shares) for name, shares in pairs]
    steps = np.unique(np.concatenate([np.empty(0, np.int64), *(curve[1] for curve in curves)]))
    table = np.full((len(steps), len(curves)), np.nan)
    for column, (_, own_steps, values) in enumerate(curves):
        table[np.searchsorted(steps, own_steps), column] = values
    clocks = [chart.clock for chart in charts.values() if chart.clock][:1]
    rows = (
        [step, *(_time(clock, step) for clock in clocks), *("" if math.isnan(value) else value for value in row)]
        for step, row in zip(steps, table.tolist(), strict=True)
    )
    across = next(iter(charts.values())).across or "step"
    headings = [across, *(f"time: {clock.name}" for clock in clocks), *(curve[0] for curve in curves)]
    return delimited([headings, *rows], ",")


def _time(clock: Clock, step: int) -> str:
    cell = clock.cell(step)
    return as_text(cell) if isinstance(cell, str) else clock.at(step)


def delimited(rows: Iterable[Iterable[object]], separator: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def as_text(name: str) -> str:
    """A name that a spreadsheet will not take for a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
