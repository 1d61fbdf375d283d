"""A sweep's plot in the window, whose cells can be highlighted and opened by mouse or keyboard."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPen

from driftlab.charts.sweep.chart import CellPoint
from driftlab.gui.plotting.transform import Transform
from driftlab.gui.plotting.view import ARROW_KEYS, PlotView
from driftlab.gui.sweep.cells import cell_boxes
from driftlab.gui.sweep.plot import SweepPlot


class SweepCanvas(PlotView):
    plot: SweepPlot
    opened = Signal(int)
    highlighted = Signal(str)
    """The description of the cell that a click or Enter would open, if any."""

    def __init__(self) -> None:
        super().__init__(SweepPlot(), "Sweep plot", min_height=120)
        self._highlight_item = self.plot.add_overlay(self._paint_highlight, z=10)
        self._index: int | None = None
        self._pressed = False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._highlight(self.plot.point_index_at(self.map_to_box(event.position())))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self._pressed = event.button() == Qt.MouseButton.LeftButton

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        pressed, self._pressed = self._pressed, False
        if pressed:
            self._highlight(self.plot.point_index_at(self.map_to_box(event.position())))
            self._open()

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._highlight(None)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._highlight(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        chart = self.plot.chart
        if event.key() in ARROW_KEYS and chart.points:
            right, up = ARROW_KEYS[event.key()]
            index = 0 if self._index is None else self._index + right + up * len(chart.x_ticks)
            if 0 <= index < len(chart.points):
                self._highlight(index)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._point():
            self._open()
        else:
            event.ignore()

    def _point(self) -> CellPoint | None:
        points = self.plot.chart.points
        return points[self._index] if self._index is not None and self._index < len(points) else None

    def _open(self) -> None:
        if point := self._point():
            self._highlight(None)
            self.opened.emit(point.cell)

    def _highlight(self, index: int | None) -> None:
        if index != self._index:
            self._index = index
            self._highlight_item.update()
            point = self._point()
            self.setCursor(Qt.CursorShape.PointingHandCursor if point else Qt.CursorShape.ArrowCursor)
            self.setAccessibleDescription(point.describe() if point else "")
            self.highlighted.emit(self.accessibleDescription())

    def _paint_highlight(self, painter: QPainter, transform: Transform) -> None:
        if point := self._point():
            is_tile = bool(self.plot.chart.heat_map)
            (box,) = cell_boxes(transform, [point], is_tile)
            for colour, width in ((self.plot.colours.surface, 3.5), (self.plot.colours.text, 1.5)):
                painter.setPen(QPen(QColor(colour), width))
                painter.drawRect(box) if is_tile else painter.drawEllipse(box.adjusted(-3, -3, 3, 3))
