"""One chart as a pyqtgraph item. The window and the exports use the same one."""

import html
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter

from driftlab.charts.chart import Chart
from driftlab.gui.common import theme
from driftlab.gui.common.theme import Theme
from driftlab.gui.plotting.axes import Axis
from driftlab.gui.plotting.curves import paint_floors
from driftlab.gui.plotting.legend import Legend
from driftlab.gui.plotting.markers import with_headroom
from driftlab.gui.plotting.paint_chart import strokes
from driftlab.gui.plotting.split_axes import SplitAxes
from driftlab.gui.plotting.transform import Range, Transform, on_axis, vertical_range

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
        for part in () if for_print else (self.legend, self.left, self.bottom):
            part.setCacheMode(self.CacheMode.DeviceCoordinateCache)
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
            chart.y_label if value_title else "",
            colours,
            chart.log_y,
            chart.is_rate,
            (lambda: SplitAxes(self.data_transform(), layers).ticks(names)) if layers else None,
            whole=not (chart.is_rate or chart.is_amount),
        )
        self.left.setWidth(self.axis_width)
        across = html.escape(chart.clock.name[:_LONGEST_TITLE]) if chart.clock else chart.x_label or "Examples"
        self.bottom.dress(
            across if time_title else "", colours, chart.log_x, whole=not chart.x_range, clock=chart.clock
        )
        self.bottom.setHeight(36 if time_title else 22)
        for axis in (self.left, self.bottom):
            axis.setOpacity(0 if chart.note else 1)
        self.legend.show_chart(chart, colours)
        self.box.setMouseEnabled(x=chart.x_range is None, y=False)
        if chart.x_range:
            self.box.setLimits(xMin=None, xMax=None, minXRange=None)
            self.box.setXRange(*on_axis(chart.x_range, chart.log_x), padding=0)
        elif (chart.length, chart.log_x, chart.zoom) != (previous.length, previous.log_x, previous.zoom):
            first, last = self._coordinates((0, chart.length))
            self.box.setLimits(xMin=first, xMax=last, minXRange=min(0.3 if chart.log_x else 10, last - first))
            self.box.setXRange(*self._coordinates(chart.zoom or (0, chart.length)), padding=0)
        self._fit_vertically()

    def sketch(self, chart: Chart, colours: Theme, pixel_ratio: float) -> Iterator[None]:
        """Paint a chart in advance, as it is iterated. Showing it then costs a copy, unless the plot has changed."""
        data_transform = replace(self.data_transform(), chart=chart)
        data_transform = replace(data_transform, up=_fitted(data_transform))
        width, height = (math.ceil(side * pixel_ratio) for side in (data_transform.width, data_transform.height))
        image = QImage(width, height, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(pixel_ratio)
        image.fill(QColor(colours.surface))
        with QPainter(image) as painter:
            yield from strokes(painter, data_transform, (self.left, self.bottom), colours, for_print=False)
        self._canvas.sketch = data_transform, colours, image

    def data_transform(self) -> Transform:
        across, up = self.box.viewRange()
        return Transform(self.chart, tuple(across), tuple(up), max(self.box.width(), 1), max(self.box.height(), 1))

    def _coordinates(self, steps: Range) -> Range:
        if self.chart.log_x:
            return math.log10(max(steps[0], 1)), math.log10(max(steps[1], 2))
        return steps

    def _fit_vertically(self, *_: Any) -> None:
        data_transform, sketch = self.data_transform(), self._canvas.sketch
        known = sketch and replace(sketch[0], up=data_transform.up) == data_transform and sketch[0].up
        self.box.setYRange(*known or _fitted(data_transform), padding=0)
        self._canvas.update()
        self._floors.update()


def _fitted(data_transform: Transform) -> Range:
    return with_headroom(
        data_transform.chart, vertical_range(data_transform.chart, data_transform.across), data_transform.height
    )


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
        paint_floors(painter, self.plot.data_transform(), self.plot.colours)


class _Canvas(BoxItem):
    """The whole chart as one item."""

    def __init__(self, plot: Plot) -> None:
        super().__init__(plot)
        self.sketch: tuple[Transform, Theme, QImage] | None = None
        if not plot.for_print:
            self.setCacheMode(self.CacheMode.DeviceCoordinateCache)

    def paint(self, painter: QPainter, *_: Any) -> None:
        plot, data_transform = self.plot, self.plot.data_transform()
        if self.sketch and self.sketch[:2] == (data_transform, plot.colours):
            painter.drawImage(0, 0, self.sketch[2])
        else:
            list(strokes(painter, data_transform, (plot.left, plot.bottom), plot.colours, plot.for_print))
