"""Work in a thread of its own, which says how far it is and can be cancelled."""

import threading
import time
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from driftlab import logbook
from driftlab.errors import InputError
from driftlab.faults import named
from driftlab.streams.base import Report

_Result = TypeVar("_Result")
_PATIENCE_SECONDS = 30


class _Cancelled(Exception):
    pass


class Job(Generic[_Result]):
    """Starts at once. The owner reads ``progress``, and the rest once the thread has ended. Nothing calls back."""

    def __init__(self, name: str, work: Callable[[Report], _Result], activity: str) -> None:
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

    def _do(self, work: Callable[[Report], _Result]) -> None:
        try:
            self.result = work(self._report)
        except _Cancelled:
            self.interrupted = True
        except Exception as error:
            logbook.report(error)
            self.problem = error.reason if isinstance(error, InputError) else named(error)

    def _report(self, activity: str, share: float | None) -> None:
        if self._cancelled:
            raise _Cancelled
        self.progress = activity, share


def wait_for(threads: Iterable[threading.Thread]) -> None:
    """As the window closes. One that hangs is left behind."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
