"""A dock whose title bar also holds its controls."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QCloseEvent, QMoveEvent
from PySide6.QtWidgets import QDockWidget, QFrame, QTabBar, QWidget

from driftlab.gui.common.focus import is_behind_tab
from driftlab.gui.common.widgets import ElidedLabel, button, column, configure, row


def set_up_dock_tabs(tabs: QTabBar, name: str) -> None:
    """They cannot be reordered, since Qt crashes if a tab's dock is hidden between a press on it and the drag."""
    configure(tabs, accessibleName=name, expanding=False, movable=False)


class Dock(QDockWidget):
    closed = Signal()

    def __init__(self, name: str, content: QWidget, *controls: QWidget, heading: QWidget | None = None) -> None:
        super().__init__(name.capitalize())
        configure(self, objectName=name)
        bar = configure(QFrame(), objectName="surface")
        self.heading = ElidedLabel(name.capitalize())
        self.heading.setParent(bar)
        self.heading.setHidden(heading is not None)
        leading = (heading, None) if heading else (self.heading,)
        close = button("close", f"Hide {name}", self.close)
        self._bar = row(*leading, *controls, close, spacing=1, margins=(0 if heading else 10, 2, 3, 0))
        self._rows = column(self._bar, spacing=0)
        bar.setLayout(self._rows)
        self.setTitleBarWidget(bar)
        self.setWidget(content)

    def add_control(self, control: QWidget, stretch: int = 0) -> None:
        """Insert a control right after the heading."""
        self._bar.insertWidget(1, control, stretch)

    def add_button(self, control: QWidget) -> None:
        """Insert a control right before the button that closes the dock."""
        self._bar.insertWidget(self._bar.count() - 1, control)

    def closeEvent(self, event: QCloseEvent) -> None:
        super().closeEvent(event)
        self.closed.emit()

    def moveEvent(self, event: QMoveEvent) -> None:
        super().moveEvent(event)
        if is_behind_tab(self):
            # Its tab bar may not exist yet.
            QTimer.singleShot(0, self, self._release_focus)

    def _release_focus(self) -> None:
        """Qt would leave the focus in a dock that has gone behind another tab."""
        focus, parent = self.window().focusWidget(), self.parentWidget()
        if focus and parent and is_behind_tab(self) and self.isAncestorOf(focus):
            bars = (child for child in parent.children() if isinstance(child, QTabBar))
            own = (bar for bar in bars if self.windowTitle() in map(bar.tabText, range(bar.count())))
            next(own, parent).setFocus()
