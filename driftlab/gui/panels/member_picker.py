"""Choosing the member whose history the weights panel shows."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QKeyEvent

from driftlab.gui.models.document import Document
from driftlab.gui.plotting.plot import Plot
from driftlab.gui.plotting.split_axes import SplitAxes

_STEPS = {Qt.Key.Key_Up: 1, Qt.Key.Key_Down: -1}
_SAME_PLACE = 4


class Chooser(QObject):
    """A click chooses, and a second one or Escape clears. The arrow keys reach rows thinner than a pixel."""

    def __init__(self, view: pg.GraphicsView, plot: Plot, document: Document) -> None:
        super().__init__(view)
        self._view, self._plot, self._document = view, plot, document
        self._last_click: QPointF | None = None
        view.scene().sigMouseClicked.connect(self._click)
        view.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show:
            # An Escape that nothing else wants ends up at the window, wherever the focus is.
            self._view.window().installEventFilter(self)
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        layers, key = self._plot.chart.layers, Qt.Key(event.key())
        if layers and key == Qt.Key.Key_Escape and layers.selected:
            self._choose(None)
        elif layers and key in _STEPS and watched is self._view:
            self._choose(
                min(max(layers.selected.number + _STEPS[key], 1), layers.member_count) if layers.selected else 1
            )
        else:
            return False
        return True

    def _click(self, event: Any) -> None:
        data_transform, point = self._plot.data_transform(), self._plot.box.mapFromScene(event.scenePos())
        layers, inside = data_transform.chart.layers, self._plot.box.rect().contains(point)
        if not (layers and len(layers.steps) and inside and event.button() == Qt.MouseButton.LeftButton):
            return
        column = int(np.abs(layers.steps - data_transform.step_at(point.x())).argmin())
        number = SplitAxes(data_transform, layers).member_at(column, point.y())
        # The first click moved the rows to make room, so the same place now holds another member.
        last, self._last_click = self._last_click, event.scenePos()
        again = last is not None and (event.scenePos() - last).manhattanLength() <= _SAME_PLACE
        self._choose(None if layers.selected and (again or number == layers.selected.number) else number)

    def _choose(self, number: int | None) -> None:
        self._document.assign(("view", "weights_expert"), number)
