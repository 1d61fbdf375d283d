"""New, open, save and recent files."""

import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QWidget

from driftlab.core.component import UnknownKind
from driftlab.core.errors import InputError
from driftlab.gui.common import dialogs
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.dialogs import Answer
from driftlab.gui.common.fields import finish_editing
from driftlab.gui.documents.results_saver import ResultsSaver
from driftlab.gui.importing.open_preview import close_previews, preview
from driftlab.gui.models.document import Document
from driftlab.gui.models.runner import Runner
from driftlab.results.store import results_path, session_path_for
from driftlab.session import examples, storage
from driftlab.session.inputs import input_files
from driftlab.session.model import Session
from driftlab.streams.file import File

_MOST_RECENT = 10


class FileActions:
    """A file is read before anything is given up for it, so one that cannot be read costs nothing."""

    def __init__(
        self, window: QWidget, document: Document, runner: Runner, banner: Banner, settings: QSettings
    ) -> None:
        self._window, self._document, self._runner = window, document, runner
        self._banner, self._settings = banner, settings
        self._told_of_settings = False
        self.results_saver = ResultsSaver(document, runner, banner, settings)
        self.find_plugin: Callable[[Callable[[], object]], None] | None = None
        """Asks for a plug-in, and calls back once it is loaded."""

    def new(self, study: str | None = None) -> None:
        if self.may_discard():
            self._document.start(examples.for_study(study) if study else examples.blank())

    def open_example(self, name: str) -> None:
        self.open(examples.examples()[name], example=True)

    def choose_and_open(self) -> None:
        if path := dialogs.ask_open_path(self._window, self.stem().parent):
            self.open(path)

    def choose_data(self) -> None:
        if path := dialogs.ask_open_path(self._window, self.stem().parent, dialogs.DATA_FILES):
            self.open(path)

    def open(self, path: Path, example: bool = False) -> bool:
        """Open and run a session or an exported PNG, or preview a data file. Only a session is ever saved back to."""
        path = session_path_for(path.absolute())
        close_previews(self._window)
        try:
            kind = storage.kind_of(path)
            session = examples.for_data(path) if kind == "data" else storage.load(path)
        except InputError as error:
            self._banner.show_message(f"Could not open the file. {error}", "error")
            if isinstance(error, UnknownKind) and (find := self.find_plugin):
                self._banner.set_action("Load plug-in…", lambda: find(lambda: self.open(path)))
            return False
        if kind == "data" and isinstance(session.stream, File):
            self._preview(session, session.stream)
            return True
        if not self.may_discard():
            return False
        self._document.start(session, path if kind == "session" and not example else None, example)
        self._document.source = None if self._document.path else path
        if not example:
            self._remember(path)
        self.results_saver.show_or_run()
        return True

    def save(self) -> bool:
        return self._write(self._document.path) if self._document.path else self.save_as()

    def save_as(self) -> bool:
        finish_editing()
        inputs = {path: what for path, what in self.inputs().items() if path != self._document.path}
        try:
            path = dialogs.ask_save_path(self._window, "Save the session", self.stem(), storage.SUFFIX, inputs)
        except InputError as error:
            return self._refuse(error)
        return path is not None and self._write(path)

    def inputs(self) -> dict[Path, str]:
        """All that the open experiment and the runs on show were read from."""
        document, shown = self._document, filter(None, (self._runner.result, *self._runner.ghosts))
        files = dict.fromkeys(map(results_path, document.paths), "the session's kept results")
        files |= dict.fromkeys(filter(None, (*document.paths, document.source)), "the session that is open")
        return files | input_files(document.session, *document.behind, *(result.session for result in shown))

    def may_discard(self) -> bool:
        while self._document.unsaved_behind:
            if not self.may_leave():
                return False
            self._document.leave()
        return self.may_leave()

    def may_leave(self) -> bool:
        """Results that are being written are waited for, so that a failure is seen while they can still be saved."""
        finish_editing()
        if not self._document.modified:
            return self.results_saver.settle()
        question = f"Save the changes to “{self._document.name}”?"
        answer = dialogs.ask(self._window, question, Answer.Save | Answer.Discard | Answer.Cancel)
        return (self.save() if answer == Answer.Save else answer == Answer.Discard) and self.results_saver.settle()

    def recent(self) -> list[Path]:
        stored = self._settings.value("recent", [])
        return [Path(str(path)) for path in (stored if isinstance(stored, list) else [stored]) if path]

    def stem(self) -> Path:
        """Where to suggest saving, less the extension."""
        if self._document.path:
            return self._document.path.with_suffix("")
        name = "-".join(re.findall(r"\w+", self._document.name.lower()))[:60] or "untitled"
        return next((path.parent for path in self.recent()), Path.cwd()) / name

    def _preview(self, plain: Session, stream: File) -> None:
        def start(corrected: File) -> None:
            if not self.may_discard():
                self._preview(plain, corrected)
                return
            # Corrections are an edit, so that closing the window asks about them.
            self._document.start(plain)
            self._document.assign(("stream",), corrected.model_dump(mode="json"))
            self._remember(corrected.path or Path())
            self._runner.restart()

        preview(self._window, stream, "Open", start)

    def _write(self, path: Path) -> bool:
        finish_editing()
        try:
            self._document.save(path)
        except InputError as error:
            return self._refuse(error)
        self._banner.hide()
        self._remember(path)
        self.results_saver.keep()
        return True

    def _refuse(self, error: InputError) -> bool:
        self._banner.show_message(f"The session was not saved: {error}.", "error")
        return False

    def _remember(self, path: Path) -> None:
        # Another instance may have added to the list.
        self._settings.sync()
        paths = dict.fromkeys([path, *self.recent()])
        self._settings.setValue("recent", [str(path) for path in paths][:_MOST_RECENT])
        self._settings.sync()
        if self._settings.status() == QSettings.Status.AccessError and not self._told_of_settings:
            self._told_of_settings = True
            loss = "Recent files and settings will be forgotten"
            self._banner.show_message(f"{loss}: {self._settings.fileName()} cannot be written.", "warning")
