"""Painting curves, bands and bounds. pyqtgraph's own have slow bands, and pens that stay hairlines in print."""

from collections.abc import Iterable
from functools import partial
from typing import Literal

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from driftlab.charts.chart import Line
from driftlab.charts.strokes import Stroke, in_drawing_order, line_stroke, marked_points
from driftlab.core.schema import Flags, Floats, Integers
from driftlab.gui.common.theme import Theme, with_alpha
from driftlab.gui.plotting.legend import LINE_SWATCH_WIDTH, Entry, area_entry, paint_patch
from driftlab.gui.plotting.primitives import draw_rules, draw_segments, polygon, polygon_between
from driftlab.gui.plotting.symbols import paint_hatch, paint_markers
from driftlab.gui.plotting.transform import Transform

# A wide line or a band costs more than in proportion to its points, so the screen gets it in short pieces.
_POINTS_PER_PIECE = 32
# How many pixels away a point can still affect the picture, through its pen or its bin.
_REACH = 8
# A smoother curve is quick to stroke, and would show the gaps between its segments.
_JAGGED_RISE = 1.5
_TRIANGLE_SIZE, _SWATCH_TRIANGLE_SIZE, _BAR_WIDTH = 8, 5.5, 5
_MIN_RADIUS, _SIZE_RADIUS, _SIZED_SWATCH_RADIUS, _SIZED_ALPHA = 1.5, 6.5, 5, 170
# Enough for a dash pattern on each side of a marker.
_STYLED_SWATCH_WIDTH = 38

Quality = Literal["print", "screen", "draft"]
"""A "draft" is on screen for one frame of a run. Its jagged curves have no joins between their segments."""


def line_colour(line: Line, colours: Theme) -> QColor:
    stroke = line_stroke(line, colours)
    return with_alpha(stroke.colour, stroke.alpha)


def line_entry(line: Line, colours: Theme) -> Entry:
    stroke, pen, fill, width = line_stroke(line, colours), _pen(line, colours), _fill_colour(line, colours), 12.0
    if line.style == "floor":
        swatch = partial(_paint_triangle_swatch, pen, _triangle_fill(line, colours), stroke, colours)
        width *= 1 + bool(stroke.marker)
    elif line.style == "points" or (line.style == "bins" and not (stroke.dashes or stroke.marker)):
        swatch = partial(_paint_point_swatch, line.sizes is not None, stroke, colours)
    elif line.style in ("area", "histogram") and colours.is_grey:
        _, swatch, width, *_ = area_entry(line.label, fill, stroke.hatch, colours)
    elif line.style in ("area", "histogram"):
        swatch = partial(paint_patch, [fill], pen if line.style == "histogram" else None)
    else:
        has_band = line.values is not None and line.low is not None and line.style != "bins"
        swatch = partial(_paint_line_swatch, pen, [fill] if has_band else [], stroke, colours)
        width = _STYLED_SWATCH_WIDTH if stroke.marker or line.look.dash or colours.is_grey else LINE_SWATCH_WIDTH
    return Entry(line.label, swatch, width, line.key, line.hidden, line.short_label)


def paint_lines(
    painter: QPainter,
    transform: Transform,
    lines: Iterable[Line],
    colours: Theme,
    quality: Quality,
    exposed: QRectF | None = None,
) -> None:
    """Paint all the bands and then the curves. What is far from the ``exposed`` part of the box may be left out."""
    for_print, part = quality == "print", exposed and exposed.adjusted(-_REACH, 0, _REACH, 0)
    lines = [line for line in lines if not line.hidden and len(line.steps)]
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, for_print)
    for line in lines:
        areas = []
        if line.style == "histogram":
            x, y = _histogram_outline(transform, line)
            areas = [polygon_between(x, y, np.full(len(x), transform.box.bottom()))]
        elif line.style in ("bins", "points") and line.low is not None:
            _paint_error_bars(painter, transform, line, with_alpha(line_colour(line, colours), 110))
        elif line.values is not None and line.base is not None:
            areas = _bands(transform, line.steps, line.base, line.base + line.values, for_print, part)
        elif line.values is not None and line.low is not None and line.high is not None:
            areas = _bands(transform, line.steps, line.low, line.high, for_print, part)
        if areas:
            painter.setBrush(_fill_colour(line, colours))
        for area in areas:
            painter.drawPolygon(area)
            if colours.is_grey:
                paint_hatch(line_stroke(line, colours).hatch, colours, painter, area, 130)

    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for line, opacity in in_drawing_order(lines):
        painter.setPen(_pen(line, colours))
        painter.setOpacity(opacity)
        if line.style == "histogram":
            painter.drawPolyline(polygon(*_histogram_outline(transform, line)))
        elif line.style == "points":
            _paint_scatter(painter, transform, line, line_colour(line, colours))
        elif line.style == "bins":
            # A share of 0 has no place on a logarithmic axis, and is put at its foot.
            x, y = transform.x(line.steps), transform.y(line.values, margin=0.01)
            painter.drawPolyline(polygon(x, y))
            paint_points(painter, x, y, line_colour(line, colours), 2.8)
        elif line.style not in ("area", "floor", "events"):
            for values in line.curves().values() if line.values is None else [line.values]:
                _paint_curve(painter, transform, line.steps, values, quality, part)
    painter.setOpacity(1)
    paint_line_markers(painter, transform, lines, colours)


def paint_line_markers(painter: QPainter, transform: Transform, lines: Iterable[Line], colours: Theme) -> None:
    marked = [line for line in lines if line.look.marker and line.style not in ("floor", "events")]
    for index, line in enumerate(marked):
        x = transform.x(line.steps)
        for values in line.curves().values() if line.values is None else [line.values]:
            y = transform.y(values, margin=0.01 if line.style == "bins" else None)
            in_view = np.where(abs(y - transform.box.center().y()) <= transform.box.height() / 2 + 1, y, np.nan)
            points = marked_points(line, x, in_view, transform.box.width(), (index + 0.5) / len(marked))
            paint_markers(line_stroke(line, colours), colours, painter, map(QPointF, x[points], y[points]))


def paint_points(painter: QPainter, x: Floats, y: Floats, colour: QColor, radius: float = 2.2) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    for point in np.column_stack([x, y])[np.isfinite(x + y)].tolist():
        painter.drawEllipse(QPointF(*point), radius, radius)
    painter.setBrush(Qt.BrushStyle.NoBrush)


def _paint_scatter(painter: QPainter, transform: Transform, line: Line, colour: QColor) -> None:
    x, y = transform.x(line.steps), transform.y(line.values)
    if line.sizes is None:
        paint_points(painter, x, y, colour)
        return
    # The area grows with the size. Large points overlap, so they are translucent.
    for index, radius in enumerate(np.hypot(_MIN_RADIUS, _SIZE_RADIUS * np.sqrt(line.sizes)).tolist()):
        paint_points(painter, x[index : index + 1], y[index : index + 1], with_alpha(colour, _SIZED_ALPHA), radius)


def paint_lower_bounds(painter: QPainter, transform: Transform, lines: Iterable[Line], colours: Theme) -> None:
    """Paint a triangle with its tip at each value, on a bar over the errors that it rules out at that step alone.

    One may be at the very edge of the plot, so do not clip them.
    """
    for line in lines:
        if line.style == "floor" and not line.hidden:
            for tip in map(QPointF, transform.x(line.steps), transform.y(line.values)):
                if transform.box.adjusted(-0.5, 0, 0.5, 0).contains(tip):
                    top = min(tip.y() + _TRIANGLE_SIZE, transform.box.bottom())
                    bar = QRectF(tip.x() - _BAR_WIDTH / 2, top, _BAR_WIDTH, transform.box.bottom() - top)
                    painter.fillRect(bar, with_alpha(line_colour(line, colours), 90))
                    _paint_triangle(painter, tip, _pen(line, colours), _triangle_fill(line, colours), _TRIANGLE_SIZE)
                    paint_markers(line_stroke(line, colours), colours, painter, [tip - QPointF(0, 6)])


def _pen(line: Line, colours: Theme) -> QPen:
    stroke = line_stroke(line, colours)
    cap = Qt.PenCapStyle.RoundCap if stroke.has_dots else Qt.PenCapStyle.FlatCap
    pen = QPen(with_alpha(stroke.colour, stroke.alpha), stroke.width, c=cap)
    if stroke.dashes:
        pen.setDashPattern(list(stroke.dashes))
    return pen


def _fill_colour(line: Line, colours: Theme) -> QColor:
    stroke = line_stroke(line, colours)
    return with_alpha(stroke.fill, stroke.fill_alpha)


def _triangle_fill(line: Line, colours: Theme) -> QColor:
    """Every second lower bound is hollow."""
    return QColor(colours.surface) if line.variant % 2 else line_colour(line, colours)


def _paint_triangle(painter: QPainter, tip: QPointF, pen: QPen, fill: QColor, size: float) -> None:
    painter.setPen(pen)
    painter.setBrush(fill)
    painter.drawPolygon([tip, tip + QPointF(1, 1.7) * size, tip + QPointF(-1, 1.7) * size])


def _paint_triangle_swatch(
    pen: QPen, fill: QColor, stroke: Stroke, colours: Theme, painter: QPainter, box: QRectF
) -> None:
    _paint_triangle(painter, QPointF(box.left() + 6, box.top()), pen, fill, _SWATCH_TRIANGLE_SIZE)
    paint_markers(stroke, colours, painter, [QPointF(box.right() - 5, box.center().y())])


def _paint_point_swatch(is_sized: bool, stroke: Stroke, colours: Theme, painter: QPainter, box: QRectF) -> None:
    x, y = np.array([box.center().x()]), np.array([box.center().y()])
    if is_sized:
        paint_points(painter, x, y, with_alpha(stroke.colour, _SIZED_ALPHA), _SIZED_SWATCH_RADIUS)
    else:
        paint_points(painter, x, y, QColor(stroke.colour))
    paint_markers(stroke, colours, painter, [box.center()])


def _paint_line_swatch(
    pen: QPen, fills: list[QColor], stroke: Stroke, colours: Theme, painter: QPainter, box: QRectF
) -> None:
    """A marker stands near the end, so that a whole dash pattern shows before it."""
    paint_patch(fills, None, painter, box)
    draw_rules(painter, box, pen, y=[box.center().y()])
    paint_markers(stroke, colours, painter, [QPointF(box.right() - 7, box.center().y())])


def _paint_error_bars(painter: QPainter, transform: Transform, line: Line, colour: QColor) -> None:
    painter.setPen(QPen(colour, 1))
    for x, low, high in zip(transform.x(line.steps), transform.y(line.low), transform.y(line.high), strict=True):
        painter.drawLines([QLineF(x, low, x, high), *(QLineF(x - 2.5, y, x + 2.5, y) for y in (low, high))])
    painter.setPen(Qt.PenStyle.NoPen)


def _bands(
    transform: Transform, steps: Integers, low: Floats, high: Floats, for_print: bool, part: QRectF | None
) -> list[QPolygonF]:
    x, areas = transform.x(steps), []
    visible = transform.visible(x, part)
    x, low, high = x[visible], transform.y(low[visible]), high[visible]
    runs, high = _finite_runs(high), transform.y(high)
    for first, last in runs:
        apart = _starts_bin(x[first:last], 1.5)
        apart[-1] = True
        shown = first + np.flatnonzero(apart)
        # Antialiased, as in print, pieces would have seams between them.
        size = len(shown) if for_print else _POINTS_PER_PIECE
        pieces = (shown[start : start + size + 1] for start in range(0, len(shown) - 1, size))
        areas += [polygon_between(x[piece], low[piece], high[piece]) for piece in pieces]
    return areas


def _paint_curve(
    painter: QPainter, transform: Transform, steps: Integers, values: Floats, quality: Quality, part: QRectF | None
) -> None:
    x, is_solid = transform.x(steps), painter.pen().style() == Qt.PenStyle.SolidLine
    # Dashes are counted from the start of the curve.
    visible = transform.visible(x, part if is_solid else None)
    x, y = x[visible], transform.y(values[visible])
    for first, last in _finite_runs(y):
        kept = _downsample(x[first:last], y[first:last], 1 if quality == "print" else 2)
        if last - first == 1:
            painter.drawEllipse(QPointF(x[first], y[first]), 1.5, 1.5)
        elif quality == "print":
            painter.drawPolyline(polygon(*kept))
        elif not is_solid:
            _paint_dashes(painter, *kept, transform.visible(kept[0], part))
        elif quality == "draft" and np.abs(np.diff(kept[1])).mean() > _JAGGED_RISE:
            draw_segments(painter, *kept)
        else:
            points = polygon(*kept)
            for start in range(0, points.size() - 1, _POINTS_PER_PIECE):
                painter.drawPolyline(points.mid(start, _POINTS_PER_PIECE + 1))


def _paint_dashes(painter: QPainter, x: Floats, y: Floats, shown: slice) -> None:
    """Paint a stretch of a dashed curve. Qt would lose its place in the pattern while it skips what is clipped."""
    pen, skipped = painter.pen(), slice(shown.start + 1)
    pen.setDashOffset(np.hypot(np.diff(x[skipped]), np.diff(y[skipped])).sum() / pen.widthF())
    painter.setPen(pen)
    painter.drawPolyline(polygon(x[shown], y[shown]))


def _histogram_outline(transform: Transform, line: Line) -> tuple[Floats, Floats]:
    """The bars meet halfway between their centres."""
    centres = transform.x(line.steps)
    padded = np.pad(centres, 1, "reflect", reflect_type="odd")
    edges = (padded[:-1] + padded[1:]) / 2
    return edges.repeat(2)[1:-1], np.nan_to_num(transform.y(line.values), nan=transform.box.bottom()).repeat(2)


def _finite_runs(values: Floats) -> list[list[int]]:
    """Find the start and end of each run of finite values."""
    finite = np.concatenate([[False], np.isfinite(values), [False]])
    return np.flatnonzero(finite[1:] != finite[:-1]).reshape(-1, 2).tolist()


def _starts_bin(x: Floats, bin_width: float) -> Flags:
    bins = np.floor(x / bin_width)
    return np.concatenate([[True], bins[1:] != bins[:-1]])


def _downsample(x: Floats, y: Floats, bin_width: float) -> tuple[Floats, Floats]:
    """Keep only the ends, and the lowest and highest point in each ``bin_width`` pixels."""
    starts = _starts_bin(x, bin_width)
    firsts, bins, indices = np.flatnonzero(starts), starts.cumsum() - 1, np.arange(len(x))
    kept = np.zeros(len(x), np.bool_)
    kept[[0, -1]] = True
    # The first lowest point and the last highest, so that a level stretch keeps both its ends.
    for extreme, elsewhere in ((np.minimum, len(x)), (np.maximum, 0)):
        kept[extreme.reduceat(np.where(y == extreme.reduceat(y, firsts)[bins], indices, elsewhere), firsts)] = True
    return x[kept], y[kept]
