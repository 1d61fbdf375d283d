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
    painter: QPainter, data_transform: Transform, axes: tuple[Axis, Axis], colours: Theme, for_print: bool
) -> Iterator[None]:
    """It paints as it is iterated, a curve at a time."""
    chart, area, (left_axis, bottom_axis) = (
        data_transform.chart,
        QRectF(0, 0, data_transform.width, data_transform.height),
        axes,
    )
    if chart.note:
        painter.setFont(theme.font(13))
        painter.setPen(QColor(colours.muted))
        painter.drawText(
            area.adjusted(0, 0, -40, 0), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, chart.note
        )
        return
    painter.setClipRect(area, Qt.ClipOperation.IntersectClip if painter.hasClipping() else Qt.ClipOperation.ReplaceClip)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, for_print)
    (first, last), (low, high) = data_transform.across, data_transform.up
    if chart.layers:
        paint_layers(painter, data_transform, chart.layers, colours)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, for_print)
    else:
        painter.setPen(QPen(QColor(colours.grid), 1))
        for tick in left_axis.positions(low, high, data_transform.height):
            y = (high - tick) / (high - low) * data_transform.height
            painter.drawLine(QLineF(0, y, data_transform.width, y))
    for left, right in _shaded(data_transform):
        painter.fillRect(QRectF(left, 0, right - left, data_transform.height), span_colour(colours, bool(chart.layers)))
    for stretch in filter(None, (*chart.unlabelled, chart.awaiting)):
        left, right = data_transform.x(stretch).clip(-3, data_transform.width + 3).tolist()
        box = QRectF(right, 0, min(left - right, -2), data_transform.height).normalized()
        painter.fillRect(box, unlabelled_colour(colours, bool(chart.layers)))
    for x in set(data_transform.x(chart.drifts).clip(-2, data_transform.width + 2).round(1).tolist()):
        if chart.layers:
            # Grey dots would be lost among the colours.
            painter.setPen(QPen(QColor(colours.surface), 1))
            painter.drawLine(QLineF(x, 0, x, data_transform.height))
        painter.setPen(drift_pen(colours))
        painter.drawLine(QLineF(x, 0, x, data_transform.height))
    painter.setPen(QPen(QColor(colours.muted), 1))
    base = data_transform.height - 0.5
    painter.drawLine(QLineF(0, base, data_transform.width, base))
    for tick in bottom_axis.positions(first, last, data_transform.width):
        x = min(max((tick - first) / (last - first) * data_transform.width, 0.5), data_transform.width - 0.5)
        painter.drawLine(QLineF(x, base - 3, x, base))
    paint_interventions(painter, data_transform, colours)
    yield
    yield from line_strokes(painter, data_transform, colours, for_print)
    yield
    paint_events(painter, data_transform, colours)


def _shaded(data_transform: Transform) -> list[list[float]]:
    """The pixels of the changes that take time, with those that overlap joined."""
    joined: list[list[float]] = []
    for left, right in data_transform.x(data_transform.chart.spans).clip(-1, data_transform.width + 1).tolist():
        if joined and left <= joined[-1][1]:
            joined[-1][1] = right
        else:
            joined.append([left, right])
    return joined
