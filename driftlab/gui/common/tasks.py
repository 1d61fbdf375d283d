"""Work in a thread of its own, which says how far it is and can be cancelled."""

import threading
import time
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, QTimer

from driftlab.core import error_log
from driftlab.core.errors import InputError, format_exception
from driftlab.core.progress import ProgressCallback

_Result = TypeVar("_Result")
_PATIENCE_SECONDS = 30


class _Cancelled(Exception):
    pass


class Job(Generic[_Result]):
    """Starts at once. The owner reads ``progress``, and the rest once the thread has ended. Nothing calls back."""

    def __init__(self, name: str, work: Callable[[ProgressCallback], _Result], activity: str) -> None:
        self.progress: tuple[str, float | None] = activity, None
        self.result: _Result | None = None
        self.problem = ""
        """Why the work failed."""
        self.interrupted = False
        """Whether it was cancelled before it could end."""
        self._cancelled = False
        self.thread = threading.Thread(target=self._do, args=(work,), name=f"driftlab-{name}")
        self.thread.start()

    @property
    def caption(self) -> str:
        activity, share = self.progress
        return f"{activity}… {share:.0%}" if share else f"{activity}…"

    def cancel(self) -> None:
        """The work ends at its next report."""
        self._cancelled = True

    def _do(self, work: Callable[[ProgressCallback], _Result]) -> None:
        try:
            self.result = work(self._report)
        except _Cancelled:
            self.interrupted = True
        except Exception as error:
            error_log.report(error)
            self.problem = error.reason if isinstance(error, InputError) else format_exception(error)

    def _report(self, activity: str, share: float | None) -> None:
        if self._cancelled:
            raise _Cancelled
        self.progress = activity, share


def wait_for(threads: Iterable[threading.Thread]) -> None:
    """As the window closes. One that hangs is left behind."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))


# MERGED: Short work that the window must not wait for.


class TaskRunner(QObject):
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
