"""Painting histograms of before and after. The window and the figure use the same ones."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from driftlab.charts.diagnosis import format_shift
from driftlab.diagnosis.bins import Histogram
from driftlab.diagnosis.findings import Shift
from driftlab.gui.common import theme
from driftlab.gui.common.theme import Theme
from driftlab.gui.plotting.axes import round_steps
from driftlab.gui.plotting.transform import polygon

_NARROWEST, _HEIGHT, _GAP = 175, 104, 14
_LINE, _MISSING_WIDTH = 16, 42
_Align = Qt.AlignmentFlag


def period_colour(side: int, colours: Theme, alpha: int = 255) -> QColor:
    """Grey before and violet after, which are no learner's, and differ in lightness too."""
    return theme.with_alpha((colours.muted, "#b79cff" if colours is theme.DARK else "#6a3fd0")[side], alpha)


def grid_height(count: int, width: float) -> int:
    return -(-count // _columns(count, width)) * _HEIGHT


def paint_grid(painter: QPainter, shifts: Sequence[Shift], top_left: QRectF, colours: Theme) -> None:
    """As many across as fit the rectangle's width."""
    columns = _columns(len(shifts), top_left.width())
    width = (top_left.width() + _GAP) / columns
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
    for index, shift in enumerate(shifts):
        down, across = divmod(index, columns)
        tile = QRectF(top_left.left() + across * width, top_left.top() + down * _HEIGHT, width - _GAP, _HEIGHT - 8)
        _paint_tile(painter, shift, tile, colours)


class Histograms(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__(accessibleName=name)
        self.shifts: Sequence[Shift] = ()

    def show_shifts(self, shifts: Sequence[Shift]) -> None:
        self.shifts = shifts
        self.setAccessibleDescription("; ".join(f"{shift.name}: {format_shift(shift)}" for shift in shifts))
        self.setFixedHeight(grid_height(len(shifts), self.width()))
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setFixedHeight(grid_height(len(self.shifts), self.width()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_grid(painter, self.shifts, QRectF(self.rect()), theme.current())


def _columns(count: int, width: float) -> int:
    return max(min(int((width + _GAP) // (_NARROWEST + _GAP)), count), 1)


def _paint_tile(painter: QPainter, shift: Shift, tile: QRectF, colours: Theme) -> None:
    bars, figures = shift.histogram, format_shift(shift)
    painter.setFont(theme.font(11))
    room = tile.width() - QFontMetricsF(painter.font()).horizontalAdvance(figures) - 6
    painter.setPen(QColor(colours.text if shift.moved else colours.muted))
    _write(painter, QRectF(tile.left(), tile.top(), tile.width(), _LINE), figures, _Align.AlignRight)
    painter.setFont(theme.font(12, bold=shift.moved))
    _write(painter, QRectF(tile.left(), tile.top(), room, _LINE), shift.name, _Align.AlignLeft)
    painter.setFont(theme.font(10))
    box, tallest = tile.adjusted(0, _LINE + 4, 0, -_LINE), max(*bars.before, *bars.after, *bars.missing)
    if any(bars.missing):
        gaps = QRectF(box.right() - _MISSING_WIDTH, box.top(), _MISSING_WIDTH, box.height())
        _paint_pairs(painter, gaps, [("missing", *bars.missing)], tallest, colours)
        box.setRight(gaps.left() - 6)
    if bars.edges:
        _paint_outlines(painter, box, bars, tallest, colours)
    elif bars.names:
        _paint_pairs(painter, box, list(zip(bars.names, bars.before, bars.after, strict=True)), tallest, colours)


def _paint_pairs(
    painter: QPainter, box: QRectF, pairs: list[tuple[str, float, float]], tallest: float, colours: Theme
) -> None:
    width = box.width() / len(pairs)
    bar = min(0.4 * width, 22)
    # Where the names do not all fit, each half names the bar that changed most.
    crowded = width < min(max(QFontMetricsF(painter.font()).horizontalAdvance(pair[0]) for pair in pairs) + 2, 26)
    half = len(pairs) // 2
    named = [max(part, key=lambda pair: abs(pair[2] - pair[1])) for part in (pairs[:half], pairs[half:]) if part]
    for index, pair in enumerate(pairs):
        middle = box.left() + (index + 0.5) * width
        for side, share in enumerate(pair[1:]):
            height = box.height() * share / tallest
            area = QRectF(middle + (side - 1) * bar, box.bottom() - height, bar, height)
            painter.fillRect(area, period_colour(side, colours, 215 if side else 120))
        painter.setPen(QColor(colours.muted))
        if not crowded:
            _write(painter, QRectF(middle - width / 2, box.bottom(), width, _LINE), pair[0], _Align.AlignHCenter)
        elif pair in named:
            beneath = QRectF(box.left() + (index >= half) * half * width, box.bottom(), half * width - 2, _LINE)
            _point_out(painter, beneath, middle, pair[0])
    _paint_base(painter, box, colours)


def _point_out(painter: QPainter, room: QRectF, x: float, name: str) -> None:
    """A tick under a bar, and its name as nearly below that as there is room for."""
    painter.drawLine(QLineF(x, room.top(), x, room.top() + 3))
    width = min(QFontMetricsF(painter.font()).horizontalAdvance(name) + 1, room.width())
    left = min(max(x - width / 2, room.left()), room.right() - width)
    _write(painter, QRectF(left, room.top() + 1, width, room.height()), name, _Align.AlignHCenter)


def _paint_outlines(painter: QPainter, box: QRectF, bars: Histogram, tallest: float, colours: Theme) -> None:
    x = np.linspace(box.left(), box.right(), len(bars.edges)).repeat(2)
    for side, shares in enumerate((bars.before, bars.after)):
        painter.setPen(QPen(period_colour(side, colours), 1.4) if side else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(period_colour(side, colours, 40 if side else 95))
        painter.drawPolygon(polygon(x, box.bottom() - box.height() / tallest * np.pad(np.repeat(shares, 2), 1)))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    _paint_base(painter, box, colours)
    low, high, free = bars.edges[0], bars.edges[-1], box.left()
    for tick in round_steps(low, high, box.width() / 36, 0):
        text, at = f"{tick:,.9g}", box.left() + (tick - low) / (high - low) * box.width()
        half = QFontMetricsF(painter.font()).horizontalAdvance(text) / 2 + 1
        if at - half >= free and at + half <= box.right():
            painter.drawLine(QLineF(at, box.bottom(), at, box.bottom() + 2))
            _write(painter, QRectF(at - half, box.bottom() + 1, 2 * half, _LINE), text, _Align.AlignHCenter)
            free = at + half + 4


def _paint_base(painter: QPainter, box: QRectF, colours: Theme) -> None:
    painter.setPen(QPen(QColor(colours.muted), 1))
    painter.drawLine(QLineF(box.bottomLeft(), box.bottomRight()))


def _write(painter: QPainter, box: QRectF, text: str, side: Qt.AlignmentFlag) -> None:
    fitted = QFontMetricsF(painter.font()).elidedText(text, Qt.TextElideMode.ElideRight, box.width())
    painter.drawText(box, side | _Align.AlignVCenter | Qt.TextFlag.TextSingleLine, fitted)
