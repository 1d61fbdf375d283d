"""One chart as a pyqtgraph item. The window and the exports use the same one."""

import html
import math
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from driftlab.charts.chart import Chart
from driftlab.gui import theme
from driftlab.gui.panels.axes import Axis
from driftlab.gui.panels.events import paint_events, with_headroom
from driftlab.gui.panels.frame import Frame, Range, on_axis, vertical_range
from driftlab.gui.panels.interventions import paint_interventions
from driftlab.gui.panels.layers import paint_layers
from driftlab.gui.panels.legend import Legend, drift_pen, span_colour
from driftlab.gui.panels.lines import paint_floors, paint_lines
from driftlab.gui.panels.storeys import Storeys
from driftlab.gui.theme import Theme

_LONGEST_TITLE = 60
_AXIS_WIDTH, _LONGEST_NAME, _OVERHANG = 62, 110, 10


class Plot(pg.GraphicsLayout):
    def __init__(self, for_print: bool = False) -> None:
        super().__init__()
        self.chart, self.colours, self.for_print = Chart(""), theme.LIGHT, for_print
        self.legend = Legend(with_title=for_print)
        self.box = pg.ViewBox(enableMenu=False, defaultPadding=0)
        self.box.setMouseEnabled(x=True, y=False)
        self.box.disableAutoRange()
        self.box.setMinimumHeight(10)
        self.left, self.bottom = Axis("left"), Axis("bottom")
        self.addItem(self.legend, 0, 1)
        self.addItem(self.left, 1, 0)
        self.addItem(self.box, 1, 1)
        self.addItem(self.bottom, 2, 1)
        self.layout.setSpacing(0)
        self.layout.setContentsMargins(4, 0, 24, 2)
        for axis in (self.left, self.bottom):
            axis.linkToView(self.box)
        self._canvas = _Canvas(self)
        self.box.sigResized.connect(self._canvas.fit)
        self._floors = _Floors(self)
        self._floors.setParentItem(self)
        self.box.geometryChanged.connect(self._floors.fit)
        self.box.sigXRangeChanged.connect(self._fit_vertically)
        self.box.sigResized.connect(self._fit_vertically)

    def show_chart(self, chart: Chart, colours: Theme, time_title: bool = True, value_title: bool = True) -> None:
        previous, self.chart, self.colours = self.chart, chart, colours
        layers = chart.layers
        metrics = QFontMetricsF(theme.font(11))
        labels = layers.labels if layers and layers.named and layers.style == "heat-map" else ()
        names = tuple(metrics.elidedText(name, Qt.TextElideMode.ElideRight, _LONGEST_NAME) for name in labels)
        self.axis_width = max(
            [
                _AXIS_WIDTH + 10 * (chart.is_amount and not chart.is_rate),
                *(metrics.horizontalAdvance(name) + 32 for name in names),
            ]
        )
        self.left.dress(
            chart.axis if value_title else "",
            colours,
            chart.log_values,
            chart.is_rate,
            (lambda: Storeys(self.frame(), layers).ticks(names)) if layers else None,
            whole=not (chart.is_rate or chart.is_amount),
        )
        self.left.setWidth(self.axis_width)
        across = html.escape(chart.clock.name[:_LONGEST_TITLE]) if chart.clock else chart.across or "Examples"
        self.bottom.dress(
            across if time_title else "", colours, chart.log_time, whole=not chart.extent, clock=chart.clock
        )
        self.bottom.setHeight(36 if time_title else 22)
        for axis in (self.left, self.bottom):
            axis.setOpacity(0 if chart.note else 1)
        self.legend.show_chart(chart, colours)
        self.box.setMouseEnabled(x=chart.extent is None, y=False)
        if chart.extent:
            self.box.setLimits(xMin=None, xMax=None, minXRange=None)
            self.box.setXRange(*on_axis(chart.extent, chart.log_time), padding=0)
        elif (chart.length, chart.log_time, chart.zoom) != (previous.length, previous.log_time, previous.zoom):
            first, last = self._coordinates((0, chart.length))
            self.box.setLimits(xMin=first, xMax=last, minXRange=min(0.3 if chart.log_time else 10, last - first))
            self.box.setXRange(*self._coordinates(chart.zoom or (0, chart.length)), padding=0)
        self._fit_vertically()

    def frame(self) -> Frame:
        across, up = self.box.viewRange()
        return Frame(self.chart, tuple(across), tuple(up), max(self.box.width(), 1), max(self.box.height(), 1))

    def _coordinates(self, steps: Range) -> Range:
        if self.chart.log_time:
            return math.log10(max(steps[0], 1)), math.log10(max(steps[1], 2))
        return steps

    def _fit_vertically(self, *_: Any) -> None:
        frame = self.frame()
        up = with_headroom(self.chart, vertical_range(self.chart, frame.across), frame.height)
        self.box.setYRange(*up, padding=0)
        self._canvas.update()
        self._floors.update()


class BoxItem(pg.GraphicsWidget):
    """An item that covers a plot's box, and paints in its pixels."""

    def __init__(self, plot: Plot) -> None:
        super().__init__(plot.box)
        self.plot = plot

    def fit(self, *_: Any) -> None:
        self.setGeometry(self.plot.box.rect())


class _Floors(BoxItem):
    """Reaches a little beyond the box, which clips its own children."""

    def fit(self, *_: Any) -> None:
        self.setGeometry(self.plot.box.geometry().adjusted(0, 0, _OVERHANG, _OVERHANG))
        self.setZValue(1)

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setClipRect(self.rect())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        paint_floors(painter, self.plot.frame(), self.plot.colours)


def _shaded(frame: Frame) -> list[list[float]]:
    """The pixels of the changes that take time, with those that overlap joined."""
    joined: list[list[float]] = []
    for left, right in frame.x(frame.chart.spans).clip(-1, frame.width + 1).tolist():
        if joined and left <= joined[-1][1]:
            joined[-1][1] = right
        else:
            joined.append([left, right])
    return joined


class _Canvas(BoxItem):
    """Paints the whole chart as one item. pyqtgraph's own curves have pens that stay hairlines in print."""

    def __init__(self, plot: Plot) -> None:
        super().__init__(plot)
        if not plot.for_print:
            self.setCacheMode(self.CacheMode.DeviceCoordinateCache)

    def paint(self, painter: QPainter, *_: Any) -> None:
        plot, frame = self.plot, self.plot.frame()
        chart, colours, area = plot.chart, plot.colours, QRectF(0, 0, frame.width, frame.height)
        if chart.note:
            painter.setFont(theme.font(13))
            painter.setPen(QColor(colours.muted))
            painter.drawText(
                area.adjusted(0, 0, -40, 0), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, chart.note
            )
            return
        painter.setClipRect(
            area, Qt.ClipOperation.IntersectClip if painter.hasClipping() else Qt.ClipOperation.ReplaceClip
        )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, plot.for_print)
        (first, last), (low, high) = frame.across, frame.up
        if chart.layers:
            paint_layers(painter, frame, chart.layers, colours)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, plot.for_print)
        else:
            painter.setPen(QPen(QColor(colours.grid), 1))
            for tick in plot.left.positions(low, high, frame.height):
                y = (high - tick) / (high - low) * frame.height
                painter.drawLine(QLineF(0, y, frame.width, y))
        for left, right in _shaded(frame):
            painter.fillRect(QRectF(left, 0, right - left, frame.height), span_colour(colours, bool(chart.layers)))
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
        for tick in plot.bottom.positions(first, last, frame.width):
            x = min(max((tick - first) / (last - first) * frame.width, 0.5), frame.width - 0.5)
            painter.drawLine(QLineF(x, base - 3, x, base))
        paint_interventions(painter, frame, colours)
        paint_lines(painter, frame, colours, plot.for_print)
        paint_events(painter, frame, colours)
