"""From a chart's numbers to the pixels of its plot."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QPolygonF

from driftlab.charts.chart import Chart, Line
from driftlab.core.schema import Floats

Range = tuple[float, float]

# The first errors of a run are 0 or 100%. On a linear axis they may leave the plot rather than flatten the rest.
_SETTLING = 0.01


def on_axis(values: Any, log: bool) -> Floats:
    """Axis coordinates: the values, or their logarithms, with minus infinity for what has none."""
    values = np.asarray(values, dtype=float)
    with np.errstate(divide="ignore"):
        return np.log10(np.maximum(values, 0)) if log else values


@dataclass(frozen=True)
class Transform:
    chart: Chart
    across: Range
    """In axis coordinates, as is ``up``."""
    up: Range
    width: float
    height: float

    def x(self, steps: Any) -> Floats:
        first, last = self.across
        return (on_axis(steps, self.chart.log_x) - first) * (self.width / (last - first))

    def y(self, values: Any) -> Floats:
        low, high = self.up
        pixels = (high - on_axis(values, self.chart.log_y)) * (self.height / (high - low))
        return np.clip(pixels, -20 * self.height, 21 * self.height)

    def step_at(self, x: Any) -> Floats:
        position = self.across[0] + np.asarray(x) * ((self.across[1] - self.across[0]) / self.width)
        return 10**position if self.chart.log_x else position

    def coordinate_at(self, y: float) -> float:
        return self.up[1] - y * (self.up[1] - self.up[0]) / self.height

    def visible(self, x: Floats) -> slice:
        """The sorted pixels that are in the plot, and a neighbour on each side."""
        first, last = np.searchsorted(x, (0, self.width))
        return slice(max(int(first) - 1, 0), int(last) + 1)


def vertical_range(chart: Chart, across: Range) -> Range:
    """A range, in axis coordinates, that holds what is drawn between two times."""
    if chart.y_range:
        low, high = on_axis(chart.y_range, chart.log_y).tolist()
        return low, high
    if chart.layers:
        # Its storeys have ranges of their own.
        return 0, 1
    shown = [np.empty(0)]
    for line in chart.lines:
        if not line.hidden and len(line.steps) and line.style != "events":
            times = on_axis(line.steps, chart.log_x)
            settled = (
                0 if chart.log_x or chart.x_range or not chart.is_rate else min(_SETTLING * across[1], times[-1] / 2)
            )
            within = (times >= max(across[0], settled or -math.inf)) & (times <= across[1])
            shown += [on_axis(values[within], chart.log_y) for values in _spanned(chart, line)]
    values = np.concatenate(shown)
    values = values[np.isfinite(values)]
    if not len(values):
        return (-2, 0) if chart.log_y else (0, 1)
    low, high = float(values.min()), float(values.max())
    if chart.is_rate:
        certain = 0 if chart.log_y else 1
        low, high = min(low, certain) if chart.log_y else min(max(low, 0), certain), min(high, certain)
    if chart.log_y:
        margin = max(0.05 * (high - low), 0.05)
        return low - margin, high + margin
    if chart.is_amount:
        low = min(low, 0)
    if high - low < (1e-16 if chart.is_amount else 1e-12):
        high = low + (0.01 if chart.is_rate else 1)
    margin = 0.06 * (high - low)
    low = 0 if (chart.is_rate and low < 0.3 * high) or 0 <= low < margin else low - margin
    # Rounded outwards, so that the axis holds still between frames.
    unit = 10 ** math.floor(math.log10(high - low)) / 5
    top = math.ceil((high + margin) / unit) * unit
    return math.floor(low / unit) * unit, min(top, 1.02) if chart.is_rate else top


def _spanned(chart: Chart, line: Line) -> list[Floats]:
    """The curves that the range must hold. A bound that is above 100% throughout is labelled, and left off."""
    if line.values is None:
        return list(line.curves().values())
    top = line.values if line.base is None else line.base + line.values
    if chart.is_rate and not (top <= 1).any():
        return []
    if line.base is not None:
        return [line.base, top]
    return [top] if chart.log_y else list(line.curves().values())


def polygon(x: Floats, y: Floats) -> QPolygonF:
    if not len(x):
        return QPolygonF()
    points = pg.functions.create_qpolygonf(len(x))
    memory = pg.functions.ndarray_from_qpolygonf(points)
    memory[:, 0], memory[:, 1] = x, y
    return points


def between(x: Floats, one: Floats, other: Floats) -> QPolygonF:
    return polygon(np.concatenate([x, x[::-1]]), np.concatenate([one, other[::-1]]))
