"""Unsaved work that outlives a crash.

Each window has a draft, and holds a lock on it for as long as it lives. A draft whose lock can be taken is an orphan.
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


class _Claim:
    """The right to one draft."""

    def __init__(self, file: Path) -> None:
        self.file, self._lock = file, QLockFile(str(file.with_suffix(".lock")))
        # However old a lock is, it stands until its process has gone.
        self._lock.setStaleLockTime(0)

    def take(self) -> bool:
        return self._lock.isLocked() or self._lock.tryLock(0)

    def release(self, delete: bool) -> None:
        if delete:
            with contextlib.suppress(OSError):
                self.file.unlink()
        self._lock.unlock()


class CrashRecovery(Banner):
    """Writes this window's draft, and offers the orphans one after another. Closing the offer keeps them."""

    def __init__(self, document: Document, may_discard: Callable[[], bool], messages: Banner, folder: Path) -> None:
        super().__init__()
        self._document, self._may_discard, self._messages, self._folder = document, may_discard, messages, folder
        self._own = _Claim(folder / f"{secrets.token_hex(8)}.json")
        self._orphans: list[_Claim] = []
        self._failing = False
        self._writing = QTimer(self, singleShot=True, interval=_DELAY_MILLISECONDS)
        self._writing.timeout.connect(self._write)
        discard = QPushButton("Discard…")
        discard.clicked.connect(self._discard)
        self.parts.insertWidget(2, discard)
        document.changed.connect(self._follow)

    def look_for_orphans(self) -> None:
        with contextlib.suppress(OSError):
            claims = [_Claim(file) for file in self._folder.glob("*.json") if file != self._own.file and file.is_file()]
            self._orphans += sorted(filter(_Claim.take, claims), key=lambda claim: -_written(claim.file))
        self._offer_next()

    def write_now(self) -> None:
        """For when a crash may be near."""
        if self._document.modified or self._document.unsaved_behind:
            self._write()

    def shut_down(self) -> None:
        self._writing.stop()
        self._own.release(delete=True)
        while self._orphans:
            self._orphans.pop().release(delete=False)

    def _follow(self) -> None:
        if not self._document.modified and not self._document.unsaved_behind:
            self._writing.stop()
            self._own.release(delete=True)
        elif not self._writing.isActive():
            self._writing.start()

    def _write(self) -> bool:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._own.take():
                raise InputError(f"cannot write in {self._folder}")
            unsaved = self._document.unsaved_behind or (self._document.session, self._document.path)
            write_draft(Draft(*unsaved), self._own.file)
            self._failing = False
        except (OSError, InputError) as error:
            if not self._failing:
                self._messages.show_message(f"Unsaved changes would not survive a crash: {error}.", "warning")
            self._failing = True
        return not self._failing

    def _offer_next(self) -> None:
        if not self._orphans:
            self.hide()
            return
        file, more = self._orphans[0].file, len(self._orphans) - 1
        try:
            draft = read_draft(file)
        except InputError as error:
            if file.exists():
                self.show_message(
                    f"Unsaved work from an earlier time cannot be restored from {file}: {error}.", "warning"
                )
            else:
                # Its window closed between the listing and the lock.
                self._drop()
            return
        if _is_saved(draft):
            self._drop()
            return
        name = draft.path or draft.session.title or "Untitled"
        when = time.strftime("%Y-%m-%d at %H:%M", time.localtime(_written(file)))
        text = f"driftlab ended with unsaved changes to “{name}”, made on {when}."
        if draft.path and _written(draft.path) > _written(file):
            text += " That file has been saved again since."
        self.show_message(text + (f" {more:,} more to follow." if more else ""), "warning")
        self.set_action("Restore", lambda: self._restore(draft))

    def _restore(self, draft: Draft) -> None:
        if self._may_discard():
            # It is not run, since the run may be what crashed.
            self._document.start(draft.session, draft.path, unsaved=True)
            self._drop(delete=self._write())

    def _discard(self) -> None:
        if dialogs.ask(self, "Discard this unsaved work for good?", Answer.Discard | Answer.Cancel) == Answer.Discard:
            self._drop()

    def _drop(self, delete: bool = True) -> None:
        self._orphans.pop(0).release(delete)
        self._offer_next()


def _written(file: Path) -> float:
    try:
        return file.stat().st_mtime
    except (OSError, ValueError):
        return 0


def _is_saved(draft: Draft) -> bool:
    """As when the end came just after a save."""
    try:
        return draft.path is not None and draft.path.is_file() and storage.load(draft.path) == draft.session
    except (InputError, OSError):
        return False
