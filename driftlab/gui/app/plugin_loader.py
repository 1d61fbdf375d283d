"""Loading plug-ins from the window. It runs in the background, since a plug-in may import anything."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from driftlab import plugins
from driftlab.core.errors import InputError, error_message
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.tasks import TaskRunner
from driftlab.gui.common.widgets import as_sentence
from driftlab.gui.documents.file_actions import FileActions
from driftlab.gui.models.document import Document
from driftlab.gui.models.runner import Runner
from driftlab.session.model import Session
from driftlab.session.revalidate import revalidate


class PluginLoader(QObject):
    finished = Signal()
    """Loading has ended, so there may be new kinds."""

    def __init__(self, window: QWidget, document: Document, runner: Runner, files: FileActions, banner: Banner) -> None:
        super().__init__(window)
        self._window, self._document, self._runner, self._files, self._banner = window, document, runner, files, banner
        self.tasks = TaskRunner(self, "plug-ins", daemon=True)

    def load_installed(self) -> None:
        def on_loaded(errors: Sequence[str]) -> None:
            self.finished.emit()
            if errors:
                self._banner.show_message(" ".join(map(as_sentence, errors)), "warning")

        self.tasks.start(lambda _: plugins.load_installed(), on_loaded, lambda error: on_loaded([error_message(error)]))

    def choose(self, then: Callable[[], object] | None = None) -> None:
        folder = next((path.parent for path in reversed(plugins.loaded_files())), self._files.default_stem().parent)
        if path := QFileDialog.getOpenFileName(self._window, "Load a plug-in", str(folder), "Python files (*.py)")[0]:
            self.load([Path(path)], then)

    def reload(self) -> None:
        if files := plugins.loaded_files():
            self.load(files)
        else:
            self.choose()

    def load(self, paths: Sequence[Path], then: Callable[[], object] | None = None) -> None:
        session, banner = self._document.session, self._banner
        loaded: list[str] = []
        errors: list[str] = []

        def work(_: object) -> None:
            for path in paths:
                try:
                    kinds = plugins.load_file(path, lambda: revalidate(session))
                    loaded.append(f"Loaded {', '.join(kind.kind_name() for kind in kinds)} from {path.name}.")
                except InputError as error:
                    errors.append(as_sentence(str(error)))

        def on_finished(bug: Exception | None) -> None:
            if bug:
                errors.append(as_sentence(error_message(bug)))
            notes = self._revalidate_document() if loaded else []
            level = "error" if errors else "warning" if notes else "info"
            banner.show_message(" ".join([*errors, *loaded, *notes]), level)
            self.finished.emit()
            if errors:
                banner.set_action("Try again", lambda: self.load(paths, then))
            elif then:
                then()

        banner.show_message(f"Loading {', '.join(path.name for path in paths)}…")
        self.tasks.start(work, on_finished, on_finished)

    def _revalidate_document(self) -> list[str]:
        """Rebuild the session and its history from the new classes. Returns messages about any settings lost."""
        document = self._document
        try:
            session, dropped = revalidate(document.session)
        except InputError as error:
            # It was edited while the file was loading.
            return [as_sentence(str(error))]
        document.undo_stack, document.redo_stack = _revalidated(document.undo_stack), _revalidated(document.redo_stack)
        if session != document.session:
            has_run = self._runner.status.phase != "idle"
            document.replace_classes(session, modified=document.modified or bool(dropped))
            if has_run:
                self._runner.restart()
        return [f"These no longer fit, and were dropped or reset: {', '.join(dropped)}."] if dropped else []


def _revalidated(history: list[Session]) -> list[Session]:
    valid = []
    for session in history:
        with contextlib.suppress(InputError):
            valid.append(revalidate(session)[0])
    return valid
