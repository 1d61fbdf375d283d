"""A measure, or the paired differences in it, against one path of a sweep."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from driftlab.charts.chart import Line, Style
from driftlab.charts.sweep.axes import Dimension
from driftlab.charts.sweep.chart import CellPoint, CellState, SweepChart
from driftlab.charts.sweep.slice import Estimate, SweepSlice
from driftlab.core.schema import Floats

# As many as have colours of their own.
_MOST_CURVES = 8
_UNITS = {"seconds": " (s)", "memory": " (bytes)"}


class _Point(NamedTuple):
    cell: int
    estimate: Estimate
    state: CellState
    about: Callable[[], str]


class _Series(NamedTuple):
    key: str
    label: str
    colour: int
    points: list[_Point]
    style: Style = "measured"


def fanned(part: SweepSlice) -> Dimension | None:
    """A lone learner gets a line for each value of a second path."""
    return (
        part.y_dimension
        if part.y_dimension and len(part.names) == 1 and len(part.y_dimension.labels) <= _MOST_CURVES
        else None
    )


def lines_chart(part: SweepSlice) -> SweepChart:
    def points(learner: int, held: dict[Dimension, int]) -> list[_Point]:
        found = []
        for at in part.x_dimension.order:
            cell = part.cell({**held, part.x_dimension: at})
            estimate = part.estimate(cell, learner, part.measure)
            found.append(_Point(cell, estimate, part.state(cell, learner), partial(part.reading, cell, learner)))
        return found

    if up := fanned(part):
        series = [
            _Series(f"{up.axis.path}={up.labels[at]}", up.setting(at), colour, points(0, {up: at}), "quantity")
            for colour, at in enumerate(up.order)
        ]
    else:
        series = [_Series(name, name, learner, points(learner, {})) for learner, name in enumerate(part.names)]
    measure = part.title(part.measure)
    title = measure + (f" of {part.names[0]}" if up else "") + part.holding([part.x_dimension, up])
    return replace(
        _chart(part, title, measure + _UNITS.get(part.measure.key, ""), series), is_rate=part.measure.is_rate
    )


def differences_chart(part: SweepSlice) -> SweepChart:
    if len(part.names) < 2:
        return SweepChart("Paired differences", note="A difference takes two learners. Add another.")
    base, series, caveats = part.learner, [], set()
    for learner, name in enumerate(part.names):
        points, label = [], f"{name} − {part.names[base]}"
        for at in part.x_dimension.order if learner != base else ():
            cell, estimate, told = part.cell({part.x_dimension: at}), Estimate(), "–"
            if found := part.difference(cell, learner, base):
                estimate = Estimate(100 * found.mean, *(100 * edge for edge in found.interval or ()))
                told = (
                    f"{estimate.value:+.2f} points ({found.caveat or f'{estimate.low:+.2f} to {estimate.high:+.2f}'})"
                )
                caveats.add(found.caveat)
            about = partial(part.about, cell, [learner, base], f"{label}: {told}")
            points.append(_Point(cell, estimate, part.state(cell, learner, base), about))
        series += [_Series(name, label, learner, points)] if points else []
    measure = part.title(part.paired_measure)
    caveat = f": {caveats.pop()}" if len(caveats) == 1 and "" not in caveats else ""
    title = f"Paired differences in {measure.lower()}{part.holding([part.x_dimension])}{caveat}"
    chart = _chart(part, title, "Percentage points", series, level=0)
    ends: Any = np.array(chart.x_range)
    return replace(
        chart, lines=(*chart.lines, Line("sweep.zero", "no difference", 0, ends, np.zeros(2), style="guide"))
    )


def _chart(part: SweepSlice, title: str, axis: str, series: Sequence[_Series], level: float = math.nan) -> SweepChart:
    across, hidden = part.x_dimension, part.result.session.view.hidden
    x, log, extent = _scale(across)
    lines, spots, heights = [], list[CellPoint](), [level]
    for index, one in enumerate(series):
        joined = across.numbers is not None
        # Categories have no order to draw a line in, and their intervals stand side by side.
        own: Any = x if joined else x + (index - (len(series) - 1) / 2) * min(0.12, 0.6 / len(series))
        values, low, high = np.array([point.estimate for point in one.points]).T
        style = one.style if joined else "points"
        lines.append(Line(one.key, one.label, one.colour, own, values, low, high, style, one.key in hidden))
        if one.key not in hidden:
            heights += [*values, *low, *high]
            spots += [
                CellPoint(point.cell, at, point.estimate.value, point.state, point.about)
                for at, point in zip(own.tolist(), one.points, strict=True)
            ]
    return SweepChart(
        title,
        axis,
        lines=tuple(lines),
        is_amount=True,
        log_x=log,
        x_label=across.title,
        x_range=extent,
        y_range=_limits(np.array(heights)),
        x_ticks=tuple(zip(x.tolist(), (across.labels[at] for at in across.order), strict=True)),
        points=tuple(spots),
    )


def _scale(across: Dimension) -> tuple[Floats, bool, tuple[float, float]]:
    """Categories are evenly spaced, and so are geometric values with a 0, which a logarithm has no place for."""
    count, numbers = len(across.labels), across.numbers
    if numbers is None or numbers.min() == numbers.max() or (across.geometric and numbers.min() == 0):
        return np.arange(count, dtype=float), False, (-0.5, count - 0.5)
    x = np.sort(numbers)
    first, last = float(x[0]), float(x[-1])
    if across.geometric:
        margin = (last / first) ** 0.04
        return x, True, (first / margin, last * margin)
    return x, False, (first - 0.04 * (last - first), last + 0.04 * (last - first))


def _limits(heights: Floats) -> tuple[float, float]:
    """With room at the foot for the signs of the cells that have no value."""
    known = heights[np.isfinite(heights)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.09, 0.94)
    span = max(high - low, 0.02 * abs(high)) or 0.01
    return low - 0.1 * span, high + 0.06 * span
