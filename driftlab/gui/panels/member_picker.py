"""Selecting the ensemble member whose history the weights panel shows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QKeyEvent

from driftlab.gui.plotting.view import ARROW_KEYS, PlotView
from driftlab.gui.plotting.weights import WeightAxes

_SAME_CLICK_DISTANCE = 4


class MemberPicker(QObject):
    """A click selects, and a second one or Escape clears. The arrow keys reach rows that are thinner than a pixel."""

    def __init__(self, view: PlotView, select: Callable[[int | None], None]) -> None:
        super().__init__(view)
        self._view, self._select = view, select
        self._last_click: QPointF | None = None
        view.scene().sigMouseClicked.connect(self._on_click)
        view.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show:
            # An Escape that nothing else wants ends up at the window, wherever the focus is.
            self._view.window().installEventFilter(self)
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        layers, up = self._view.plot.chart.layers, ARROW_KEYS.get(event.key(), (0, 0))[1]
        if layers and layers.selected and event.key() == Qt.Key.Key_Escape:
            self._select(None)
        elif layers and up and watched is self._view:
            self._select(min(max(layers.selected.number + up, 1), layers.member_count) if layers.selected else 1)
        else:
            return False
        return True

    def _on_click(self, event: Any) -> None:
        plot = self._view.plot
        layers, transform, point = plot.chart.layers, plot.data_transform(), plot.box.mapFromScene(event.scenePos())
        is_left = event.button() == Qt.MouseButton.LeftButton
        if is_left and layers and len(layers.steps) and transform.box.contains(point):
            column = int(np.abs(layers.steps - transform.x.invert(point.x())).argmin())
            number = WeightAxes(transform, plot.chart, plot.colours).member_at(column, point.y())
            # The first click moved the rows to make room, so the same place now holds another member.
            last, self._last_click = self._last_click, event.scenePos()
            again = last is not None and (event.scenePos() - last).manhattanLength() <= _SAME_CLICK_DISTANCE
            self._select(None if layers.selected and (again or number == layers.selected.number) else number)
