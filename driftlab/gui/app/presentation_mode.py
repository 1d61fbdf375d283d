"""The window as the back of a room needs it: the whole screen, with nothing but magnified plots and their controls."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QApplication, QDockWidget, QGraphicsView

from driftlab.gui.common.widgets import MAGNIFICATION, configure

if TYPE_CHECKING:
    from driftlab.gui.app.main_window import MainWindow

# The plots are laid out as if the screen were this high.
_HEIGHT = 620
_LETTERS = "QLabel, QToolButton#outlined {{ font-size: {:.0f}px; }} QLabel#title {{ font-size: {:.0f}px; }}"


class PresentationMode(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self._put_away: list[QDockWidget] = []
        self.action = configure(QAction("Presen&t", window), checkable=True)
        self.action.setShortcut("F11")
        self.action.toggled.connect(self._switch)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # The layout that is remembered on closing is the one for working.
        if event.type() == QEvent.Type.Close:
            self.action.setChecked(False)
        return False

    def _switch(self, on: bool) -> None:
        window = self._window
        factor = max(window.screen().size().height() / _HEIGHT, 1) if on else 1
        window.setProperty(MAGNIFICATION, factor)
        for part in (window.header, window.workspace.area, window.workspace.steering):
            part.setStyleSheet(_LETTERS.format(11 * factor + 2, 15 * factor) if on else "")
        window.header.show_notes(not on)
        if on:
            window.installEventFilter(self)
            self._put_away = [
                dock for dock in (window.workspace.experiment, window.workspace.tables) if not dock.isHidden()
            ]
        else:
            window.removeEventFilter(self)
        for dock in self._put_away:
            dock.setHidden(on)
        window.workspace.sweep_mode.arrange()
        full = Qt.WindowState.WindowFullScreen
        window.setWindowState(window.windowState() | full if on else window.windowState() & ~full)
        # A view whose size stays would not notice.
        for view in window.findChildren(QGraphicsView):
            QApplication.sendEvent(view.viewport(), QResizeEvent(view.viewport().size(), view.viewport().size()))
        window.update()
