"""A live chart of a sweep, whose cells can be pointed at and opened."""

from typing import Any

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPen

from driftlab.charts.sweep.chart import CellPoint, SweepChart
from driftlab.gui.common import theme
from driftlab.gui.panels.keyboard_cursor import offer_curves
from driftlab.gui.plotting.plot import BoxItem
from driftlab.gui.plotting.view import MagnifiedView
from driftlab.gui.sweep.cells import cell_boxes
from driftlab.gui.sweep.plot import SweepPlot

_Key = Qt.Key


class SweepCanvas(MagnifiedView):
    opened = Signal(int)
    pointed = Signal(str)
    """What there is to say of the cell under the pointer, if any."""

    def __init__(self) -> None:
        super().__init__()
        self.plot = SweepPlot()
        self._ring = _Ring(self.plot)
        self._pressed = False
        self.setCentralItem(self.plot)
        self.setMinimumSize(240, 120)
        self.setAccessibleName("Sweep plot")
        offer_curves(self, self.plot)

    def show_chart(self, chart: SweepChart) -> None:
        colours = theme.current()
        if self.backgroundBrush().color().name() != colours.surface:
            self.setBackground(colours.surface)
        self.plot.show_chart(chart, colours)
        self._ring.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._point_at(self._spot_under(event))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self._pressed = event.button() == Qt.MouseButton.LeftButton

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        pressed, self._pressed = self._pressed, False
        if pressed and (spot := self._spot_under(event)):
            self._open(spot)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._point_at(None)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._point_at(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        chart, index = self.plot.contents, self._ring.index
        row = len(chart.x_ticks)
        moves: dict[int, int] = {_Key.Key_Left: -1, _Key.Key_Right: 1, _Key.Key_Down: -row, _Key.Key_Up: row}
        if event.key() in moves and chart.points:
            moved = 0 if index is None else index + moves[event.key()]
            if 0 <= moved < len(chart.points):
                self._point_at(chart.points[moved])
        elif event.key() in (_Key.Key_Return, _Key.Key_Enter) and (spot := self._ring.spot):
            self._open(spot)
        else:
            event.ignore()

    def _open(self, spot: CellPoint) -> None:
        self._point_at(None)
        self.opened.emit(spot.cell)

    def _spot_under(self, event: QMouseEvent) -> CellPoint | None:
        return self.plot.spot_at(self.plot.box.mapFromScene(self.mapToScene(event.position().toPoint())))

    def _point_at(self, spot: CellPoint | None) -> None:
        if spot is self._ring.spot:
            return
        self._ring.index = spot and self.plot.contents.points.index(spot)
        self._ring.update()
        self.setCursor(Qt.CursorShape.PointingHandCursor if spot else Qt.CursorShape.ArrowCursor)
        self.setAccessibleDescription(spot.describe() if spot else "")
        self.pointed.emit(spot.describe() if spot else "")


class _Ring(BoxItem):
    """Around the cell that a click or Enter would open."""

    plot: SweepPlot

    def __init__(self, plot: SweepPlot) -> None:
        super().__init__(plot)
        self.index: int | None = None
        self.setZValue(10)
        plot.box.sigResized.connect(self.fit)

    @property
    def spot(self) -> CellPoint | None:
        spots = self.plot.contents.points
        return spots[self.index] if self.index is not None and self.index < len(spots) else None

    def paint(self, painter: QPainter, *_: Any) -> None:
        if spot := self.spot:
            is_tile = bool(self.plot.contents.heat_map)
            (box,) = cell_boxes(self.plot.data_transform(), [spot], is_tile)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for colour, width in ((self.plot.colours.surface, 3.5), (self.plot.colours.text, 1.5)):
                painter.setPen(QPen(QColor(colour), width))
                painter.drawRect(box) if is_tile else painter.drawEllipse(box.adjusted(-3, -3, 3, 3))
