"""Autosave, and restoring unsaved work after a crash.

Each window autosaves to a draft file and keeps it locked. A draft that is not locked is an orphan: its window is gone.
"""

import contextlib
import secrets
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QLockFile, QTimer
from PySide6.QtWidgets import QPushButton

from driftlab.core.errors import InputError
from driftlab.gui.common import dialogs
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.dialogs import Answer
from driftlab.gui.models.document import Document
from driftlab.session import storage
from driftlab.session.autosave import Draft, read_draft, write_draft

_DELAY_MILLISECONDS = 500


class _DraftLock:
    def __init__(self, file: Path) -> None:
        self.file, self._lock = file, QLockFile(str(file.with_suffix(".lock")))
        # However old a lock is, it is valid until its process has ended.
        self._lock.setStaleLockTime(0)

    def acquire(self) -> bool:
        return self._lock.isLocked() or self._lock.tryLock(0)

    def release(self, delete: bool) -> None:
        if delete:
            with contextlib.suppress(OSError):
                self.file.unlink()
        self._lock.unlock()


class CrashRecovery(Banner):
    """Writes this window's draft, and offers to restore each orphan in turn. Dismissing the banner keeps them."""

    def __init__(self, document: Document, may_discard: Callable[[], bool], messages: Banner, folder: Path) -> None:
        super().__init__(discard := QPushButton("Discard…"))
        self._document, self._may_discard, self._messages, self._folder = document, may_discard, messages, folder
        self._own_draft = _DraftLock(folder / f"{secrets.token_hex(8)}.json")
        self._orphans: list[_DraftLock] = []
        self._failing = False
        self._write_timer = QTimer(self, singleShot=True, interval=_DELAY_MILLISECONDS)
        self._write_timer.timeout.connect(self._write)
        discard.clicked.connect(self._discard)
        document.changed.connect(self._on_document_changed)

    def find_orphans(self) -> None:
        with contextlib.suppress(OSError):
            files = (file for file in self._folder.glob("*.json") if file != self._own_draft.file and file.is_file())
            locks = map(_DraftLock, files)
            self._orphans += sorted(filter(_DraftLock.acquire, locks), key=lambda lock: -_modified_time(lock.file))
        self._show_next_orphan()

    def write_now(self) -> None:
        """Autosave without the usual delay, as when a crash may be near."""
        if self._document.modified or self._document.unsaved_sweep:
            self._write()

    def shut_down(self) -> None:
        self._write_timer.stop()
        self._own_draft.release(delete=True)
        while self._orphans:
            self._orphans.pop().release(delete=False)

    def _on_document_changed(self) -> None:
        if not self._document.modified and not self._document.unsaved_sweep:
            self._write_timer.stop()
            self._own_draft.release(delete=True)
        elif not self._write_timer.isActive():
            self._write_timer.start()

    def _write(self) -> bool:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._own_draft.acquire():
                raise InputError(f"cannot write in {self._folder}")
            unsaved = self._document.unsaved_sweep or (self._document.session, self._document.path)
            write_draft(Draft(*unsaved), self._own_draft.file)
            self._failing = False
        except (OSError, InputError) as error:
            if not self._failing:
                self._messages.show_message(f"Unsaved changes would not survive a crash: {error}.", "warning")
            self._failing = True
        return not self._failing

    def _show_next_orphan(self) -> None:
        if not self._orphans:
            self.hide()
            return
        file, remaining = self._orphans[0].file, len(self._orphans) - 1
        try:
            draft = read_draft(file)
        except InputError as error:
            if file.exists():
                self.show_message(f"Earlier unsaved work cannot be restored from {file}: {error}.", "warning")
            else:
                # Its window closed between the listing and the lock.
                self._drop_orphan()
            return
        if _is_saved(draft):
            self._drop_orphan()
            return
        name = draft.path or draft.session.title or "Untitled"
        when = time.strftime("%Y-%m-%d at %H:%M", time.localtime(_modified_time(file)))
        text = f"driftlab ended with unsaved changes to “{name}”, made on {when}."
        if draft.path and _modified_time(draft.path) > _modified_time(file):
            text += " That file has been saved again since."
        self.show_message(text + (f" {remaining:,} more to follow." if remaining else ""), "warning")
        self.set_action("Restore", lambda: self._restore(draft))

    def _restore(self, draft: Draft) -> None:
        if self._may_discard():
            # It is not run, since the run may be what crashed.
            self._document.start(draft.session, draft.path, unsaved=True)
            self._drop_orphan(delete=self._write())

    def _discard(self) -> None:
        if dialogs.ask(self, "Discard this unsaved work for good?", Answer.Discard | Answer.Cancel) == Answer.Discard:
            self._drop_orphan()

    def _drop_orphan(self, delete: bool = True) -> None:
        self._orphans.pop(0).release(delete)
        self._show_next_orphan()


def _modified_time(file: Path) -> float:
    try:
        return file.stat().st_mtime
    except (OSError, ValueError):
        return 0


def _is_saved(draft: Draft) -> bool:
    """Whether the draft equals its file, as when a crash came just after a save."""
    try:
        return draft.path is not None and draft.path.is_file() and storage.load(draft.path) == draft.session
    except (InputError, OSError):
        return False
