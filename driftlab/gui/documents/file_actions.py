"""New, open, save and recent files."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QSettings, QTimer, Signal
from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from driftlab.core.component import UnknownKind
from driftlab.core.errors import InputError, error_message
from driftlab.core.file_sets import common_pattern, parent_folder
from driftlab.core.progress import ProgressCallback
from driftlab.gui.common import dialogs
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.dialogs import Answer
from driftlab.gui.common.fields import finish_editing
from driftlab.gui.common.tasks import TaskRunner
from driftlab.gui.documents.results_saver import ResultsSaver
from driftlab.gui.models.document import Document
from driftlab.gui.models.runner import Runner
from driftlab.results.store import results_path, session_path_for
from driftlab.session import examples, storage
from driftlab.session.inputs import input_files
from driftlab.session.model import Session
from driftlab.session.task_lookup import without_reading
from driftlab.streams.file import File

_MAX_RECENT = 10
_DIALOG_POLL_MILLISECONDS = 100


def _load_after_data(path: Path, provisional: Session, report: ProgressCallback) -> Session:
    """The data is read with ``report``, so that this can be cancelled. The run reports any fault in it."""
    with suppress(InputError):
        if isinstance(provisional.stream, File):
            provisional.stream.table(report)
    return storage.load(path)


def _is_dialog_open() -> bool:
    return bool(QApplication.activeModalWidget() or QApplication.activePopupWidget())


class FileActions(QObject):
    """A file is read before the open document is closed, so a file that cannot be read loses no work."""

    about_to_open = Signal()
    preview_requested = Signal(object, object)
    """A data file's stream should be previewed. The second argument is the callback of ``open_preview``."""
    plugin_requested = Signal(object)
    """The user wants to load a plug-in. The argument is to be called once it is loaded."""

    def __init__(
        self, window: QWidget, document: Document, runner: Runner, banner: Banner, settings: QSettings
    ) -> None:
        super().__init__(window)
        self._window, self._document, self._runner = window, document, runner
        self._banner, self._settings = banner, settings
        self._warned_about_settings = False
        self.results_saver = ResultsSaver(document, runner, banner, settings)
        self._loader = TaskRunner(self, "open", daemon=True)
        self._open_next: Callable[[], object] = lambda: None
        self._dialog_may_be_closing = False
        self._open_timer = QTimer(self, singleShot=True)
        self._open_timer.timeout.connect(self._on_open_timer)
        document.replaced.connect(self._abandon_opening)

    def new(self, study: str | None = None) -> None:
        if self.may_discard():
            self._document.start(examples.for_study(study) if study else examples.blank())

    def open_example(self, name: str) -> None:
        self.open(examples.examples()[name], example=True)

    def choose_and_open(self, filters: str = dialogs.OPENABLE_FILES) -> None:
        if path := QFileDialog.getOpenFileName(self._window, "Open", str(self.default_stem().parent), filters)[0]:
            self.open(Path(path))

    def choose_and_open_folder(self) -> None:
        start = str(self.default_stem().parent)
        if path := QFileDialog.getExistingDirectory(self._window, "Open a folder of data files", start):
            self.open(Path(path))

    def open_dropped(self, paths: list[Path]) -> None:
        """Several data files are one stream, if a pattern can name just those."""
        if path := paths[0] if len(paths) == 1 else common_pattern(paths):
            self.open(path)
        else:
            advice = "To join data files as one stream, put them in a folder of their own and drop that."
            self._banner.show_message(f"Drop one file at a time. {advice}", "warning")

    def open(self, path: Path, example: bool = False) -> bool:
        """Open and run a session or an exported PNG, or preview a data file. Only a session is ever saved back to."""
        path = session_path_for(path.absolute())
        self.about_to_open.emit()
        self._abandon_opening()
        try:
            kind = storage.kind_of(path)
            with without_reading() as assumption:
                session = examples.for_data(path) if kind == "data" else storage.load(path)
        except InputError as error:
            self._show_open_error(error)
            if isinstance(error, UnknownKind):
                retry = partial(self.call_after_dialogs, self.open, path)
                self._banner.set_action("Load plug-in…", lambda: self.plugin_requested.emit(retry))
            return False
        if kind == "data" and isinstance(session.stream, File):
            self._preview(path, session.stream)
            return True
        start = partial(self._start, path, kind == "session", example)
        if not assumption.was_needed:
            return start(session)
        # The session leaves out defaults that depend on the task, which only reading its data can tell.
        self._banner.show_message(f"Reading {session.stream.caption}…")
        on_loaded = partial(self.call_after_dialogs, start)
        self._loader.start(partial(_load_after_data, path, session), on_loaded, self._show_open_error)
        return True

    def call_after_dialogs(self, open: Callable[..., object], *arguments: object) -> None:
        """Open something once no modal dialog or menu is left, whose answer would apply to another document."""
        self._open_next, self._dialog_may_be_closing = partial(open, *arguments), _is_dialog_open()
        self._open_timer.start(0)

    def _on_open_timer(self) -> None:
        if _is_dialog_open():
            self._dialog_may_be_closing = True
            self._open_timer.start(_DIALOG_POLL_MILLISECONDS)
        elif self._dialog_may_be_closing:
            # A dialog hides at once, but its caller gets the answer only after this pass of the event loop.
            self._dialog_may_be_closing = False
            self._open_timer.start(0)
        else:
            self._open_next()

    def _abandon_opening(self) -> None:
        self._loader.abandon()
        self._open_timer.stop()

    def _show_open_error(self, error: Exception) -> None:
        self._banner.show_message(f"Could not open the file. {error_message(error)}", "error")

    def _start(self, path: Path, is_savable: bool, example: bool, session: Session) -> bool:
        if not self.may_discard():
            return False
        self._document.start(session, path if is_savable and not example else None, example)
        self._document.source = None if self._document.path else path
        if not example:
            self._add_recent(path)
        self.results_saver.load_or_run()
        return True

    def save(self) -> bool:
        return self._write(self._document.path) if self._document.path else self.save_as()

    def save_as(self) -> bool:
        finish_editing()
        inputs = {path: what for path, what in self.inputs().items() if path != self._document.path}
        try:
            path = dialogs.ask_save_path(self._window, "Save the session", self.default_stem(), storage.SUFFIX, inputs)
        except InputError as error:
            return self._show_save_error(error)
        return path is not None and self._write(path)

    def inputs(self) -> dict[Path, str]:
        """Every file that the document and the runs shown were read from, each with a description."""
        document, shown = self._document, filter(None, (self._runner.result, *self._runner.pinned_runs))
        files = dict.fromkeys(map(results_path, document.paths), "the session's saved results")
        files |= dict.fromkeys(filter(None, (*document.paths, document.source)), "the session that is open")
        return files | input_files(document.session, *document.parent_sweeps, *(result.session for result in shown))

    def may_discard(self) -> bool:
        """Ask about unsaved changes to the open session and its parent sweeps. Returns whether to go on."""
        while self._document.unsaved_sweep:
            if not self.may_close_current():
                return False
            self._document.return_to_sweep()
        return self.may_close_current()

    def may_close_current(self) -> bool:
        """Ask about unsaved changes. Also wait for results being saved, so that a failure is seen in time."""
        finish_editing()
        if self._document.modified:
            question = f"Save the changes to “{self._document.name}”?"
            answer = dialogs.ask(self._window, question, Answer.Save | Answer.Discard | Answer.Cancel)
            if not (self.save() if answer == Answer.Save else answer == Answer.Discard):
                return False
        return self.results_saver.wait_until_saved()

    def recent(self) -> list[Path]:
        stored = self._settings.value("recent", [])
        return [Path(str(path)) for path in (stored if isinstance(stored, list) else [stored]) if path]

    def default_stem(self) -> Path:
        """The path to suggest for saving, without its extension."""
        if self._document.path:
            return self._document.path.with_suffix("")
        name = "-".join(re.findall(r"\w+", self._document.name.lower()))[:60] or "untitled"
        return next((parent_folder(path) for path in self.recent()), Path.cwd()) / name

    def _preview(self, path: Path, stream: File) -> None:
        def start(corrected: File, defaults: dict[str, Any] | None) -> None:
            if not self.may_discard():
                self._preview(path, corrected)
                return
            # Corrections are an edit, so that closing the window asks about them.
            self._document.start(examples.for_data(path, defaults))
            self._document.assign(("stream",), corrected.model_dump(mode="json"))
            self._add_recent(corrected.path or Path())
            self._runner.restart()

        self.preview_requested.emit(stream, partial(self.call_after_dialogs, start))

    def _write(self, path: Path) -> bool:
        finish_editing()
        try:
            self._document.save(path)
        except InputError as error:
            return self._show_save_error(error)
        self._banner.hide()
        self._add_recent(path)
        self.results_saver.save()
        return True

    def _show_save_error(self, error: InputError) -> bool:
        self._banner.show_message(f"The session was not saved: {error}.", "error")
        return False

    def _add_recent(self, path: Path) -> None:
        # Another instance may have added to the list.
        self._settings.sync()
        paths = dict.fromkeys([path, *self.recent()])
        self._settings.setValue("recent", [str(path) for path in paths][:_MAX_RECENT])
        self._settings.sync()
        if self._settings.status() == QSettings.Status.AccessError and not self._warned_about_settings:
            self._warned_about_settings = True
            consequence = "Recent files and settings will be forgotten"
            self._banner.show_message(f"{consequence}: {self._settings.fileName()} cannot be written.", "warning")
