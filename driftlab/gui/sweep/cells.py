"""Painting a sweep's cells: as tiles of a heat map, or as points with their intervals."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from driftlab.charts.sweep_chart import Heat, Mark, Spot, SweepChart
from driftlab.gui import theme
from driftlab.gui.panels.frame import Frame
from driftlab.gui.panels.heat import SHADES, heat_colours
from driftlab.gui.panels.lines import colour_of
from driftlab.gui.theme import Theme

_CENTRE = Qt.AlignmentFlag.AlignCenter
_BEST, _INK, _PAPER = QColor("#f2711c"), QColor(theme.LIGHT.text), QColor("white")
# The faintest shade is the colour of the background, which would pass for a cell that is yet to come.
_FAINTEST = 0.12
_FLOOR = 9


def shade(level: float, colours: Theme) -> QColor:
    return QColor(*heat_colours(colours)[SHADES + round(SHADES * (_FAINTEST + (1 - _FAINTEST) * level))].tolist())


def spot_box(frame: Frame, spot: Spot, is_tile: bool) -> QRectF:
    x, y = float(frame.x(spot.x)), frame.height - _FLOOR if math.isnan(spot.y) else float(frame.y(spot.y))
    if not is_tile:
        return QRectF(x - 4, y - 4, 8, 8)
    width, height = frame.width / (frame.across[1] - frame.across[0]), frame.height / (frame.up[1] - frame.up[0])
    return QRectF(x - width / 2, y - height / 2, width, height)


def paint_key(painter: QPainter, box: QRectF, key: str, colours: Theme) -> None:
    """The sign for a cell that is pending, failed or best, or for a minimiser."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if key == "pending":
        painter.setPen(QPen(QColor(colours.muted), 1))
        painter.drawEllipse(box.adjusted(1, 1, -1, -1))
    elif key == "failed":
        painter.setPen(QPen(QColor(colours.bad), 1.6))
        painter.drawLines([QLineF(box.topLeft(), box.bottomRight()), QLineF(box.topRight(), box.bottomLeft())])
    elif key == "best":
        painter.setPen(QPen(_BEST, min(2.4, box.width() / 5), j=Qt.PenJoinStyle.MiterJoin))
        painter.drawRect(box)
    else:
        painter.setPen(QPen(_INK, 1.1))
        painter.setBrush(_PAPER)
        middle, reach = box.center(), 0.6 * box.width()
        painter.drawPolygon([middle + QPointF(*way) * reach for way in ((0, 1), (1, 0), (0, -1), (-1, 0))])


def paint_tiles(painter: QPainter, frame: Frame, chart: SweepChart, heat: Heat, colours: Theme) -> None:
    painter.setFont(theme.font(11))
    metrics, boxes = QFontMetricsF(painter.font()), [spot_box(frame, spot, is_tile=True) for spot in chart.spots]
    size = boxes[0].size()
    gap = 0.5 if min(size.width(), size.height()) > 8 else 0
    # A row's figures make way for its mark, where there is room for both.
    lift = 7 if heat.marks and heat.marks_across and size.height() >= 30 else 0
    widest = max(metrics.horizontalAdvance(spot.text) for spot in chart.spots)
    legible = widest + 6 <= size.width() and size.height() >= 15
    for spot, box in zip(chart.spots, boxes, strict=True):
        ground = QColor(colours.bad_ground if spot.state == "failed" else colours.raised)
        ground = ground if math.isnan(spot.level) else shade(spot.level, colours)
        painter.fillRect(box.adjusted(gap, gap, -gap, -gap), ground)
        if spot.state != "done":
            reach = min(4, size.width() / 3, size.height() / 3)
            paint_key(painter, _around(box.center(), reach), spot.state, colours)
        elif legible:
            brightness = 0.3 * ground.redF() + 0.59 * ground.greenF() + 0.11 * ground.blueF()
            painter.setPen(_INK if brightness > 0.52 else _PAPER)
            painter.drawText(box.translated(0, -lift), _CENTRE, spot.text)
    for spot, box in zip(chart.spots, boxes, strict=True):
        if spot.best:
            paint_key(painter, box.adjusted(3 * gap, 3 * gap, -3 * gap, -3 * gap), "best", colours)
    aside = QPointF(0, size.height() / 2 - 9) if heat.marks_across else QPointF(9 - size.width() / 2, 0)
    for mark in heat.marks:
        at = QPointF(float(frame.x(mark.x)), float(frame.y(mark.y))) + (aside if legible else QPointF())
        _paint_mark(painter, frame, at, mark if legible else mark._replace(text=""), colours)


def _paint_mark(painter: QPainter, frame: Frame, at: QPointF, mark: Mark, colours: Theme) -> None:
    at = QPointF(min(max(at.x(), 6), frame.width - 6), min(max(at.y(), 7), frame.height - 7))
    if mark.text:
        text = mark.text + (", off the grid" if mark.beyond else "")
        painter.setFont(theme.font(10))
        width = QFontMetricsF(painter.font()).horizontalAdvance(text) + 8
        tag = QRectF(at.x() + 7 if at.x() + 7 + width < frame.width else at.x() - 7 - width, at.y() - 6, width, 12)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(_PAPER)
        painter.drawRoundedRect(tag, 4, 4)
        painter.setPen(_INK)
        painter.drawText(tag, _CENTRE | Qt.TextFlag.TextDontClip, text)
    paint_key(painter, _around(at, 4.5), "minimiser", colours)


def paint_intervals(painter: QPainter, frame: Frame, chart: SweepChart, colours: Theme) -> None:
    """Whiskers, where a band would pass over the cells that are missing."""
    for line in chart.lines:
        if line.hidden or line.style == "guide" or line.values is None:
            continue
        colour, across = colour_of(line, colours), frame.x(line.steps)
        painter.setPen(QPen(colour, 1.1))
        if line.low is not None and line.high is not None:
            known = np.isfinite(line.low)
            for x, low, high in zip(across[known], frame.y(line.low[known]), frame.y(line.high[known]), strict=True):
                painter.drawLines([QLineF(x, low, x, high), *(QLineF(x - 3, y, x + 3, y) for y in (low, high))])
        painter.setBrush(colour)
        known = np.isfinite(line.values)
        for x, y in zip(across[known], frame.y(line.values[known]), strict=True):
            painter.drawEllipse(QPointF(x, y), 2.3, 2.3)
    for spot in chart.spots:
        if spot.state != "done":
            paint_key(painter, spot_box(frame, spot, is_tile=False), spot.state, colours)


def _around(point: QPointF, reach: float) -> QRectF:
    return QRectF(point.x() - reach, point.y() - reach, 2 * reach, 2 * reach)
