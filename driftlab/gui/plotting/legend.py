"""A legend that flows above its plot, so that it never covers a curve."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from driftlab.charts.chart import AWAITING, UNLABELLED, Chart, Line
from driftlab.gui.common import theme
from driftlab.gui.common.theme import Theme
from driftlab.gui.plotting.curves import band_colour, paint_marker, paint_points, pen_for
from driftlab.gui.plotting.markers import event_entries, paint_event_swatch
from driftlab.gui.plotting.weights import Ramp, legend_entries

_ROW, _SWATCH, _GAP, _MOST_ROWS = 18, 26, 14, 5
# A printed legend narrower than this is set tighter, or it would take a third of a one-column figure.
_NARROW, _TIGHT_SWATCH, _TIGHT_GAP = 330, 16, 9
_MIDDLE = Qt.AlignmentFlag.AlignVCenter

Sign = Callable[[QPainter, QRectF, Theme], None]
"""Paints a swatch of its own."""


def drift_pen(colours: Theme) -> QPen:
    return QPen(QColor(colours.muted), 1, Qt.PenStyle.DotLine)


def span_colour(colours: Theme, over_layers: bool = False) -> QColor:
    """The shade of a change that takes time."""
    colour = QColor(colours.surface if over_layers else colours.muted)
    colour.setAlpha(80 if over_layers else 30)
    return colour


def unlabelled_colour(colours: Theme, over_layers: bool = False) -> QColor:
    """The shade of a stretch without labels."""
    return theme.with_alpha(colours.warning_background, 150 if over_layers else 190)


class _Entry(NamedTuple):
    label: str
    mark: Line | QColor | Ramp | Sign | None
    """A curve, a layer's colour, a scale of colours, a sign, or else the drift marker."""


def _paint_unlabelled_swatch(painter: QPainter, swatch: QRectF, colours: Theme) -> None:
    painter.fillRect(swatch, unlabelled_colour(colours))
    painter.setPen(QPen(theme.with_alpha(colours.warning, 110), 0.7))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(swatch)


def _look(mark: object) -> object:
    if not isinstance(mark, Line):
        return mark
    return mark.style, mark.colour, mark.variant, mark.pinned_run, mark.hidden, mark.values is None, mark.low is None


class Legend(pg.GraphicsWidget):
    toggled = Signal(str)

    def __init__(self, with_title: bool) -> None:
        super().__init__()
        self._with_title = with_title
        self._font, self._tight = theme.font(12), False
        self._chart, self._colours = Chart(""), theme.LIGHT
        self._looks: object = None
        self.signs: dict[str, Sign] = {}
        self.boxes: list[tuple[QRectF, _Entry]] = []

    def show_chart(self, chart: Chart, colours: Theme) -> None:
        self._chart, self._colours = chart, colours
        self._arrange()

    def curves(self) -> list[Line]:
        """Those that can be hidden, whether or not there is room to list them."""
        return [entry.mark for entry in self._entries() if isinstance(entry.mark, Line)]

    def resizeEvent(self, event: Any) -> None:
        self._arrange()

    def mouseClickEvent(self, event: Any) -> None:
        for box, entry in self.boxes:
            if box.contains(event.pos()) and isinstance(entry.mark, Line):
                event.accept()
                self.toggled.emit(entry.mark.key)
                return

    def paint(self, painter: QPainter, *_: Any) -> None:
        colours = self._colours
        # Qt's SVG writer would otherwise keep the clip of the item painted before.
        painter.setClipRect(self.rect().adjusted(0, 0, 8, 0))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self._with_title:
            title_font = theme.font(12, bold=True)
            painter.setFont(title_font)
            painter.setPen(QColor(colours.text))
            title = QFontMetricsF(title_font).elidedText(self._chart.title, Qt.TextElideMode.ElideRight, self.width())
            painter.drawText(QRectF(0, 0, self.width(), _ROW), _MIDDLE | Qt.TextFlag.TextSingleLine, title)
        painter.setFont(self._font)
        for box, entry in self.boxes:
            painter.setOpacity(0.35 if isinstance(entry.mark, Line) and entry.mark.hidden else 1)
            swatch = QRectF(box.left(), box.center().y() - 5, self._swatch_width(entry), 10)
            self._paint_mark(painter, swatch, entry.mark)
            painter.setPen(QColor(colours.text))
            painter.drawText(
                box.adjusted(swatch.width() + 5, 0, 8, 0), _MIDDLE | Qt.TextFlag.TextSingleLine, entry.label
            )
        painter.setOpacity(1)

    def _paint_mark(self, painter: QPainter, swatch: QRectF, mark: Line | QColor | Ramp | Sign | None) -> None:
        middle = swatch.center()
        if isinstance(mark, Line) and mark.style == "floor":
            paint_marker(painter, QPointF(middle.x(), swatch.top() + 1), mark, self._colours)
        elif isinstance(mark, Line) and mark.style == "points":
            paint_points(painter, np.array([middle.x()]), np.array([middle.y()]), mark, self._colours)
        elif isinstance(mark, Line) and mark.style == "events":
            paint_event_swatch(painter, swatch, mark, self._colours)
        elif isinstance(mark, Line) and mark.style in ("area", "histogram"):
            painter.fillRect(swatch, band_colour(mark, self._colours))
            if mark.style == "histogram":
                painter.setPen(pen_for(mark, self._colours))
                painter.drawRect(swatch)
        elif isinstance(mark, Line):
            if mark.values is not None and mark.low is not None:
                painter.fillRect(swatch, band_colour(mark, self._colours))
            painter.setPen(pen_for(mark, self._colours))
            painter.drawLine(QPointF(swatch.left(), middle.y()), QPointF(swatch.right(), middle.y()))
        elif isinstance(mark, QColor):
            painter.fillRect(swatch, mark)
        elif callable(mark):
            mark(painter, swatch, self._colours)
        elif mark is None:
            if self._chart.spans:
                painter.fillRect(swatch.adjusted(swatch.width() / 2, -2, 2, 2), span_colour(self._colours))
            painter.setPen(drift_pen(self._colours))
            painter.drawLine(QPointF(middle.x(), swatch.top() - 2), QPointF(middle.x(), swatch.bottom() + 2))
        else:
            for index, colour in enumerate(mark):
                painter.fillRect(swatch.adjusted(swatch.width() * index / len(mark), 0, 0, 0), colour)

    def _entries(self) -> list[_Entry]:
        chart, layers = self._chart, self._chart.layers
        entries = [_Entry(line.label, line) for line in chart.lines if line.style != "events"]
        entries += [_Entry(*entry) for entry in event_entries(chart)]
        entries += [_Entry(*entry) for entry in self.signs.items()]
        if layers:
            entries += [_Entry(*entry) for entry in legend_entries(layers, self._colours)]
        shaded = [UNLABELLED] * bool(chart.unlabelled) + [AWAITING] * bool(chart.awaiting)
        if shaded and chart.drifts_in_legend:
            entries.append(_Entry(", or ".join(shaded), _paint_unlabelled_swatch))
        return [*entries, _Entry("true change", None)] if chart.drifts and chart.drifts_in_legend else entries

    def _arrange(self) -> None:
        self._tight = self._with_title and self.width() < _NARROW
        self._font = theme.font(11 if self._tight else 12)
        metrics, room = QFontMetricsF(self._font), max(self.width(), 120)
        self.boxes, x, row = [], 0.0, int(self._with_title)
        entries = self._entries()
        for done, entry in enumerate(entries):
            label = metrics.elidedText(
                entry.label, Qt.TextElideMode.ElideMiddle, min(room - self._swatch_width(entry) - 5, 420)
            )
            width = self._swatch_width(entry) + 5 + metrics.horizontalAdvance(label)
            if x and x + width > room:
                x, row = 0.0, row + 1
            if row > _MOST_ROWS and not self._with_title:
                rest = _Entry(f"and {len(entries) - done} more", QColor(Qt.GlobalColor.transparent))
                self.boxes.append((QRectF(0, row * _ROW, room, _ROW), rest))
                break
            self.boxes.append((QRectF(x, row * _ROW, width, _ROW), entry._replace(label=label)))
            x += width + (_TIGHT_GAP if self._tight else _GAP)
        height = (row + bool(entries)) * _ROW + 5
        if height != self.maximumHeight():
            self.setFixedHeight(height)
        # It is the same for most frames of a run, and dear to paint.
        looks = [(box, entry.label, _look(entry.mark)) for box, entry in self.boxes]
        if (looks, self._colours, bool(self._chart.spans)) != self._looks:
            self._looks = looks, self._colours, bool(self._chart.spans)
            self.update()

    def _swatch_width(self, entry: _Entry) -> float:
        if not isinstance(entry.mark, Line):
            return 44 if isinstance(entry.mark, tuple) else 10
        if entry.mark.style in ("area", "histogram", "floor", "points", "events"):
            return 12
        return _TIGHT_SWATCH if self._tight else _SWATCH
