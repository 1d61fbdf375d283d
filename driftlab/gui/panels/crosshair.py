"""The line and read-out that follow the pointer."""

from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from driftlab.charts.chart import Line, WeightLayers
from driftlab.core.schema import Integers
from driftlab.gui.common import theme
from driftlab.gui.plotting.curves import colour_of
from driftlab.gui.plotting.legend import unlabelled_colour
from driftlab.gui.plotting.markers import read_events
from driftlab.gui.plotting.plot import BoxItem, Plot
from driftlab.gui.plotting.transform import Transform
from driftlab.gui.plotting.weights import read_layers

_ROW, _PADDING = 17, 7

Reading = tuple[QColor, str, str]


class Crosshair(BoxItem):
    def __init__(self, plot: Plot) -> None:
        super().__init__(plot)
        self.step: float | None = None
        self._height: float | None = None
        self.setZValue(10)
        plot.box.sigResized.connect(self.fit)

    def point_at(self, step: float | None, height: float | None = None) -> None:
        """Mark a step. Given the pointer's height in pixels too, read out what is there."""
        self.step, self._height = step, height
        self.update()

    def readings(self) -> tuple[float, list[Reading]]:
        """The recorded step nearest the pointer, and each curve's value there."""
        data_transform, colours = self.plot.data_transform(), self.plot.colours
        chart, found = data_transform.chart, list[Reading]()
        if self.step is None or self._height is None:
            return 0, found
        if chart.layers:
            return self._layer_reading(data_transform, chart.layers, self.step, self._height)
        shown = (line for line in chart.lines if not line.hidden and line.style not in ("guide", "events"))
        lines = [line for line in shown if _covers(data_transform, line.steps, self.step)]
        if missing := chart.missing_labels_text(self.step):
            lines = [line for line in lines if _is_drawn_at(line, self.step)]
            found.append((unlabelled_colour(colours), missing, ""))
        step = lines[0].steps[_nearest(lines[0].steps, self.step)].item() if lines else round(self.step)
        for line in lines:
            texts = [chart.format_value(values[_nearest(line.steps, step)]) for values in line.curves().values()]
            edges = " to ".join(texts[-2:])
            text = edges if len(texts) < 3 else f"{texts[0]}  ({edges})"
            found.append((colour_of(line, colours), line.label, text))
        return step, found + read_events(data_transform, self.step, colours)

    def part(self) -> tuple[QLineF, str] | None:
        """The part of an area that is under the pointer: its extent in pixels, and what it is."""
        data_transform = self.plot.data_transform()
        if self.step is None or self._height is None:
            return None
        level = data_transform.coordinate_at(self._height)
        level = 10**level if data_transform.chart.log_y else level
        for line in data_transform.chart.lines:
            if line.segment_at and not line.hidden and _covers(data_transform, line.steps, self.step):
                assert line.base is not None and line.values is not None
                point = _nearest(line.steps, self.step)
                if 0 <= level - line.base[point] < line.values[point]:
                    *ends, text = line.segment_at(point, level - line.base[point])
                    x, (low, high) = (
                        float(data_transform.x(line.steps[point])),
                        data_transform.y(line.base[point] + np.array(ends)),
                    )
                    return QLineF(x, low, x, min(high, low - 1)), text
        return None

    def heading(self, step: float) -> str:
        chart = self.plot.chart
        if part := self.part():
            return part[1]
        return f"{chart.x_label}: {step:.3g}" if chart.x_range else chart.format_step(step)

    def _layer_reading(
        self, data_transform: Transform, layers: WeightLayers, step: float, height: float
    ) -> tuple[int, list[Reading]]:
        if not _covers(data_transform, layers.steps, step):
            return 0, []
        column = _nearest(layers.steps, step)
        return int(layers.steps[column]), read_layers(data_transform, layers, column, height, self.plot.colours)

    def paint(self, painter: QPainter, *_: Any) -> None:
        data_transform, colours = self.plot.data_transform(), self.plot.colours
        if self.step is None or data_transform.chart.note:
            return
        x = float(data_transform.x(self.step))
        painter.setPen(QPen(QColor(colours.muted), 1))
        painter.drawLine(QLineF(x, 0, x, data_transform.height))
        step, readings = self.readings()
        if not readings or self._height is None:
            return
        painter.setPen(QPen(QColor(colours.border), 1))
        painter.drawLine(QLineF(0, self._height, data_transform.width, self._height))
        readings = readings[: max(int(data_transform.height - 2 * _PADDING) // _ROW - 1, 1)]
        painter.setFont(theme.font(12))
        metrics = QFontMetricsF(painter.font())
        labels = [
            metrics.elidedText(label, Qt.TextElideMode.ElideMiddle, data_transform.width / 3)
            for _, label, _ in readings
        ]
        heading = self.heading(step)
        if part := self.part():
            painter.fillRect(
                QRectF(part[0].p1(), part[0].p2()).normalized().adjusted(-4, 0, 4, 0), QColor(colours.text)
            )
        widest = max(map(metrics.horizontalAdvance, labels)) + max(
            metrics.horizontalAdvance(one[2]) for one in readings
        )
        width = max(widest + 28, metrics.horizontalAdvance(heading)) + 2 * _PADDING
        left = x + 12 if x + 12 + width < data_transform.width else max(x - 12 - width, 1)
        card = QRectF(left, 1, width, (len(readings) + 1) * _ROW + 2 * _PADDING - 2)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(QColor(colours.surface))
        painter.setOpacity(0.88)
        painter.drawRoundedRect(card, 5, 5)
        painter.setOpacity(1)
        text = QRectF(left + _PADDING, _PADDING, width - 2 * _PADDING, _ROW)
        painter.setPen(QColor(colours.muted))
        painter.drawText(text, heading)
        for label, (colour, _label, value) in zip(labels, readings, strict=True):
            text.translate(0, _ROW)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour)
            painter.drawEllipse(QPointF(text.left() + 4, text.top() + 7.5), 4, 4)
            painter.setPen(QColor(colours.text))
            painter.drawText(text.adjusted(14, 0, 0, 0), label)
            painter.drawText(text, Qt.AlignmentFlag.AlignRight, value)


def _covers(data_transform: Transform, steps: Integers, step: float) -> bool:
    return len(steps) > 0 and bool(
        data_transform.x(steps[0]) - 4 <= data_transform.x(step) <= data_transform.x(steps[-1]) + 4
    )


def _is_drawn_at(line: Line, step: float) -> bool:
    after = int(np.searchsorted(line.steps, step))
    return after < len(line.steps) and all(np.isfinite(values[after]) for values in line.curves().values())


def _nearest(steps: Integers, step: float) -> int:
    return int(np.abs(steps - step).argmin())
