"""Comparing two periods in a worker thread."""

import threading

from driftlab import logbook
from driftlab.diagnosis.findings import Findings
from driftlab.diagnosis.sample import Periods
from driftlab.diagnosis.verdict import diagnose
from driftlab.errors import InputError
from driftlab.session.model import Session


class _Cancelled(Exception):
    pass


class Job:
    """The owner reads ``progress``, and once the thread has ended ``findings`` or ``problem``. Nothing calls back."""

    def __init__(self, session: Session, periods: Periods, by_alarm: bool) -> None:
        self.findings: Findings | None = None
        self.progress, self.problem = "Starting…", ""
        self.cancelled = threading.Event()
        self.thread = threading.Thread(target=self._work, args=(session, periods, by_alarm), name="driftlab-diagnosis")
        self.thread.start()

    def _work(self, session: Session, periods: Periods, by_alarm: bool) -> None:
        try:
            self.findings = diagnose(session, periods, self._report, by_alarm)
        except _Cancelled:
            pass
        except Exception as error:
            logbook.report(error)
            self.problem = error.reason if isinstance(error, InputError) else f"{type(error).__name__}: {error}"

    def _report(self, activity: str, share: float | None) -> None:
        if self.cancelled.is_set():
            raise _Cancelled
        self.progress = f"{activity}…" + (f" {share:.0%}" if share else "")
