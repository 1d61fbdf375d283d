"""Choosing ticks, and painting an axis.

pyqtgraph's ``AxisItem`` is not used: its pens stay hairlines in print, its text scales with the resolution of the
output, and it takes a title for HTML.
"""

import math
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from driftlab.charts.chart import power_of_ten
from driftlab.gui.common.theme import Theme
from driftlab.gui.plotting.primitives import CENTRE, LEFT, RIGHT, draw_rules, draw_text, elide, text_width
from driftlab.gui.plotting.transform import Scale
from driftlab.tables.time_axis import TimeAxis

Ticks = dict[float, str]
"""Labels by pixel. Of two that would overlap, the earlier one is shown."""

TICK_LABELS_HEIGHT, TITLE_HEIGHT = 20, 16
_LABEL_HEIGHT, _LABEL_OFFSET, _TICK_LENGTH = 13, 5, 3
_MAX_CATEGORIES = 120


class Axis(NamedTuple):
    side: Literal["left", "right", "top", "bottom"]
    ticks: Ticks
    title: str = ""
    overhang: float = 4
    """How far text may reach beyond the ends of the axis. A label that would reach further is moved inwards."""

    def paint(self, painter: QPainter, box: QRectF, colours: Theme, width: float = 0) -> None:
        """Paint outside one side of a box. The title of a left axis starts ``width`` pixels from the box."""
        labels, vertical = self.layout(box), self.side in ("left", "right")
        for pixel, label in labels.items():
            align = RIGHT if self.side == "left" else LEFT if vertical else CENTRE
            draw_text(painter, label, self.ticks[pixel], colours.muted, align=align)
        if vertical:
            title = QRectF(-box.bottom(), box.left() - width, box.height(), TITLE_HEIGHT)
        else:
            y, length = (box.top(), -_TICK_LENGTH) if self.side == "top" else (box.bottom() + 0.5, _TICK_LENGTH)
            draw_rules(painter, QRectF(box.left(), y, box.width(), length), colours.muted, x=labels, y=[y])
            title = QRectF(box.left(), box.bottom() + TICK_LABELS_HEIGHT - 1, box.width(), TITLE_HEIGHT)
        painter.rotate(-90 * vertical)
        draw_text(painter, title.adjusted(-self.overhang, 0, self.overhang, 0), self.title, colours.muted, 12, CENTRE)
        painter.rotate(90 * vertical)

    def layout(self, box: QRectF) -> dict[float, QRectF]:
        """Place the labels that there is room for, by the pixels of their ticks."""
        labels: dict[float, QRectF] = {}
        for pixel, text in self.ticks.items():
            label = QRectF(0, 0, text_width(text), _LABEL_HEIGHT)
            if self.side in ("left", "right"):
                away, reach = _LABEL_OFFSET + label.width() / 2, self.overhang - _LABEL_HEIGHT / 2
                x = box.left() - away if self.side == "left" else box.right() + away
                y = min(max(pixel, box.top() - reach), box.bottom() + reach)
            else:
                away, reach = _LABEL_OFFSET + _LABEL_HEIGHT / 2, self.overhang - label.width() / 2
                x = min(max(pixel, box.left() - reach), box.right() + reach)
                y = box.top() - away if self.side == "top" else box.bottom() + away
            label.moveCenter(QPointF(x, y))
            if not any(map(label.adjusted(-4, 0, 4, 0).intersects, labels.values())):
                labels[pixel] = label
        return labels


def number_ticks(scale: Scale, spacing: float, percent: bool = False, integer: bool = False) -> Ticks:
    """Choose round numbers that are at least ``spacing`` pixels apart."""

    def labels(count: float) -> dict[float, str]:
        values = _round_values(scale, count, integer)
        smallest = min(filter(None, map(abs, values)), default=1)
        if percent and smallest > 0.99e-6:
            return {value: f"{100 * value:.6g}%" for value in values}
        if smallest < 0.99e-3:
            return {value: _format_power(value) for value in values}
        in_millions = all(value % 100 == 0 for value in values if abs(value) >= 1e6)
        return {value: _format_plain(value, in_millions) for value in values}

    return _spaced_ticks(scale, labels, spacing, gap=10)


def time_ticks(scale: Scale, time_axis: TimeAxis) -> Ticks:
    """Choose round times if there are any, and otherwise the times at round steps."""

    def labels(count: float) -> dict[float, str]:
        times = () if scale.log else time_axis.ticks(scale.low, scale.high, count).items()
        return dict(times) or {step: time_axis.label(step) for step in _round_values(scale, count, integer=True)}

    return _spaced_ticks(scale, labels, spacing=60, gap=22)


def category_ticks(scale: Scale, labels: Sequence[tuple[float, str]], width: float) -> Ticks:
    """Label the given values. A label is elided to ``width``, or to its share of a horizontal axis if more."""
    width = max(width, (scale.end - scale.start) / max(len(labels), 1) - 6)
    shown = ((float(scale(value)), text) for value, text in labels[:: len(labels) // _MAX_CATEGORIES + 1])
    first, last = sorted((scale.start, scale.end))
    return {pixel: elide(text, width, middle=True) for pixel, text in shown if first - 0.5 <= pixel <= last + 0.5}


def _spaced_ticks(scale: Scale, labels: Callable[[float], dict[float, str]], spacing: float, gap: float) -> Ticks:
    """``labels(count)`` gives at most that many. How many fit side by side depends in turn on their widths."""
    length = abs(scale.end - scale.start)
    for _ in range(3):
        chosen = labels(max(length / spacing, 2 if length > 30 else 1))
        needed = max(map(text_width, chosen.values()), default=0) + gap
        if needed <= spacing or scale.end < scale.start:
            break
        spacing = needed
    return dict(zip(scale(list(chosen)).tolist(), chosen.values(), strict=True))


def _round_values(scale: Scale, count: float, integer: bool) -> list[float]:
    low, high = scale.low, scale.high
    if scale.log and high - low >= 0.7:
        digits = (1, 2, 5) if 3 * (high - low) <= count else (1, 3) if high - low < 2 else (1,)
        every = math.ceil((high - low) / count)
        decades = (decade for decade in range(math.floor(low), math.ceil(high) + 1) if decade % every == 0)
        values = (digit * 10.0**decade for decade in decades for digit in digits)
        return [value for value in values if low - 1e-9 <= math.log10(value) <= high + 1e-9]
    low, high = (10**low, 10**high) if scale.log else (low, high)
    rough = max((high - low) / count, integer, 1e-300)
    power = 10 ** math.floor(math.log10(rough))
    step = next(digit * power for digit in (1, 2, 5, 10) if digit * power >= rough)
    return [index * step for index in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]


def _format_plain(number: float, in_millions: bool) -> str:
    return f"{number / 1e6:,.12g}M" if in_millions and 1e6 <= abs(number) < 1e12 else f"{number:,.12g}"


def _format_power(number: float) -> str:
    digits, exponent = map(float, f"{number:.8e}".split("e"))
    power = power_of_ten(int(exponent))
    return f"{digits:.9g}" if exponent == 0 else power if digits == 1 else f"{digits:.9g}×{power}"
