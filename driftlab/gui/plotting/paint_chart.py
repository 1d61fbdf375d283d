"""Painting all that is inside a plot's box. pyqtgraph's own curves have pens that stay hairlines in print."""

from collections.abc import Iterator

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from driftlab.gui.common import theme
from driftlab.gui.common.theme import Theme
from driftlab.gui.plotting.axes import Axis
from driftlab.gui.plotting.curves import line_strokes
from driftlab.gui.plotting.legend import drift_pen, span_colour, unlabelled_colour
from driftlab.gui.plotting.markers import paint_events, paint_interventions
from driftlab.gui.plotting.transform import Transform
from driftlab.gui.plotting.weights import paint_layers


def strokes(
    painter: QPainter, frame: Transform, axes: tuple[Axis, Axis], colours: Theme, for_print: bool
) -> Iterator[None]:
    """It paints as it is iterated, a curve at a time."""
    chart, area, (left_axis, bottom_axis) = frame.chart, QRectF(0, 0, frame.width, frame.height), axes
    if chart.note:
        painter.setFont(theme.font(13))
        painter.setPen(QColor(colours.muted))
        painter.drawText(
            area.adjusted(0, 0, -40, 0), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, chart.note
        )
        return
    painter.setClipRect(area, Qt.ClipOperation.IntersectClip if painter.hasClipping() else Qt.ClipOperation.ReplaceClip)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, for_print)
    (first, last), (low, high) = frame.across, frame.up
    if chart.layers:
        paint_layers(painter, frame, chart.layers, colours)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, for_print)
    else:
        painter.setPen(QPen(QColor(colours.grid), 1))
        for tick in left_axis.positions(low, high, frame.height):
            y = (high - tick) / (high - low) * frame.height
            painter.drawLine(QLineF(0, y, frame.width, y))
    for left, right in _shaded(frame):
        painter.fillRect(QRectF(left, 0, right - left, frame.height), span_colour(colours, bool(chart.layers)))
    for stretch in filter(None, (*chart.unlabelled, chart.awaiting)):
        left, right = frame.x(stretch).clip(-3, frame.width + 3).tolist()
        box = QRectF(right, 0, min(left - right, -2), frame.height).normalized()
        painter.fillRect(box, unlabelled_colour(colours, bool(chart.layers)))
    for x in set(frame.x(chart.drifts).clip(-2, frame.width + 2).round(1).tolist()):
        if chart.layers:
            # Grey dots would be lost among the colours.
            painter.setPen(QPen(QColor(colours.surface), 1))
            painter.drawLine(QLineF(x, 0, x, frame.height))
        painter.setPen(drift_pen(colours))
        painter.drawLine(QLineF(x, 0, x, frame.height))
    painter.setPen(QPen(QColor(colours.muted), 1))
    base = frame.height - 0.5
    painter.drawLine(QLineF(0, base, frame.width, base))
    for tick in bottom_axis.positions(first, last, frame.width):
        x = min(max((tick - first) / (last - first) * frame.width, 0.5), frame.width - 0.5)
        painter.drawLine(QLineF(x, base - 3, x, base))
    paint_interventions(painter, frame, colours)
    yield
    yield from line_strokes(painter, frame, colours, for_print)
    yield
    paint_events(painter, frame, colours)


def _shaded(frame: Transform) -> list[list[float]]:
    """The pixels of the changes that take time, with those that overlap joined."""
    joined: list[list[float]] = []
    for left, right in frame.x(frame.chart.spans).clip(-1, frame.width + 1).tolist():
        if joined and left <= joined[-1][1]:
            joined[-1][1] = right
        else:
            joined.append([left, right])
    return joined
