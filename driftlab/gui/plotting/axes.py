"""Axes with few, round ticks."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetricsF, QPen

from driftlab.charts.chart import power_of_ten
from driftlab.gui.common import theme
from driftlab.gui.common.theme import Theme
from driftlab.tables.time_axis import TimeAxis


class Axis(pg.AxisItem):
    """Only the numbers and the title: the canvas draws the lines, with pens that scale in an export."""

    def __init__(self, side: str) -> None:
        super().__init__(side, pen=QPen(Qt.PenStyle.NoPen), maxTickLength=0)
        self._gap = 75 if side == "bottom" else 23
        self._look: tuple[Any, ...] = ()
        self._log = self._percent = self._whole = False
        self._given: Callable[[], dict[float, str]] | None = None
        self._clock: TimeAxis | None = None
        self._times: dict[float, str] = {}
        self.enableAutoSIPrefix(False)
        self.label.setFont(theme.font(12))
        self.setStyle(tickFont=theme.font(11), tickTextOffset=5, hideOverlappingLabels=40, textFillLimits=[(0, 9)])

    def dress(
        self,
        title: str,
        colours: Theme,
        log: bool,
        percent: bool = False,
        given: Callable[[], dict[float, str]] | None = None,
        whole: bool = True,
        clock: TimeAxis | None = None,
    ) -> None:
        """``given`` makes the labels, by position. The title is markup, so a user's text is escaped."""
        if (title, colours, log, percent, given, whole, clock) != self._look:
            self._look = title, colours, log, percent, given, whole, clock
            self._clock = clock
            self._log, self._percent, self._given, self._whole = log, percent, given, whole
            self.setTextPen(colours.muted)
            self.setLabel(title, color=colours.muted)
            self.picture = None
            self.update()

    def positions(self, low: float, high: float, pixels: float) -> list[float]:
        """Where the ticks are, in axis coordinates."""
        if self._clock:
            self._times = time_ticks(self._clock, low, high, pixels, self._log, partial(self._counts, low, high))
            return list(self._times)
        if self._given:
            return list(self._given())
        return self._counts(low, high, max(pixels / self._gap, 2 if pixels > 30 else 1))

    def _counts(self, low: float, high: float, most: float) -> list[float]:
        if not self._log:
            return round_steps(low, high, most, int(self._whole))
        decades = range(math.floor(low), math.ceil(high) + 1)
        if high - low < 0.7:
            return [math.log10(value) for value in round_steps(10**low, 10**high, most, int(self._whole))]
        digits = (1, 2, 5) if 3 * (high - low) <= most else (1, 3) if high - low < 2 else (1,)
        every = math.ceil((high - low) / most)
        candidates = (decade + math.log10(digit) for decade in decades if decade % every == 0 for digit in digits)
        return [value for value in candidates if low - 1e-9 <= value <= high + 1e-9]

    def drawPicture(self, painter: Any, axis: Any, ticks: Any, texts: Any) -> None:
        super().drawPicture(painter, axis, [], texts)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        # The size given is on the screen, and so too large while the window presents.
        size = self.geometry().width() if self.orientation == "bottom" else self.geometry().height()
        # pyqtgraph drops a tick at the very end if rounding puts it a hair outside.
        return [(1.0, [min(max(tick, low), high - 1e-12 * (high - low)) for tick in self.positions(low, high, size)])]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self._clock:
            return list(self._times.values())
        if self._given:
            return list(self._given().values())
        numbers = [10**value if self._log else value for value in values]
        if self._percent:
            return [f"{100 * number:.6g}%" for number in numbers]
        small = 0 < min(filter(None, map(abs, numbers)), default=1) < 0.99e-3
        return [_power(number) if small and number else _plain(number) for number in numbers]


def _plain(number: float) -> str:
    return f"{number / 1e6:,.9g}M" if round(number) >= 1e6 else f"{number:,.9g}"


def _power(number: float) -> str:
    digits, exponent = f"{number:.5e}".split("e")
    power = power_of_ten(int(exponent))
    return power if float(digits) == 1 else f"{float(digits):g}×{power}"


def round_steps(low: float, high: float, most: float, smallest: float) -> list[float]:
    rough = max((high - low) / most, smallest, 1e-18)
    power = 10 ** math.floor(math.log10(rough))
    step = next(digit * power for digit in (1, 2, 5, 10) if digit * power >= rough)
    return [index * step for index in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]


# MERGED: Ticks for an axis that shows the times of the examples.

_GAP, _RIGHT_MARGIN = 22, 24


def time_ticks(
    clock: TimeAxis, low: float, high: float, pixels: float, log: bool, counts: Callable[[float], list[float]]
) -> dict[float, str]:
    """Labels by axis coordinate: round times if there are any, else the times at ``counts(most)``."""
    metrics = QFontMetricsF(theme.font(11))
    ticks: dict[float, str] = {}
    # How many fit depends on the labels, and the labels on how many there are.
    room = 60.0
    for _ in range(3):
        most = max(pixels / room, 2)
        ticks = {float(step): text for step, text in ({} if log else clock.ticks(low, high, most)).items()}
        ticks = ticks or {tick: clock.label(10**tick if log else tick) for tick in counts(most)}
        widest = max(map(metrics.horizontalAdvance, ticks.values()), default=0) + _GAP
        if widest <= room:
            break
        room = widest
    # Times need not be evenly spread over the examples, so some may still crowd their neighbours.
    kept, free = {}, -math.inf
    for tick, text in ticks.items():
        x, half = (tick - low) / (high - low) * pixels, metrics.horizontalAdvance(text) / 2
        if x - half >= free and x + half <= pixels + _RIGHT_MARGIN:
            kept[tick], free = text, x + half + _GAP / 2
    return kept
