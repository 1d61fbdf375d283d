"""Short work that the window must not wait for."""

import threading
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer


class Errands(QObject):
    """Each errand has a thread. Their reports are called in the window's, in the order in which they started."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs: list[tuple[threading.Thread, Callable[[], None]]] = []
        self._timer = QTimer(self, interval=20)
        self._timer.timeout.connect(self._poll)

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def start(self, work: Callable[[], object], report: Callable[[], None]) -> None:
        # A daemon, so that one that hangs does not keep the program from ending.
        thread = threading.Thread(target=work, name="driftlab-errand", daemon=True)
        thread.start()
        self._jobs.append((thread, report))
        self._timer.start()

    def _poll(self) -> None:
        while self._jobs and not self._jobs[0][0].is_alive():
            self._jobs.pop(0)[1]()
        if not self._jobs:
            self._timer.stop()
