"""A measure over two paths of a sweep, with the best setting beside the one that a bound would choose."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from driftlab.charts.sweep.axes import Dimension
from driftlab.charts.sweep.chart import CellPoint, HeatMap, MinimiserMark, SweepChart, Ticks
from driftlab.charts.sweep.slice import SweepSlice
from driftlab.core.schema import Floats
from driftlab.session.paths import dotted_path

_LOG_RATIO = 20


class Optimum(NamedTuple):
    """Of the values of a learner's own path, with all else held."""

    cells: list[int]
    """One for each value, as listed."""
    best: list[int]
    """The values that tie for the best, once no cell is pending."""
    minimiser: float | None


def tuned(part: SweepSlice) -> Dimension | None:
    """The axis that is a setting of the chosen learner. Nothing is best about a stream."""
    return next((one for one in (part.x_dimension, part.y_dimension) if one and one.owner == part.learner), None)


def optima(part: SweepSlice, own: Dimension) -> list[Optimum]:
    """One for each value of the other axis, in the order drawn."""
    other, found = part.y_dimension if own is part.x_dimension else part.x_dimension, []
    for held in [{other: at} for at in other.order] if other else [{}]:
        cells = [part.cell({**held, own: at}) for at in range(len(own.labels))]
        losses = np.array([part.measure.sign * part.value(cell, part.learner, part.measure) for cell in cells])
        settled = all(part.state(cell) != "pending" for cell in cells) and np.isfinite(losses).any()
        best = np.flatnonzero(losses == np.nanmin(losses)).tolist() if settled else []
        hints = (part.figures(cell, part.learner).get("bound_minimisers", {}) for cell in cells)
        name = dotted_path(own.axis.place[2:])
        values = {hint[name] for hint in hints if name in hint and own.numbers is not None}
        found.append(Optimum(cells, best, values.pop() if len(values) == 1 else None))
    return found


def heat_chart(part: SweepSlice) -> SweepChart:
    across, up, measure, learner = part.x_dimension, part.y_dimension, part.measure, part.learner
    if up is None:
        return SweepChart("Heat map", note="A heat map takes two paths. Vary another.")
    places = [(x, y, column, row) for y, row in enumerate(up.order) for x, column in enumerate(across.order)]
    cells = [part.cell({across: column, up: row}) for _, _, column, row in places]
    values = [part.value(cell, learner, measure) for cell in cells]
    levels, scale = _colours(np.array(values), measure.spell)
    own = tuned(part)
    found = optima(part, own) if own else []
    best = {optimum.cells[at] for optimum in found for at in optimum.best}
    spots = []
    for (x, y, _, _), cell, value, level in zip(places, cells, values, levels.tolist(), strict=True):
        about, text = partial(part.reading, cell, learner), measure.spell(value)
        spots.append(CellPoint(cell, x, y, part.state(cell, learner), about, text, level, cell in best))
    marks = tuple(
        _mark(own, own is across, line, optimum.minimiser)
        for line, optimum in enumerate(found)
        if own and optimum.minimiser is not None
    )
    return SweepChart(
        f"{part.title(measure)} of {part.names[learner]}{part.holding([across, up])}",
        up.title,
        x_label=across.title,
        x_range=(-0.5, len(across.labels) - 0.5),
        y_range=(-0.5, len(up.labels) - 0.5),
        x_ticks=_ticks(across),
        points=tuple(spots),
        heat_map=HeatMap(
            _ticks(up), scale, f"measured best of its {'row' if own is across else 'column'}", marks, own is across
        ),
    )


def _mark(own: Dimension, is_across: bool, line: int, value: float) -> MinimiserMark:
    assert own.numbers is not None
    beyond = int(value > own.numbers.max()) - int(value < own.numbers.min())
    at = own.between(value) + beyond / 2
    x, y = (at, float(line)) if is_across else (float(line), at)
    return MinimiserMark(x, y, f"{value:,.0f}" if value >= 100 else f"{value:.3g}", beyond)


def _ticks(dimension: Dimension) -> Ticks:
    return tuple((place, dimension.labels[at]) for place, at in enumerate(dimension.order))


def _colours(values: Floats, spell: Callable[[float], str]) -> tuple[Floats, Ticks]:
    """The scale runs from the least value to the greatest, and is logarithmic if they are far apart."""
    if np.isnan(values).all():
        return values, ()
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    if low == high:
        return values * 0 + 0.5, ((0.5, spell(low)),)
    if 0 < _LOG_RATIO * low < high:
        levels, stops = np.log(values / low) / math.log(high / low), np.geomspace(low, high, 5)
    else:
        levels, stops = (values - low) / (high - low), np.linspace(low, high, 5)
    return levels.clip(0, 1), tuple((index / 4, spell(stop)) for index, stop in enumerate(stops.tolist()))
