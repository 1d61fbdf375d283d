"""Running a sweep in a background thread."""

import threading
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from driftlab.core import error_log
from driftlab.core.errors import InputError, format_exception, without_traceback
from driftlab.core.progress import Cancelled
from driftlab.session.model import Session
from driftlab.sweeps.engine import sweep
from driftlab.sweeps.result import SweepResult


@dataclass(frozen=True)
class SweepStatus:
    result: SweepResult
    """A new object only when something in it has changed. A stopped or failed sweep keeps the cells that it had."""
    phase: Literal["running", "finished", "stopped", "failed"] = "running"
    """A sweep whose cells failed is still finished. It fails if it cannot go on, and ``error`` says why."""
    activity: str = "Preparing"
    seconds_left: float | None = None
    error: InputError | None = None

    @property
    def active(self) -> bool:
        return self.phase == "running"


class SweepJob:
    """Starts at once. The owner reads ``status``, which the job's thread replaces whole. Nothing calls back.

    The arguments are those of ``sweep``. A session with no sweep raises ``InputError``.
    """

    def __init__(
        self, session: Session, workers: int | None = None, folder: Path | None = None, scheduler: str | None = None
    ) -> None:
        self.session = session
        self.status = SweepStatus(SweepResult.pending(session))
        self._stopping = False
        self._first_done: tuple[float, int] | None = None
        self._sweep = partial(sweep, session, workers, folder=folder, scheduler=scheduler)
        self.thread = threading.Thread(target=self._work, name="driftlab-sweep", daemon=True)
        self.thread.start()

    def stop(self) -> None:
        """Returns at once; ``thread`` ends soon after, and the workers with it."""
        self._stopping = True

    def _work(self) -> None:
        try:
            self.status = SweepStatus(self._sweep(watch=self._on_progress), "finished", "")
        except Cancelled:
            self.status = SweepStatus(self.status.result, "stopped", "")
        except Exception as error:
            error_log.report(error)
            shown = without_traceback(error) if isinstance(error, InputError) else InputError(format_exception(error))
            self.status = SweepStatus(self.status.result, "failed", "", error=shown)

    def _on_progress(self, result: SweepResult, activity: str) -> None:
        left = self.status.seconds_left
        if result is not self.status.result and (done := result.done) > result.reused:
            # The pace is taken from the first cell's end, which leaves out starting and compiling.
            start, before = self._first_done = self._first_done or (time.monotonic(), done)
            left = (time.monotonic() - start) / (done - before) * (len(result.cells) - done) if done > before else None
        self.status = replace(self.status, result=result, activity=activity, seconds_left=left)
        if self._stopping:
            raise Cancelled
