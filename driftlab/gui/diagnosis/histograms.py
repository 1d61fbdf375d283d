"""Histograms of the periods before and after, for the window and the figure. Side 0 is before, and 1 is after."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from driftlab.charts.diagnosis import format_shift
from driftlab.diagnosis.bins import Histogram
from driftlab.diagnosis.findings import Shift
from driftlab.gui.common import theme
from driftlab.gui.common.theme import Theme
from driftlab.gui.plotting.axes import TICK_LABELS_HEIGHT, Axis, category_ticks, number_ticks
from driftlab.gui.plotting.primitives import RIGHT, draw_text, polygon, text_width
from driftlab.gui.plotting.transform import Transform

_MIN_TILE_WIDTH, _TILE_HEIGHT, _GAP = 175, 108, 14
_HEADING_HEIGHT, _MISSING_WIDTH, _MAX_BAR_WIDTH = 20, 46, 22


def period_colour(side: int, colours: Theme, alpha: int = 255) -> QColor:
    """Grey before and violet after, which are no learner's colours, and differ in lightness too."""
    return theme.with_alpha((colours.muted, "#b79cff" if colours is theme.DARK else "#6a3fd0")[side], alpha)


def bar_colour(side: int, colours: Theme) -> QColor:
    return period_colour(side, colours, 215 if side else 120)


def grid_height(count: int, width: float) -> int:
    return -(-count // _columns(count, width)) * _TILE_HEIGHT


def paint_grid(painter: QPainter, shifts: Sequence[Shift], width: float, colours: Theme) -> None:
    columns = _columns(len(shifts), width)
    pitch = (width + _GAP) / columns
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for index, shift in enumerate(shifts):
        row, column = divmod(index, columns)
        _paint_tile(painter, shift, QRectF(column * pitch, row * _TILE_HEIGHT, pitch - _GAP, _TILE_HEIGHT - 6), colours)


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
            paint_grid(painter, self.shifts, self.width(), theme.current())


def _columns(count: int, width: float) -> int:
    return max(min(int((width + _GAP) // (_MIN_TILE_WIDTH + _GAP)), count), 1)


def _paint_tile(painter: QPainter, shift: Shift, tile: QRectF, colours: Theme) -> None:
    histogram, summary, colour = shift.histogram, format_shift(shift), colours.text if shift.moved else colours.muted
    heading = QRectF(tile.left(), tile.top(), tile.width(), _HEADING_HEIGHT)
    draw_text(painter, heading, summary, colour, align=RIGHT)
    draw_text(painter, heading.adjusted(0, 0, -text_width(summary) - 6, 0), shift.name, colour, 12, bold=shift.moved)
    box = tile.adjusted(0, _HEADING_HEIGHT + 2, 0, -TICK_LABELS_HEIGHT)
    tallest = max(*histogram.before, *histogram.after, *histogram.missing)
    if any(histogram.missing):
        missing = box.adjusted(box.width() - _MISSING_WIDTH, 0, 0, 0)
        _paint_bars(painter, missing, [("missing", *histogram.missing)], tallest, colours)
        box.setRight(missing.left() - 6)
    if histogram.edges:
        _paint_outlines(painter, box, histogram, tallest, colours)
    elif histogram.names:
        bars = list(zip(histogram.names, histogram.before, histogram.after, strict=True))
        _paint_bars(painter, box, bars, tallest, colours)


def _paint_bars(
    painter: QPainter, box: QRectF, categories: list[tuple[str, float, float]], tallest: float, colours: Theme
) -> None:
    """Paint a pair of bars for each category. Where the names do not all fit, those that changed most are shown."""
    transform = Transform(box, (-0.5, len(categories) - 0.5), (0, tallest))
    width = min(0.4 * box.width() / len(categories), _MAX_BAR_WIDTH)
    for index, (_, *shares) in enumerate(categories):
        for side, top in enumerate(transform.y(shares).tolist()):
            left = float(transform.x(index)) + (side - 1) * width
            painter.fillRect(QRectF(left, top, width, box.bottom() - top), bar_colour(side, colours))
    by_change = sorted(enumerate(categories), key=lambda item: -abs(item[1][2] - item[1][1]))
    name_width = box.width() / 3 if box.width() / len(categories) < 32 else box.width() / len(categories) - 4
    ticks = category_ticks(transform.x, [(index, name) for index, (name, *_) in by_change], name_width)
    Axis("bottom", ticks, overhang=0).paint(painter, box, colours)


def _paint_outlines(painter: QPainter, box: QRectF, histogram: Histogram, tallest: float, colours: Theme) -> None:
    transform = Transform(box, (histogram.edges[0], histogram.edges[-1]), (0, tallest))
    for side, shares in enumerate((histogram.before, histogram.after)):
        painter.setPen(QPen(period_colour(side, colours), 1.4) if side else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(period_colour(side, colours, 40 if side else 95))
        x, y = transform.x(histogram.edges).repeat(2), transform.y(np.pad(np.repeat(shares, 2), 1))
        painter.drawPolygon(polygon(x, y))
    Axis("bottom", number_ticks(transform.x, 36), overhang=0).paint(painter, box, colours)
