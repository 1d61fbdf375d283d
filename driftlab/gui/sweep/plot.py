"""A chart of a sweep as a pyqtgraph item, for the window and the exports."""

import html
import math
from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from driftlab.charts.chart import Chart
from driftlab.charts.sweep.chart import CellPoint, SweepChart
from driftlab.gui.common import theme
from driftlab.gui.common.theme import Theme
from driftlab.gui.plotting.legend import Sign
from driftlab.gui.plotting.plot import BoxItem, Plot
from driftlab.gui.sweep.cells import MOST_WHISKERS, centres, paint_intervals, paint_key, paint_tiles, tile_colour
from driftlab.gui.sweep.critical_difference import DiagramLayout, paint_diagram

_LONGEST_LABEL, _SCALE_WIDTH, _SCALE_STEPS = 150, 62, 64
_MOST_LABELS, _LOWEST_BOX = 120, 130


class SweepPlot(Plot):
    def __init__(self, for_print: bool = False) -> None:
        super().__init__(for_print)
        self.contents = SweepChart("")
        self._cells, self._scale = _Cells(self), _Scale(self)
        self._cells.setZValue(2)
        self.box.sigResized.connect(self._cells.fit)
        self.addItem(self._scale, 1, 2)
        self._scale.setFixedWidth(0)

    def show_chart(self, chart: Chart, colours: Theme, time_title: bool = True, value_title: bool = True) -> None:
        assert isinstance(chart, SweepChart)
        self.contents, heat = chart, chart.heat_map
        lines = tuple(
            one if len(one.steps) > MOST_WHISKERS else replace(one, low=None, high=None) for one in chart.lines
        )
        self.legend.signs = _signs(chart)
        super().show_chart(replace(chart, lines=lines, y_label=html.escape(chart.y_label), x_label=" "), colours)
        self.bottom.dress(html.escape(chart.x_label), colours, chart.log_x, given=self._column_labels)
        if heat:
            metrics = QFontMetricsF(theme.font(11))
            self.left.dress(html.escape(chart.y_label), colours, False, given=self._row_labels)
            self.axis_width = min(max(metrics.horizontalAdvance(text) for _, text in heat.y_ticks), _LONGEST_LABEL) + 34
        if chart.diagram:
            self.axis_width = 4
            self.bottom.setHeight(1)
            for axis in (self.left, self.bottom):
                axis.setOpacity(0)
        self.left.setWidth(self.axis_width)
        self._scale.setFixedWidth(_SCALE_WIDTH if heat else 0)
        self.layout.setContentsMargins(4, 0, 4 if heat else 8 if chart.diagram else 24, 2)
        for item in (self._cells, self._scale):
            item.update()

    def needed_height(self) -> float:
        """That of its box, at its present width."""
        diagram = self.contents.diagram
        return DiagramLayout(diagram, max(self.box.width(), 1)).height if diagram else _LOWEST_BOX

    def spot_at(self, point: QPointF) -> CellPoint | None:
        """The tile under a point of the box, or the nearest cell of a line plot."""
        data_transform, chart = self.data_transform(), self.contents
        if not chart.points or not self.box.rect().contains(point):
            return None
        x, y = centres(data_transform, chart.points)
        return chart.points[np.hypot(x - point.x(), y - point.y()).argmin()]

    def _column_labels(self) -> dict[float, str]:
        """As many as fit. Numbers are thinned out, and names are shortened first."""
        data_transform, metrics, ticks = self.data_transform(), QFontMetricsF(theme.font(11)), self.contents.x_ticks
        room, labels, free = max(data_transform.width / max(len(ticks), 1) - 7, 56), {}, -math.inf
        ticks = ticks[:: len(ticks) // _MOST_LABELS + 1]
        for value, text in ticks:
            label = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, room)
            x, half = float(data_transform.x(value)), metrics.horizontalAdvance(label) / 2 + 3
            if x - half >= free:
                labels[math.log10(value) if self.chart.log_x else value], free = label, x + half
        return labels

    def _row_labels(self) -> dict[float, str]:
        ticks, metrics = self.contents.heat_map.y_ticks if self.contents.heat_map else (), QFontMetricsF(theme.font(11))
        every = max(math.ceil(15 * len(ticks) / self.data_transform().height), 1)
        return {y: metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, _LONGEST_LABEL) for y, text in ticks[::every]}


def _signs(chart: SweepChart) -> dict[str, Sign]:
    heat, states = chart.heat_map, {spot.state for spot in chart.points}
    labels = {
        "best": heat and any(spot.best for spot in chart.points) and heat.best_label,
        "minimiser": heat and heat.marks and "the bound's minimiser",
        "pending": "pending" in states and "not run yet",
        "failed": "failed" in states and "failed",
    }

    def sign(key: str) -> Sign:
        return lambda painter, box, colours: paint_key(painter, box.adjusted(1, 1, -1, -1), key, colours)

    return {label: sign(key) for key, label in labels.items() if label}


class _Cells(BoxItem):
    plot: SweepPlot

    def __init__(self, plot: SweepPlot) -> None:
        super().__init__(plot)
        if not plot.for_print:
            self.setCacheMode(self.CacheMode.DeviceCoordinateCache)

    def paint(self, painter: QPainter, *_: Any) -> None:
        chart, colours, data_transform = self.plot.contents, self.plot.colours, self.plot.data_transform()
        if chart.heat_map or chart.diagram:
            painter.fillRect(self.rect().adjusted(-1, -1, 1, 1), QColor(colours.surface))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if chart.diagram:
            paint_diagram(painter, self.rect(), chart.diagram, colours)
        elif chart.heat_map:
            paint_tiles(painter, data_transform, chart, chart.heat_map, colours)
        else:
            paint_intervals(painter, data_transform, chart, colours)


class _Scale(pg.GraphicsWidget):
    """What a heat map's colours mean."""

    def __init__(self, plot: SweepPlot) -> None:
        super().__init__()
        self._plot = plot

    def paint(self, painter: QPainter, *_: Any) -> None:
        heat, colours, height = self._plot.contents.heat_map, self._plot.colours, self.height()
        if not heat or not heat.colour_ticks:
            return
        painter.setClipRect(self.rect())
        for step in range(_SCALE_STEPS):
            top = height * step / _SCALE_STEPS
            painter.fillRect(QRectF(8, top, 9, height - top), tile_colour(1 - step / (_SCALE_STEPS - 1), colours))
        painter.setFont(theme.font(10))
        painter.setPen(QPen(QColor(colours.muted), 1))
        for level, text in heat.colour_ticks:
            y = min(max(height * (1 - level), 6), height - 6)
            painter.drawText(QRectF(21, y - 7, _SCALE_WIDTH, 14), Qt.AlignmentFlag.AlignVCenter, text)
