"""The docks beside the plots, which share tabs with the experiment while the window has no room for two columns."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabBar, QTabWidget

from driftlab.gui.common.dock import set_up_dock_tabs
from driftlab.gui.common.widgets import magnification

_SEPARATORS = 12
_SLACK = 40
"""The spare width that parts the columns again, so that a control that comes and goes does not move them each time."""


class SideDocks(QObject):
    def __init__(
        self,
        window: QMainWindow,
        experiment: QDockWidget,
        others: dict[QDockWidget, int],
        centre_width: Callable[[], int],
    ) -> None:
        """``others`` has the width at which each opens, and ``centre_width`` gives the least that the plots need."""
        super().__init__(window)
        self._window, self._experiment, self._others, self._centre_width = window, experiment, others, centre_width
        self._opened: list[QDockWidget] = []
        """The docks that are open and not floating, the latest last."""
        self._crowded, self._width = False, 0
        self._moved_from: dict[QDockWidget, Qt.DockWidgetArea] = {}
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self.update)
        window.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        window.installEventFilter(self)
        for dock in (experiment, *others):
            dock.visibilityChanged.connect(self._update_soon)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.update()
        elif event.type() == QEvent.Type.Resize:
            self._update_soon()
        return False

    def reset(self) -> None:
        """Put the experiment on the left, and the others, closed, in one group of tabs on the right."""
        window, first = self._window, next(iter(self._others))
        self._crowded, self._moved_from, self._opened = False, {}, []
        window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self._experiment)
        self._experiment.setFloating(False)
        self._experiment.show()
        for dock in self._others:
            dock.hide()
            dock.setFloating(False)
            window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, dock)
            if dock is not first:
                window.tabifyDockWidget(first, dock)
        self._resize(self._experiment, self._usual_width())

    def update(self) -> None:
        window, before = self._window, self._opened
        self._opened = opened = list(filter(_is_docked, dict.fromkeys([*before, self._experiment, *self._others])))
        widths = {dock: round(self._others[dock] * magnification(window)) for dock in opened if dock in self._others}
        width = max(widths.values(), default=0)
        needed = self._usual_width() + width + self._centre_width() + _SEPARATORS + _SLACK * self._crowded
        crowded = bool(widths) and self._experiment in opened and needed > window.width()
        if (crowded, opened, width) != (self._crowded, before, self._width):
            self._width = width
            if crowded != self._crowded:
                self._share_tabs() if crowded else self.separate()
            for dock in widths:
                self._resize(dock, width)
            for dock in opened:
                dock.raise_()
        for tabs in window.findChildren(QTabBar, options=Qt.FindChildOption.FindDirectChildrenOnly):
            if not tabs.accessibleName():
                set_up_dock_tabs(tabs, "Side panels")

    def separate(self) -> None:
        """Put back each dock that was moved for lack of room, unless the user has since moved it."""
        window, returned = self._window, dict[Qt.DockWidgetArea, QDockWidget]()
        for dock, area in self._moved_from.items():
            if not dock.isFloating() and window.dockWidgetArea(dock) == window.dockWidgetArea(self._experiment):
                window.addDockWidget(area, dock)
                if returned.setdefault(area, dock) is not dock:
                    window.tabifyDockWidget(returned[area], dock)
        if returned:
            self._resize(self._experiment, self._usual_width())
        self._crowded, self._moved_from = False, {}

    def _update_soon(self) -> None:
        self._timer.start()

    def _share_tabs(self) -> None:
        window, self._crowded = self._window, True
        for dock in self._others:
            area = window.dockWidgetArea(dock)
            if not dock.isFloating() and area != window.dockWidgetArea(self._experiment):
                self._moved_from[dock] = area
                # Qt would not take it out of one group of tabs for another.
                window.addDockWidget(window.dockWidgetArea(self._experiment), dock)
                window.tabifyDockWidget(self._experiment, dock)

    def _usual_width(self) -> int:
        return 360 if self._window.height() > 900 else 320

    def _resize(self, dock: QDockWidget, width: int) -> None:
        self._window.resizeDocks([dock], [width], Qt.Orientation.Horizontal)


def _is_docked(dock: QDockWidget) -> bool:
    return not (dock.isHidden() or dock.isFloating())
