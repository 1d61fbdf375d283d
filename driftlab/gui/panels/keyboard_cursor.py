"""Doing with keys what the pointer does in a plot."""

from functools import partial
from typing import TYPE_CHECKING

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QMenu

from driftlab.gui.common.widgets import configure
from driftlab.gui.plotting.plot import Plot

if TYPE_CHECKING:
    from driftlab.gui.panels.panel import PlotView

_Key, _Held = Qt.Key, Qt.KeyboardModifier
HELP = (
    "The arrows, Home and End read values; with Shift they move less. Plus and minus zoom, Ctrl with left or right "
    "pans, and 0 zooms out. L lists the curves to hide or show."
)
_MOVES: dict[int, tuple[int, int]] = {_Key.Key_Left: (-1, 0), _Key.Key_Right: (1, 0)}
_MOVES |= {_Key.Key_Up: (0, -1), _Key.Key_Down: (0, 1)}
_ENDS: dict[int, int] = {_Key.Key_Home: 0, _Key.Key_End: 1}
_ZOOMS: dict[int, float] = {_Key.Key_Plus: 0.5, _Key.Key_Equal: 0.5, _Key.Key_Minus: 2}
_STRIDE, _FINE, _PAN = 0.02, 0.002, 0.2


class Pointer(QObject):
    """Moves a plot's crosshair, and tells a screen reader what it reads."""

    def __init__(self, view: "PlotView") -> None:
        super().__init__(view)
        self._view, self._across, self._down = view, 0.5, 0.5
        view.setAccessibleDescription(HELP)
        view.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self._view.pointed.emit(None)
            self._view.setAccessibleDescription(HELP)
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent) or self._view.plot.chart.note:
            return False
        key, box = event.key(), self._view.plot.box
        if key == _Key.Key_0:
            self._view.double_clicked.emit()
        elif key in _ZOOMS:
            self._show(_ZOOMS[key], 0)
        elif key in _MOVES and event.modifiers() & _Held.ControlModifier:
            self._show(1, _PAN * _MOVES[key][0])
        elif key in _MOVES:
            (right, down), stride = _MOVES[key], _FINE if event.modifiers() & _Held.ShiftModifier else _STRIDE
            self._across = min(max(self._across + right * stride, 0), 1)
            self._down = min(max(self._down + 2 * down * stride, 0), 1)
        elif key in _ENDS:
            self._across = _ENDS[key]
        else:
            return False
        self._read(self._across * box.width(), self._down * box.height())
        return True

    def _show(self, scale: float, shift: float) -> None:
        """Scale the time axis about the crosshair, and shift it by a share of its width."""
        plot = self._view.plot
        if plot.chart.x_range is None:
            first, last = plot.data_transform().across
            start = first + (last - first) * (self._across * (1 - scale) + shift)
            plot.box.setXRange(start, start + (last - first) * scale, padding=0)
            plot.box.sigRangeChangedManually.emit([True, False])

    def _read(self, x: float, y: float) -> None:
        view = self._view
        view.pointed.emit(step := float(view.plot.data_transform().step_at(x)))
        view.crosshair.point_at(step, y)
        nearest, readings = view.crosshair.readings()
        values = "; ".join(f"{label}: {value}" for _, label, value in readings)
        view.setAccessibleDescription(values and f"{view.crosshair.heading(nearest)}. {values}")


def offer_curves(view: pg.GraphicsView, plot: Plot) -> None:
    """L opens the legend as a menu."""

    def show_menu() -> None:
        menu = QMenu(view)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for line in plot.legend.curves():
            entry = menu.addAction(line.label.replace("&", "&&"), partial(plot.legend.toggled.emit, line.key))
            configure(entry, checkable=True, checked=not line.hidden)
        menu.deleteLater() if menu.isEmpty() else menu.popup(view.mapToGlobal(QPoint(60, 20)))

    action = QAction("Hide or show curves…", view, shortcutContext=Qt.ShortcutContext.WidgetShortcut)
    action.setShortcut("L")
    action.triggered.connect(show_menu)
    view.addAction(action)
