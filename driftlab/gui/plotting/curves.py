"""Painting curves, bands and bounds."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from driftlab.charts.chart import Line
from driftlab.core.schema import Floats
from driftlab.gui.common.theme import Theme, with_alpha
from driftlab.gui.plotting.transform import Transform, between, polygon

# Stroking a wide line costs more than in proportion to its points, so the screen gets it in short pieces.
_PIECE = 32
_DASHES = [4.5, 3], [9, 3], [2, 1.8], [6, 2.5, 1.5, 2.5], [6, 2, 1.5, 2, 1.5, 2]
_WIDTHS = {"measured": 1.7, "quantity": 1.9, "risk": 1.3, "histogram": 1.4, "guide": 0.7, "ink": 1.1}
_MARKER = 4.5
# Dashes are for bounds, so a ghost is told by its weight.
_GHOST_ALPHA, _GHOST_WIDTHS = 85, (3.2, 0.9, 5.5, 2)
# The first colour of a layer is too like the first learner's.
_FIRST_LAYER = 1


def colour_of(line: Line, colours: Theme) -> QColor:
    if line.style in ("guide", "ink"):
        return QColor(colours.muted if line.style == "guide" else colours.text)
    if line.style in ("area", "quantity"):
        return colours.layer(line.colour + _FIRST_LAYER).darker(100 if line.style == "area" else 115)
    colour = colours.learner(line.colour)
    if line.pinned_run:
        return with_alpha(colour, _GHOST_ALPHA)
    if line.style == "risk":
        # Towards the colour of text, which stands out from the learner's own on either theme.
        text = QColor(colours.text)
        return QColor(*((part(colour) + part(text)) // 2 for part in (QColor.red, QColor.green, QColor.blue)))
    return colour


def pen_for(line: Line, colours: Theme) -> QPen:
    pen = QPen(colour_of(line, colours), _WIDTHS.get(line.style, 1.2))
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    pen.setJoinStyle(Qt.PenJoinStyle.BevelJoin)
    if line.pinned_run:
        pen.setWidthF(_GHOST_WIDTHS[(line.pinned_run - 1) % len(_GHOST_WIDTHS)])
    elif line.style == "bound":
        pen.setDashPattern(_DASHES[line.variant % len(_DASHES)])
    elif line.style == "ink" and line.variant:
        pen.setDashPattern(_DASHES[0])
    return pen


def band_colour(line: Line, colours: Theme) -> QColor:
    return with_alpha(colour_of(line, colours), {"area": 150, "histogram": 80}.get(line.style, 42))


def paint_marker(painter: QPainter, at: QPointF, line: Line, colours: Theme) -> None:
    """A lower bound: a triangle whose tip is at the value. Every second one is hollow."""
    painter.setPen(QPen(colour_of(line, colours), 1.2))
    painter.setBrush(QColor(colours.surface) if line.variant % 2 else colour_of(line, colours))
    painter.drawPolygon([at, at + QPointF(_MARKER, 1.7 * _MARKER), at + QPointF(-_MARKER, 1.7 * _MARKER)])
    painter.setBrush(Qt.BrushStyle.NoBrush)


def paint_lines(painter: QPainter, data_transform: Transform, colours: Theme, for_print: bool) -> None:
    list(line_strokes(painter, data_transform, colours, for_print))


def line_strokes(painter: QPainter, data_transform: Transform, colours: Theme, for_print: bool) -> Iterator[None]:
    lines = [line for line in data_transform.chart.lines if not line.hidden and len(line.steps)]
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, for_print)
    for line in lines:
        painter.setBrush(band_colour(line, colours))
        if line.style == "histogram":
            x, y = _bars(data_transform, line)
            painter.drawPolygon(between(x, y, np.full(len(x), data_transform.height)))
        elif line.values is not None and line.base is not None:
            _paint_band(painter, data_transform, data_transform.x(line.steps), line.base, line.base + line.values)
        elif line.values is not None and line.low is not None and line.high is not None:
            _paint_band(painter, data_transform, data_transform.x(line.steps), line.low, line.high)
        yield

    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    # An exact risk lies over the noisy error that estimates it, which then steps back.
    with_risk = {line.colour for line in lines if line.style == "risk"}
    for line in sorted(
        lines, key=lambda line: -line.pinned_run or {"measured": 1, "risk": 2, "quantity": 1}.get(line.style, 0)
    ):
        pen = pen_for(line, colours)
        painter.setPen(pen)
        painter.setOpacity(0.6 if line.style == "measured" and line.colour in with_risk else 1)
        if line.style == "histogram":
            painter.drawPolyline(polygon(*_bars(data_transform, line)))
        elif line.style == "points":
            paint_points(painter, data_transform.x(line.steps), data_transform.y(line.values), line, colours)
        elif line.style not in ("area", "floor", "events"):
            for values in line.curves().values() if line.values is None else [line.values]:
                yield from _curve_strokes(
                    painter, data_transform, data_transform.x(line.steps), data_transform.y(values), for_print
                )
        yield
    painter.setOpacity(1)


def paint_points(painter: QPainter, x: Floats, y: Floats, line: Line, colours: Theme) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour_of(line, colours))
    known = np.isfinite(x + y)
    for across, up in zip(x[known].tolist(), y[known].tolist(), strict=True):
        painter.drawEllipse(QPointF(across, up), 2.2, 2.2)
    painter.setBrush(Qt.BrushStyle.NoBrush)


def paint_floors(painter: QPainter, data_transform: Transform, colours: Theme) -> None:
    """They sit on the last step, at the very edge of the plot, so they are painted outside its clip."""
    for line in data_transform.chart.lines:
        if line.style == "floor" and not line.hidden:
            for x, y in zip(data_transform.x(line.steps), data_transform.y(line.values), strict=True):
                if -0.5 <= x <= data_transform.width + 0.5 and 0 <= y <= data_transform.height:
                    paint_marker(painter, QPointF(x, y), line, colours)


def _paint_band(painter: QPainter, data_transform: Transform, x: Floats, low: Floats, high: Floats) -> None:
    for first, last in _unbroken(high):
        shown = np.arange(first, last)[data_transform.visible(x[first:last])]
        apart = np.diff(np.floor(x[shown] / 1.5), prepend=np.nan) != 0
        apart[-1:] = True
        shown = shown[apart]
        painter.drawPolygon(between(x[shown], data_transform.y(low[shown]), data_transform.y(high[shown])))


def _curve_strokes(
    painter: QPainter, data_transform: Transform, across: Floats, up: Floats, for_print: bool
) -> Iterator[None]:
    for x, y in _stretches(data_transform, across, up, 1 if for_print else 2):
        points = polygon(x, y)
        if len(x) == 1:
            painter.drawEllipse(QPointF(x[0], y[0]), 1.5, 1.5)
        elif for_print or painter.pen().style() != Qt.PenStyle.SolidLine:
            painter.drawPolyline(points)
        else:
            for first in range(0, len(x) - 1, _PIECE):
                painter.drawPolyline(points.mid(first, _PIECE + 1))
                yield


def _bars(data_transform: Transform, line: Line) -> tuple[Floats, Floats]:
    """The outline of bars that meet halfway between their middles."""
    middles = data_transform.x(line.steps)
    edges = np.concatenate([middles[:1], (middles[:-1] + middles[1:]) / 2, middles[-1:]])
    return edges.repeat(2)[1:-1], np.nan_to_num(data_transform.y(line.values), nan=data_transform.height).repeat(2)


def _stretches(data_transform: Transform, x: Floats, y: Floats, grain: float) -> list[tuple[Floats, Floats]]:
    """The visible, unbroken parts of a curve, with only the extremes of each few pixels."""
    visible = data_transform.visible(x)
    x, y = x[visible], y[visible]
    return [_extremes(x[first:last], y[first:last], grain) for first, last in _unbroken(y)]


def _unbroken(values: Floats) -> list[list[int]]:
    """The start and end of each run of finite values."""
    return np.flatnonzero(np.diff(np.isfinite(values), prepend=False, append=False)).reshape(-1, 2).tolist()


def _extremes(x: Floats, y: Floats, grain: float) -> tuple[Floats, Floats]:
    starts = np.diff(np.floor(x / grain), prepend=np.nan) != 0
    firsts, buckets, places = np.flatnonzero(starts), starts.cumsum() - 1, np.arange(len(x))
    kept = np.zeros(len(x), np.bool_)
    kept[[0, -1]] = True
    # The first lowest point and the last highest, so that a level stretch keeps both its ends.
    for extreme, elsewhere in ((np.minimum, len(x)), (np.maximum, 0)):
        kept[extreme.reduceat(np.where(y == extreme.reduceat(y, firsts)[buckets], places, elsewhere), firsts)] = True
    return x[kept], y[kept]
