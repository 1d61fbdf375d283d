"""Loading plug-ins from the window. It happens in a thread, since a plug-in may import anything."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog

from driftlab import plugins
from driftlab.core.errors import InputError
from driftlab.gui.common.tasks import TaskRunner
from driftlab.gui.common.widgets import as_sentence
from driftlab.session.model import Session
from driftlab.session.revalidate import revalidate

if TYPE_CHECKING:
    from driftlab.gui.app.main_window import MainWindow


class PluginLoader(TaskRunner):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window, "plug-ins", daemon=True)
        self._window = window

    def find_installed(self) -> None:
        def report(faults: Sequence[str]) -> None:
            self._refresh_forms()
            if faults:
                self._window.header.message.show_message(" ".join(map(as_sentence, faults)), "warning")

        self.start(lambda _: plugins.load_installed(), report)

    def choose(self, then: Callable[[], object] | None = None) -> None:
        folder = next(
            (path.parent for path in reversed(plugins.loaded_files())), self._window.file_actions.stem().parent
        )
        if path := QFileDialog.getOpenFileName(self._window, "Load a plug-in", str(folder), "Python files (*.py)")[0]:
            self.load([Path(path)], then)

    def reload(self) -> None:
        if files := plugins.loaded_files():
            self.load(files)
        else:
            self.choose()

    def load(self, paths: Sequence[Path], then: Callable[[], object] | None = None) -> None:
        session, banner = self._window.document.session, self._window.header.message
        loaded: list[str] = []
        faults: list[str] = []

        def work(_: object) -> None:
            for path in paths:
                try:
                    kinds = plugins.load_file(path, lambda: revalidate(session))
                    loaded.append(f"Loaded {', '.join(kind.kind_name() for kind in kinds)} from {path.name}.")
                except InputError as error:
                    faults.append(as_sentence(str(error)))

        def report(_: object) -> None:
            notes = self._adopt() if loaded else []
            banner.show_message(
                " ".join([*faults, *loaded, *notes]), "error" if faults else "warning" if notes else "info"
            )
            if self._window.crash_recovery.isVisible():
                # Unsaved work may have been waiting for these kinds.
                self._window.crash_recovery.look_for_orphans()
            if faults:
                banner.set_action("Try again", lambda: self.load(paths, then))
            elif then:
                then()

        banner.show_message(f"Loading {', '.join(path.name for path in paths)}…")
        self.start(work, report)

    def _refresh_forms(self) -> None:
        if self._window.has_workspace:
            self._window.workspace.experiment.refresh()

    def _adopt(self) -> list[str]:
        """Put the new classes behind the open session and its history, and say what that cost."""
        document = self._window.document
        try:
            session, dropped = revalidate(document.session)
        except InputError as error:
            # It was edited while the file was loading.
            return [as_sentence(str(error))]
        document.undo_stack, document.redo_stack = _refitted(document.undo_stack), _refitted(document.redo_stack)
        if session == document.session:
            self._refresh_forms()
        else:
            has_run = self._window.runner.status.phase != "idle"
            document.renew(session, modified=document.modified or bool(dropped))
            if has_run:
                self._window.runner.restart()
        return [f"These no longer fit, and were dropped or reset: {', '.join(dropped)}."] if dropped else []


def _refitted(history: list[Session]) -> list[Session]:
    kept = []
    for session in history:
        with contextlib.suppress(InputError):
            kept.append(revalidate(session)[0])
    return kept
