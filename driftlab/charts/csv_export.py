"""Curves and tables as text for a spreadsheet."""

import csv
import io
import math
from collections.abc import Iterable, Iterator

import numpy as np

from driftlab.charts.chart import Chart, SpaceContents
from driftlab.core.schema import UNLABELLED, Feature, Floats, Integers
from driftlab.simulation.space.decision_grid import DecisionGrid
from driftlab.simulation.space.scene import Points
from driftlab.tables.time_axis import TimeAxis


def curves_csv(charts: dict[str, Chart]) -> str:
    """A row for each recorded step and a column for each curve, empty where a curve has no point.

    Every heading starts with its panel's name, so no name that a user chose can pass for a formula. The space panel
    has no curves: alone it gives its points, and beside others nothing.
    """
    spaces = [chart.space for chart in charts.values() if chart.space]
    if len(spaces) == len(charts):
        cells = (
            [escape_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in space_rows(spaces[0])
        )
        return format_delimited(cells, ",")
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
    across = next(iter(charts.values())).x_label or "step"
    headings = [across, *(f"time: {clock.name}" for clock in clocks), *(curve[0] for curve in curves)]
    return format_delimited([headings, *rows], ",")


def _time(clock: TimeAxis, step: int) -> str:
    cell = clock.cell(step)
    return escape_formula(cell) if isinstance(cell, str) else clock.label(step)


def format_delimited(rows: Iterable[Iterable[object]], separator: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def escape_formula(name: str) -> str:
    """A name that a spreadsheet will not take for a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


# MERGED: The space panel as rows for a spreadsheet.


def space_rows(space: SpaceContents) -> Iterator[list[str | float]]:
    """The headings, then a row for each example, stored example, and corner of a map that was asked about."""
    scene = space.scene
    features = [scene.schema.features[index] for index in scene.features]

    def rows(what: str, who: str, places: Floats, labels: list[int], numbers: list[int]) -> Iterator[list[str | float]]:
        for row, (place, label) in enumerate(zip(places.tolist(), labels, strict=True)):
            name = "" if label == UNLABELLED else scene.schema.classes[label]
            yield [what, who, numbers[row] if numbers else "", *map(_cell, features, place), name]

    def dots(what: str, who: str, found: Points) -> Iterator[list[str | float]]:
        return rows(what, who, found.positions, found.labels.tolist(), found.numbers.tolist())

    def corners(what: str, who: str, found: DecisionGrid) -> Iterator[list[str | float]]:
        sides = [_asked(found, axis, feature) for axis, feature in enumerate(features)]
        places = np.stack(np.meshgrid(*sides, indexing="ij"), axis=-1).reshape(-1, len(sides))
        return rows(what, who, places, found.at(places).tolist(), [])

    yield ["what", "learner", "number", *(f"feature: {feature.name}" for feature in features), "class"]
    yield from dots("example", "", scene.examples)
    if scene.target:
        yield from corners("target", "", scene.target.regions.grid)
    for sight in scene.learners:
        if sight.regions:
            yield from corners("prediction", space.names[sight.learner], sight.regions.grid)
        if sight.memory:
            yield from dots("remembered", space.names[sight.learner], sight.memory)


def _asked(found: DecisionGrid, axis: int, feature: Feature) -> Floats:
    nodes = found.coordinates(axis)[:: (len(found.labels) - 1) // found.asked]
    return np.unique(np.rint(nodes).clip(0, len(feature.categories) - 1)) if feature.categories else nodes


def _cell(feature: Feature, value: float) -> str | float:
    return "" if math.isnan(value) else feature.categories[int(value)] if feature.categories else value
