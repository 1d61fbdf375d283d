"""The weights plot's two storeys: all members above, and the history of a chosen one below."""

from dataclasses import replace

import numpy as np

from driftlab.charts.chart import WeightLayers
from driftlab.core.schema import Floats
from driftlab.gui.plotting.axes import round_steps
from driftlab.gui.plotting.transform import Range, Transform

_LOWER_SHARE, _GAP = 0.36, 9
_TICK_GAP, _NAME_GAP = 23, 13


class SplitAxes:
    """Each storey is a frame of its own, whose pixels start at its top."""

    def __init__(self, data_transform: Transform, layers: WeightLayers) -> None:
        self._frame, self._layers = data_transform, layers
        self.lower: Transform | None = None
        self.divide = height = data_transform.height
        """Where the lower storey starts."""
        if layers.selected:
            self.lower = replace(
                data_transform, up=_history_range(layers.selected.levels), height=_LOWER_SHARE * height
            )
            self.divide = height - self.lower.height
            height = max(self.divide - _GAP, 1)
        stacked = layers.style == "stacked"
        up = _stack_range(layers.shares) if stacked else (0.5, len(layers.labels) * layers.span + 0.5)
        self.upper = replace(data_transform, up=up, height=height)

    def member_at(self, column: int, y: float) -> int | None:
        """The number of the member that is drawn at a height, at one of the recorded moments."""
        layers, level = self._layers, self.upper.coordinate_at(y)
        if y > self.upper.height:
            return None
        if layers.style == "heat-map":
            return min(max(round(level), 1), layers.member_count)
        shares = layers.shares[:, column]
        sizes = np.fmax(shares if level >= 0 else -shares, 0).cumsum()
        layer = int(np.searchsorted(sizes, abs(level), side="right"))
        if layer == len(sizes):
            return None
        numbers = range(layer * layers.span + 1, (layer + 1) * layers.span + 1)
        return max(numbers, key=lambda number: np.nan_to_num(abs(layers.member_weights(number).shares[column])))

    def ticks(self, names: tuple[str, ...]) -> dict[float, str]:
        """The labels of the vertical axis, by the whole plot's coordinate."""
        upper, (low, high) = self.upper, self.upper.up
        most = max(upper.height / (_NAME_GAP if names else _TICK_GAP), 2 if upper.height > 30 else 1)
        if self._layers.style == "stacked":
            texts = {value: f"{value:.0%}" for value in round_steps(low, high, most, 0)}
        else:
            numbers = map(round, round_steps(low, high, max(most, 2 * (not names)), 1))
            texts = {number: names[number - 1] if names else f"{number:,}" for number in numbers}
        found = {float(upper.y(value)): text for value, text in texts.items()}
        if self.lower:
            # Its top label would touch the upper storey's lowest.
            found |= {
                self.divide + y: self.spell(value)
                for value in self.lower_ticks()
                if self.divide + (y := float(self.lower.y(value))) > max(found, default=0) + _NAME_GAP
            }
        return {self._frame.coordinate_at(y): text for y, text in found.items()}

    def lower_ticks(self) -> list[float]:
        return round_steps(*self.lower.up, max(self.lower.height / 16, 2), 0) if self.lower else []

    def spell(self, level: float) -> str:
        return f"{100 * level:.3g}%" if self._layers.named else f"{level:.3g}×" if level else "0"


def _stack_range(shares: Floats) -> Range:
    """Negative shares hang below 0."""
    return float(np.fmin(shares, 0).sum(axis=0).min(initial=0)), 1.0


def _history_range(levels: Floats) -> Range:
    sizes = levels[levels > 0]
    # A brief peak, such as a newcomer's, may leave the plot rather than flatten the rest.
    high = min(float(sizes.max()), 1.6 * float(np.quantile(sizes, 0.95))) if len(sizes) else 0.0
    low = float(np.fmin(levels, 0).min(initial=0))
    return 1.1 * low, 1.06 * max(high, -0.2 * low) if high - low > 1e-9 else 1.0
