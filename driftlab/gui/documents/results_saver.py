"""Saving a finished run beside its session file, and loading it again, in the background."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSettings
from PySide6.QtGui import QAction

from driftlab.core.errors import error_message
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.tasks import TaskRunner
from driftlab.gui.models.document import Document
from driftlab.gui.models.runner import Runner
from driftlab.results import store
from driftlab.results.store import SavedResults
from driftlab.session.edits import same_results
from driftlab.session.model import Session

_SETTING = "keep-results"


class ResultsSaver(QObject):
    def __init__(self, document: Document, runner: Runner, banner: Banner, settings: QSettings) -> None:
        super().__init__(document)
        self._document, self._runner, self._banner = document, runner, banner
        self.enabled_action = QAction("&Keep results when saving", self, checkable=True)
        self.enabled_action.setChecked(str(settings.value(_SETTING)) == "true")
        self.enabled_action.toggled.connect(lambda on: settings.setValue(_SETTING, "true" if on else "false"))
        self._save_when_finished: Session | None = None
        """A session that was saved while it was still running."""
        self._loading, self._saving = TaskRunner(self, "load-results"), TaskRunner(self, "save-results")
        self._save_failed = False
        document.replaced.connect(self._on_document_replaced)
        runner.about_to_start.connect(self._loading.abandon)
        runner.status_changed.connect(self._on_status_changed)

    @property
    def busy(self) -> bool:
        return self._loading.busy or self._saving.busy

    def load_or_run(self) -> None:
        """Load the saved results of the session that was just opened, or else run it."""
        session, path = self._document.session, self._document.path
        if path and not session.sweep and store.has_results(path):
            self._loading.start(lambda _: store.load_results(session, path), self._on_loaded, self._on_load_error)
        else:
            self._runner.restart()

    def save(self) -> None:
        """Save the results of the session that was just saved, if the user has switched that on."""
        session, path, result = self._document.session, self._document.path, self._runner.latest
        self._save_when_finished = None
        if not self.enabled_action.isChecked() or path is None or self._loading.busy:
            return
        if session.sweep:
            self._banner.show_message("Saved. A sweep keeps its cells in the folder under Sweep › Where sweeps run.")
        elif result and result.examples == result.length and not self._runner.stale:
            save = partial(store.save_results, result.with_session(session), path)
            self._saving.start(lambda _: save(), lambda _: self._on_saved(path), partial(self._on_save_error, path))
        elif self._runner.status.active:
            self._save_when_finished = session
            self._banner.show_message("Saved. The results will be saved if the run finishes.")
        else:
            self._banner.show_message("Saved without results, since this experiment has no finished run.", "warning")

    def wait_until_saved(self) -> bool:
        """Block until the results being saved are written. Returns whether that succeeded."""
        self._save_failed = False
        self._saving.wait()
        return not self._save_failed

    def shut_down(self) -> None:
        self._loading.shut_down()
        self._saving.shut_down()

    def _on_document_replaced(self) -> None:
        self._save_when_finished = None
        self._loading.abandon()

    def _on_status_changed(self) -> None:
        waiting, result = self._save_when_finished, self._runner.latest
        if waiting and result and result.examples == result.length and same_results(waiting, self._document.session):
            self.save()

    def _on_saved(self, path: Path) -> None:
        if path == self._document.path:
            self._banner.show_message(f"Saved, with the results in {store.results_path(path).name}.", transient=True)

    def _on_save_error(self, path: Path, error: Exception) -> None:
        self._save_failed = True
        text = f"{path.name} was saved, but its results were not: {error_message(error)}."
        self._banner.show_message(text, "error")

    def _on_loaded(self, saved: SavedResults) -> None:
        always_stale = saved.changed_files or saved.result.outdated()
        self._runner.restore(saved.result, saved.staleness if always_stale else "")

    def _on_load_error(self, error: Exception) -> None:
        text = f"The saved results cannot be shown, so the session is run again. {error_message(error)}."
        self._banner.show_message(text, "warning")
        self._runner.restart()
