"""Work that waits until the window has appeared."""

from collections import deque
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QInputEvent
from PySide6.QtWidgets import QWidget

_QUIET_MILLISECONDS = 400
_UNSEEN_MILLISECONDS = 2000


class IdleQueue(QObject):
    """Calls ``first`` once a window that is being shown has been painted, or has stayed out of sight for a while.

    The ``chores`` follow one at a time, each when the pointer and the keys are at rest.
    """

    def __init__(self, window: QWidget, first: Callable[[], object], *chores: Callable[[], object]) -> None:
        super().__init__(window)
        self._waiting, self._begun = deque([first, *chores]), False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._next)
        self._timer.start(_UNSEEN_MILLISECONDS)
        self._surface = window.windowHandle()
        self._surface.installEventFilter(self)

    def cancel(self) -> None:
        self._timer.stop()
        self._waiting.clear()
        self._surface.removeEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if self._begun and isinstance(event, QInputEvent):
            self._timer.start(_QUIET_MILLISECONDS)
        elif not self._begun and event.type() == QEvent.Type.Expose and self._surface.isExposed():
            # The painting is done in this event. The extra moment lets it reach the screen.
            self._timer.start(10)
        return False

    def _next(self) -> None:
        work = self._waiting.popleft()
        try:
            work()
        finally:
            self._begun = True
            self._timer.start(_QUIET_MILLISECONDS) if self._waiting else self.cancel()
