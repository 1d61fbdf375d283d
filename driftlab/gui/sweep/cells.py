"""Painting a sweep's cells: as tiles of a heat map, or as points with their intervals."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from driftlab.charts.sweep.chart import CellPoint, HeatMap, MinimiserMark, SweepChart
from driftlab.core.schema import Floats
from driftlab.gui.common import theme
from driftlab.gui.common.theme import Theme
from driftlab.gui.plotting.curves import colour_of
from driftlab.gui.plotting.transform import Transform
from driftlab.gui.plotting.weights_heatmap import SHADES, heat_colours

_CENTRE = Qt.AlignmentFlag.AlignCenter
_BEST, _INK, _PAPER = QColor("#f2711c"), QColor(theme.LIGHT.text), QColor("white")
# The faintest shade is the colour of the background, which would pass for a cell that is yet to come.
_FAINTEST = 0.12
_FLOOR, _TAG_WIDTH = 9, 50
MOST_WHISKERS = 150
"""A line of more points has a band instead."""


def tile_colour(level: float, colours: Theme) -> QColor:
    return QColor(*heat_colours(colours)[SHADES + round(SHADES * (_FAINTEST + (1 - _FAINTEST) * level))].tolist())


def centres(frame: Transform, spots: Sequence[CellPoint]) -> tuple[Floats, Floats]:
    """In pixels. A cell of a line plot that has no value sits at the foot."""
    x, y = frame.x([spot.x for spot in spots]), frame.y([spot.y for spot in spots])
    return x, np.nan_to_num(y, nan=frame.height - _FLOOR)


def cell_boxes(frame: Transform, spots: Sequence[CellPoint], are_tiles: bool) -> list[QRectF]:
    width, height = 8.0, 8.0
    if are_tiles:
        width, height = frame.width / (frame.across[1] - frame.across[0]), frame.height / (frame.up[1] - frame.up[0])
    x, y = centres(frame, spots)
    corners = np.column_stack([x - width / 2, y - height / 2]).tolist()
    return [QRectF(left, top, width, height) for left, top in corners]


def paint_key(painter: QPainter, box: QRectF, key: str, colours: Theme) -> None:
    """The sign for a cell that is pending, failed or best, or for a minimiser."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if key == "pending":
        painter.setPen(QPen(QColor(colours.muted), 1))
        painter.drawEllipse(box.adjusted(1, 1, -1, -1))
    elif key == "failed":
        painter.setPen(QPen(QColor(colours.error), 1.6))
        painter.drawLines([QLineF(box.topLeft(), box.bottomRight()), QLineF(box.topRight(), box.bottomLeft())])
    elif key == "best":
        painter.setPen(QPen(_BEST, min(2.4, box.width() / 5), j=Qt.PenJoinStyle.MiterJoin))
        painter.drawRect(box)
    else:
        painter.setPen(QPen(_INK, 1.1))
        painter.setBrush(_PAPER)
        middle, reach = box.center(), 0.6 * box.width()
        painter.drawPolygon([middle + QPointF(*way) * reach for way in ((0, 1), (1, 0), (0, -1), (-1, 0))])


def paint_tiles(painter: QPainter, frame: Transform, chart: SweepChart, heat: HeatMap, colours: Theme) -> None:
    painter.setFont(theme.font(11))
    metrics, boxes = QFontMetricsF(painter.font()), cell_boxes(frame, chart.points, are_tiles=True)
    size = boxes[0].size()
    gap = 0.5 if min(size.width(), size.height()) > 8 else 0
    widest = max(map(metrics.horizontalAdvance, {spot.text for spot in chart.points}))
    legible = widest + 6 <= size.width() and size.height() >= 15
    # The figures make way for the marks' own, where there is room for both.
    tagged = legible and (size.height() >= 30 if heat.marks_on_x else size.width() >= widest + _TAG_WIDTH + 6)
    way = QPointF(0, -7) if heat.marks_on_x else QPointF(_TAG_WIDTH / 2, 0)
    way = way if tagged and heat.marks else QPointF()
    for spot, box in zip(chart.points, boxes, strict=True):
        ground = QColor(colours.error_background if spot.state == "failed" else colours.raised)
        ground = ground if math.isnan(spot.level) else tile_colour(spot.level, colours)
        painter.fillRect(box.adjusted(gap, gap, -gap, -gap), ground)
        if spot.state != "done":
            reach = min(4, size.width() / 3, size.height() / 3)
            paint_key(painter, _around(box.center(), reach), spot.state, colours)
        elif legible:
            brightness = 0.3 * ground.redF() + 0.59 * ground.greenF() + 0.11 * ground.blueF()
            painter.setPen(_INK if brightness > 0.52 else _PAPER)
            painter.drawText(box.translated(way), _CENTRE, spot.text)
    for spot, box in zip(chart.points, boxes, strict=True):
        if spot.best:
            paint_key(painter, box.adjusted(3 * gap, 3 * gap, -3 * gap, -3 * gap), "best", colours)
    aside = QPointF(0, size.height() / 2 - 9) if heat.marks_on_x else QPointF(9 - size.width() / 2, 0)
    for mark in heat.marks:
        at = QPointF(float(frame.x(mark.x)), float(frame.y(mark.y))) + (aside if legible else QPointF())
        _paint_mark(painter, frame, at, mark if tagged else mark._replace(text=""), colours)


def _paint_mark(painter: QPainter, frame: Transform, at: QPointF, mark: MinimiserMark, colours: Theme) -> None:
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


def paint_intervals(painter: QPainter, frame: Transform, chart: SweepChart, colours: Theme) -> None:
    """Whiskers, where a band would pass over the cells that are missing."""
    for line in chart.lines:
        if line.hidden or line.style == "guide" or line.values is None or len(line.steps) > MOST_WHISKERS:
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
    missing = [spot for spot in chart.points if spot.state != "done"]
    pairs = zip(missing, cell_boxes(frame, missing, are_tiles=False), strict=True)
    # Those that fall on one pixel are painted once.
    for (state, _), box in {(spot.state, round(box.x())): box for spot, box in pairs}.items():
        paint_key(painter, box, state, colours)


def _around(point: QPointF, reach: float) -> QRectF:
    return QRectF(point.x() - reach, point.y() - reach, 2 * reach, 2 * reach)
