"""Where the panels go: the main one on the left, and the others in tabs beside it."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise

from PySide6.QtCore import QByteArray, QChildEvent, QEvent, QObject, QRect, Qt, QTimer
from PySide6.QtWidgets import QMainWindow, QTabBar, QTabWidget

from driftlab.charts.space import SPACE
from driftlab.gui.common.dock import set_up_dock_tabs
from driftlab.gui.common.focus import is_behind_tab
from driftlab.gui.common.plot_dock import PlotDock
from driftlab.gui.common.widgets import finish_layout
from driftlab.gui.panels.maximiser import Maximiser

_TABS_SHARE = 0.36
_WIDER_TABS = {SPACE: 0.55, "targets": 0.5, "terms": 0.5, "comparison": 0.5, "error": 0.44}
_TABS_NAME = "Panels"


class PanelLayout(QMainWindow):
    """The tabs are beside the main panel because a small screen lacks height, not width."""

    def __init__(self, docks: Mapping[str, PlotDock], maximiser: Maximiser) -> None:
        super().__init__()
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setDockNestingEnabled(True)
        self.setAnimated(False)
        self.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        self._docks, self._maximiser = docks, maximiser
        self.dismissed: set[str] = set()
        """The panels that the user closed while they had something to show. They stay closed."""
        self._defaults: list[str] = []
        """The panels that open by themselves. The first is the main one, and the second is the tab in front."""
        self._main = "error"
        self._unmaximised: dict[PlotDock, QRect] = {}
        """While a panel is maximised, where the docked ones were."""
        self._postponed: Sequence[str] | None = None
        self._resize_timer = QTimer(self, singleShot=True)
        self._resize_timer.timeout.connect(self._resize_tabs)
        self._share: float | None = None
        """The tabs' share of the width, as of when the width was ``_width``."""
        self._width = 0
        self._share_timer = QTimer(self, singleShot=True)
        self._share_timer.timeout.connect(self._keep_share)
        for dock in docks.values():
            dock.installEventFilter(self)
            dock.add_button(maximiser.add(dock, dock.titleBarWidget()))
            dock.toggleViewAction().triggered.connect(lambda *_, dock=dock: self._on_toggled(dock, dock.isVisible()))
            dock.closed.connect(partial(self._on_toggled, dock, False))
        maximiser.changed.connect(self._on_maximised)

    def in_front(self) -> list[str]:
        """The panels that can be seen, with the main one first."""
        names = [name for name, dock in self._docks.items() if not (dock.isHidden() or is_behind_tab(dock))]
        return sorted(names, key=lambda name: name != self._main)

    def arrange(self) -> None:
        """Put every panel in its usual place, and open those that have something to show."""
        self._maximiser.restore()
        self._place()
        self.show_defaults(set())

    def save(self) -> QByteArray:
        return self.saveState(self._version())

    def restore(self, state: QByteArray) -> bool:
        """Restore a layout, unless it was saved with another main panel or lacks a panel."""
        is_whole = all(name.encode("utf-16-be") in state.data() for name in self._docks)
        if restored := is_whole and self.restoreState(state, self._version()):
            self._resize_timer.stop()
            self._share = None
        return restored

    def show_defaults(self, dismissed: set[str]) -> None:
        self.dismissed = dismissed
        for name, dock in self._docks.items():
            dock.setVisible(name in self._defaults and name not in dismissed)
        self.raise_first_tab()

    def update_dismissed(self) -> set[str]:
        closed = {name for name, dock in self._docks.items() if dock.isHidden()}
        self.dismissed = (self.dismissed | set(self._defaults)) & closed
        return self.dismissed

    def set_defaults(self, defaults: Sequence[str]) -> None:
        """Open a panel when it comes to have something to show, and close it when it no longer does."""
        self._postponed = defaults if self._unmaximised else None
        if self._unmaximised or list(defaults) == self._defaults:
            return
        dismissed, previous, self._defaults = self.update_dismissed(), self._defaults, list(defaults)
        front = self.in_front()
        for name in (set(defaults) ^ set(previous)) - dismissed:
            self._docks[name].setVisible(name in defaults)
        if defaults and defaults[0] != self._main:
            self._main = defaults[0]
            self._place()
        if previous[:2] != self._defaults[:2]:
            self._resize_timer.start()
        self.raise_first_tab()
        # A tab that the user chose stays in front.
        for name in set(front) - set(previous[:2]):
            self._docks[name].raise_()

    def raise_first_tab(self) -> None:
        if shown := [dock for name in self._defaults[1:] if not (dock := self._docks[name]).isHidden()]:
            shown[0].raise_()

    def childEvent(self, event: QChildEvent) -> None:
        """Qt creates the tab bars as it needs them."""
        super().childEvent(event)
        if event.polished() and isinstance(tabs := event.child(), QTabBar) and not tabs.accessibleName():
            set_up_dock_tabs(tabs, _TABS_NAME)
            tabs.tabBarDoubleClicked.connect(partial(self._on_tab_double_clicked, tabs))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._share_timer.start()
        return False

    def _version(self) -> int:
        return 1 + list(self._docks).index(self._main)

    def _place(self) -> None:
        hidden = [dock for dock in self._docks.values() if dock.isHidden()]
        for dock in self._docks.values():
            # Qt cannot dock one that has left the layout.
            dock.setFloating(False)
            self.removeDockWidget(dock)
        main, *others = sorted(self._docks.values(), key=lambda dock: dock.objectName() != self._main)
        self.addDockWidget(Qt.DockWidgetArea.TopDockWidgetArea, main)
        self.splitDockWidget(main, others[0], Qt.Orientation.Horizontal)
        for previous, dock in pairwise(others):
            self.tabifyDockWidget(previous, dock)
        for dock in self._docks.values():
            dock.setHidden(dock in hidden)
        self._resize_timer.start()

    def _resize_tabs(self) -> None:
        """Give the tabs the share of the width that suits the one in front."""
        finish_layout()
        if pair := self._main_and_tab():
            self._divide(pair, _WIDER_TABS.get(pair[1].objectName(), _TABS_SHARE))

    def _keep_share(self) -> None:
        """When the width changes, Qt would take it mostly from the main panel."""
        if (pair := self._main_and_tab()) and pair[0].x() != pair[1].x():
            if self._share and self.width() != self._width:
                self._divide(pair, self._share)
            else:
                self._share = pair[1].width() / sum(dock.width() for dock in pair)
        self._width = self.width()

    def _main_and_tab(self) -> list[PlotDock]:
        """Empty unless just these two are docked and in front."""
        docks = [dock for name in self.in_front() if not (dock := self._docks[name]).isFloating()]
        return docks if len(docks) == 2 and docks[0].objectName() == self._main else []

    def _divide(self, pair: list[PlotDock], share: float) -> None:
        self._share, total = share, sum(dock.width() for dock in pair)
        self.resizeDocks(pair, [total - (width := round(share * total)), width], Qt.Orientation.Horizontal)

    def _resize_to(self, boxes: dict[PlotDock, QRect]) -> None:
        finish_layout()
        self.resizeDocks(list(boxes), [box.width() for box in boxes.values()], Qt.Orientation.Horizontal)
        self.resizeDocks(list(boxes), [box.height() for box in boxes.values()], Qt.Orientation.Vertical)

    def _on_toggled(self, dock: PlotDock, visible: bool) -> None:
        """The user opened or closed a panel."""
        self._maximiser.restore()
        dock.setVisible(visible)
        if visible:
            dock.raise_()
        self._resize_timer.start()

    def _on_tab_double_clicked(self, tabs: QTabBar, index: int) -> None:
        docks = {dock.windowTitle(): dock for dock in self._docks.values()}
        self._maximiser.toggle(docks.get(tabs.tabText(index)))

    def _on_maximised(self) -> None:
        if self._maximiser.panel in self._docks.values():
            docked = [dock for dock in self._docks.values() if not (dock.isHidden() or dock.isFloating())]
            self._unmaximised = {dock: dock.geometry() for dock in docked}
            for dock in docked:
                dock.setVisible(dock is self._maximiser.panel)
        elif boxes := self._unmaximised:
            self._unmaximised = {}
            for dock in boxes:
                dock.show()
            front = [dock for dock, box in boxes.items() if box.right() >= 0]
            for dock in front:
                dock.raise_()
            # The sizes can be set only once the docks around this area are back.
            QTimer.singleShot(0, self, partial(self._resize_to, {dock: boxes[dock] for dock in front}))
            if self._postponed is not None:
                self.set_defaults(self._postponed)
