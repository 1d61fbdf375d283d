"""A study's plots and its summary."""

import numpy as np

from driftlab.charts.chart import Chart, Line, format_value
from driftlab.charts.tables import Cell, Column, Row, outdated_note
from driftlab.simulation.metrics.classification import finite
from driftlab.simulation.result import RunData
from driftlab.studies.base import PlotSpec, Series


def study_charts(result: RunData) -> dict[str, Chart]:
    assert result.session.study is not None
    return {name: _chart(result, sketch) for name, sketch in result.session.study.plot_specs().items()}


def summary_table(result: RunData) -> tuple[list[Column], list[Row]]:
    assert result.session.study is not None
    table = next(iter(result.tables.values()))
    rates = [name in result.session.study.percent_columns for name in table]
    columns = [Column(name.replace("_", " "), "", values.dtype.kind != "U") for name, values in table.items()]
    rows = zip(*(values.tolist() for values in table.values()), strict=True)
    # The last column takes up a window's spare width.
    note = Cell(outdated_note(result.outdated()))
    return [*columns, Column("", "", numeric=False)], [Row((*map(_cell, row, rates), note), None) for row in rows]


def _chart(result: RunData, sketch: PlotSpec) -> Chart:
    x = result.tables[sketch.table][sketch.x]
    return Chart(
        sketch.title,
        sketch.axis,
        lines=tuple(_line(result, sketch, series) for series in sketch.series),
        is_rate=sketch.is_rate,
        is_amount=True,
        log_x=sketch.log_x,
        log_y=sketch.log_y,
        x_label=sketch.across,
        x_range=(float(x[0]), float(x[-1] if x[-1] > x[0] else x[0] + 1)),
        y_range=sketch.limits,
    )


def _line(result: RunData, sketch: PlotSpec, series: Series) -> Line:
    table, hidden = result.tables[series.table or sketch.table], series.column in result.session.view.hidden
    x, values = table[series.x or sketch.x], table[series.column].astype(float)
    # There is no band until there are trials enough for one.
    has_band = series.high and np.isfinite(table[series.high]).any()
    low, high = (table[series.low], table[series.high]) if has_band else (None, None)
    return Line(series.column, series.label, series.colour, x, values, low, high, series.style, hidden, series.variant)


def _cell(value: str | float, is_rate: bool) -> Cell:
    return Cell(value) if isinstance(value, str) else Cell(format_value(value, is_rate), finite(value))
