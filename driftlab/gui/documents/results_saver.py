"""Keeping a finished run beside its session, and showing it again. Both happen in a worker thread."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QSettings, QTimer
from PySide6.QtGui import QAction

from driftlab.core import error_log
from driftlab.core.errors import error_message
from driftlab.gui.common.banner import Banner
from driftlab.gui.models.document import Document
from driftlab.gui.models.runner import Runner
from driftlab.results import store
from driftlab.results.store import Kept
from driftlab.session.edits import same_results
from driftlab.session.model import Session

_SETTING = "keep-results"


class ResultsSaver(QObject):
    def __init__(self, document: Document, runner: Runner, banner: Banner, settings: QSettings) -> None:
        super().__init__(document)
        self._document, self._runner, self._banner = document, runner, banner
        self.option = QAction("&Keep results when saving", self, checkable=True)
        self.option.setChecked(str(settings.value(_SETTING)) == "true")
        self.option.toggled.connect(lambda on: settings.setValue(_SETTING, "true" if on else "false"))
        self._awaited: Session | None = None
        """A session that was saved while it ran."""
        self._reading: Future[Kept] | None = None
        self._worker = ThreadPoolExecutor(1, "driftlab-results")
        self._jobs: deque[tuple[Future[Any], Callable[[Future[Any]], bool]]] = deque()
        self._timer = QTimer(self, interval=15)
        self._timer.timeout.connect(self._collect)
        document.replaced.connect(self._forget)
        runner.began.connect(self._note_run)
        runner.status_changed.connect(self._keep_awaited)

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def show_or_run(self) -> None:
        """For a session that has just been opened."""
        path = self._document.path
        if path and not self._document.session.sweep and store.has_results(path):
            self._reading = self._begin(partial(store.load_results, self._document.session, path), self._show)
        else:
            self._runner.restart()

    def keep(self) -> None:
        """For a session that has just been saved."""
        session, path, result = self._document.session, self._document.path, self._runner.latest
        self._awaited = None
        if not self.option.isChecked() or path is None or self._reading:
            return
        if session.sweep:
            self._banner.say("Saved. A sweep keeps its cells in the folder under Sweep › Where sweeps run.")
        elif result and result.examples == result.length and not self._runner.stale:
            self._begin(partial(store.save_results, result.shown_as(session), path), partial(self._report, path))
        elif self._runner.status.active:
            self._awaited = session
            self._banner.say("Saved. The results will be kept if the run gets to its end.")
        else:
            self._banner.say("Saved without results, since there is no finished run of this experiment.", "caution")

    def settle(self) -> bool:
        """Wait for what is being written, and say whether it all was."""
        return self._collect(wait=True)

    def shut_down(self) -> None:
        self._timer.stop()
        self._worker.shutdown()

    def _forget(self) -> None:
        self._awaited = self._reading = None

    def _note_run(self) -> None:
        self._reading = None

    def _keep_awaited(self) -> None:
        awaited, result = self._awaited, self._runner.latest
        if awaited and result and result.examples == result.length and same_results(awaited, self._document.session):
            self.keep()

    def _begin(self, work: Callable[[], Any], done: Callable[[Future[Any]], bool]) -> Future[Any]:
        self._jobs.append((self._worker.submit(work), done))
        self._timer.start()
        return self._jobs[-1][0]

    def _collect(self, wait: bool = False) -> bool:
        fine = True
        while self._jobs and (wait or self._jobs[0][0].done()):
            job, done = self._jobs.popleft()
            if error := job.exception():
                error_log.report(error)
            fine &= done(job)
        if not self._jobs:
            self._timer.stop()
        return fine

    def _report(self, path: Path, job: Future[None]) -> bool:
        if error := job.exception():
            self._banner.say(f"{path.name} was saved, but its results were not kept: {error_message(error)}.", "bad")
        elif path == self._document.path:
            self._banner.say(f"Saved, with the results in {store.beside(path).name}.", briefly=True)
        return error is None

    def _show(self, job: Future[Kept]) -> bool:
        if job is not self._reading:
            return True
        self._reading = None
        if error := job.exception():
            self._banner.say(
                f"The kept results cannot be shown, so the session is run again. {error_message(error)}.", "caution"
            )
            self._runner.restart()
        else:
            found = job.result()
            is_lasting = found.changed_files or found.result.outdated()
            self._runner.restore(found.result, found.staleness if is_lasting else "")
        return True
