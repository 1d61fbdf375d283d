"""The picture in the window, which can be zoomed, moved and asked about."""

import html

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QToolTip, QWidget

from driftlab.charts.chart import Chart
from driftlab.charts.space import LAYERS, held_values
from driftlab.core.schema import Floats
from driftlab.gui.common import theme
from driftlab.gui.common.widgets import configure, magnification
from driftlab.gui.space.layout import Picture
from driftlab.gui.space.painter import SpacePainter
from driftlab.simulation.space.feature_ranges import Range

Zoom = tuple[Range, ...] | None

_NOTCH, _CLOSEST = 0.8, 1e-3
_MOST_HELD = 40
_MOVES = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Down: (0, -1), Qt.Key.Key_Up: (0, 1)}
_NOTCHES = {Qt.Key.Key_Plus: 1, Qt.Key.Key_Equal: 1, Qt.Key.Key_Minus: -1}


class Canvas(QWidget):
    toggled = Signal(str)
    """One of ``LAYERS`` was clicked in the legend."""
    zoomed = Signal()

    def __init__(self) -> None:
        super().__init__()
        configure(self, accessibleName="space plot", focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(240, 160)
        self.chart = Chart("")
        self.zoom: Zoom = None
        self._grasp: QPointF | None = None

    def show_chart(self, chart: Chart) -> None:
        self.chart = chart
        self.setAccessibleDescription(chart.space.caption if chart.space else chart.note)
        self.update()

    def picture(self) -> Picture | None:
        if self.chart.space is None:
            return None
        return Picture(self.chart.space, self._area().adjusted(10, 2, -12, -4), False, self._extent())

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.surface))
            painter.scale(magnification(self), magnification(self))
            if picture := self.picture():
                picture.paint(painter, colours)
            else:
                room = self._area().adjusted(20, 0, -20, 0)
                SpacePainter(painter, colours, False).prose(room, self.chart.note, 13, Qt.AlignmentFlag.AlignCenter)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.chart.space and (picture := self.picture()):
            place = QPointF(event.pos()) / magnification(self)
            lines = picture.reading(place)
            if not lines and place.y() > picture.body.bottom:
                lines = held_values(self.chart.space.scene)[:_MOST_HELD]
            self._tell(lines, event.globalPos())
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (picture := self.picture()) and event.button() == Qt.MouseButton.LeftButton:
            self._grasp = self._place(event) if picture.field_at(self._place(event)) else None
            for box, entry in picture.key.boxes:
                if box.contains(self._place(event)) and entry.layer in LAYERS:
                    self.toggled.emit(entry.layer)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grasp is not None and self.zoom and (picture := self.picture()):
            field = picture.body.fields[0][0]
            self._view(
                np.array(field.extent) + (field.place_at(self._grasp) - field.place_at(self._place(event)))[:, None]
            )
            self._grasp = self._place(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._grasp = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        picture = self.picture()
        self.zoom_out() if picture and picture.field_at(self._place(event)) else self.mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if (picture := self.picture()) and (field := picture.field_at(self._place(event))):
            self._magnify(field.place_at(self._place(event)), event.angleDelta().y() / 120)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, extent = Qt.Key(event.key()), np.array(self._extent())
        if len(extent) and key in _NOTCHES:
            self._magnify(extent.mean(axis=1), _NOTCHES[key])
        elif len(extent) and key in _MOVES:
            self._view(extent + np.diff(extent) * np.array(_MOVES[key])[: len(extent), None] / 10)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.chart.space and (picture := self.picture()):
            middle = picture.body.fields[0][0].box.center() if picture.body.fields else QPointF()
            lines = [*picture.reading(middle), *held_values(self.chart.space.scene)[:_MOST_HELD]]
            self.setAccessibleDescription("; ".join(lines))
            self._tell(lines, self.mapToGlobal((middle * magnification(self)).toPoint()))
        elif key == Qt.Key.Key_0:
            self.zoom_out()
        else:
            super().keyPressEvent(event)

    def zoom_out(self) -> None:
        self._set_zoom(None)

    def _tell(self, lines: list[str], where: QPoint) -> None:
        text = "<br>".join(map(html.escape, lines))
        QToolTip.showText(where, text and f"<p style='white-space:pre'>{text}</p>", self)

    def _area(self) -> QRectF:
        return QRectF(0, 0, self.width() / magnification(self), self.height() / magnification(self))

    def _place(self, event: QMouseEvent | QWheelEvent) -> QPointF:
        return event.position() / magnification(self)

    def _extent(self) -> tuple[Range, ...]:
        if self.chart.space is None:
            return ()
        scene = self.chart.space.scene
        return (
            self.zoom
            if self.zoom and len(self.zoom) == len(scene.full_extent) and not scene.warning
            else scene.full_extent
        )

    def _magnify(self, centre: Floats, notches: float) -> None:
        self._view(centre[:, None] + (np.array(self._extent()) - centre[:, None]) * _NOTCH**notches)

    def _view(self, extent: Floats) -> None:
        """Show these ranges, or the nearest that lie within the whole."""
        assert self.chart.space is not None
        low, high = np.array(self.chart.space.scene.full_extent).T
        shares = np.diff(extent)[:, 0] / (high - low)
        if shares.min() > 0.999:
            self._set_zoom(None)
        elif shares.min() >= _CLOSEST:
            widths = shares.clip(max=1) * (high - low)
            starts = np.maximum(np.minimum(extent[:, 0], high - widths), low)
            self._set_zoom(tuple(zip(starts.tolist(), (starts + widths).tolist(), strict=True)))

    def _set_zoom(self, zoom: Zoom) -> None:
        if zoom != self.zoom:
            self.zoom = zoom
            self.update()
            self.zoomed.emit()
