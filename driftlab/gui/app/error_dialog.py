"""What the window does about an exception that nothing expected."""

import contextlib
import sys
import threading
import time
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QPushButton, QWidget

from driftlab.core import error_log
from driftlab.gui.common.widgets import column, configure, label, row

if TYPE_CHECKING:
    from driftlab.gui.app.main_window import MainWindow

_MOST_KINDS = 20
_QUIET_SECONDS = 5


@dataclass
class _Mishap:
    summary: str
    details: str
    count: int = 0
    seen: float = 0
    told: bool = False


class ExceptionHandler(QObject):
    """Takes over Python's hooks until ``shut_down``.

    An exception is logged and shown once for the line that raised it. Its repeats are counted, and after a quiet spell
    get a banner: a dialog would uncover the plot whose painting fails, and so come back for ever.
    """

    _arrived = Signal()

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self._known: dict[object, _Mishap] = {}
        self._lock = threading.RLock()
        self._pending, self._again = False, ""
        self._log: Path | None = None
        self._run_fault: Exception | None = None
        self._dialog: ErrorDialog | None = None
        # Queued even in this thread, since no dialog can open in the middle of a paint.
        self._arrived.connect(self._tell, Qt.ConnectionType.QueuedConnection)
        window.runner.status_changed.connect(self._follow_run)
        self._hooks = sys.excepthook, threading.excepthook
        sys.excepthook = lambda kind, error, trace: self.take(error)
        threading.excepthook = lambda news: self.take(news.exc_value or news.exc_type())
        error_log.listeners.append(self.take)

    def shut_down(self) -> None:
        sys.excepthook, threading.excepthook = self._hooks
        error_log.listeners.remove(self.take)

    def take(self, error: BaseException) -> None:
        """From any thread. The exception is not kept, since its frames may hold a painter or a whole run."""
        places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        key, now = (type(error), *places[-2:]), time.monotonic()
        with self._lock:
            if key not in self._known:
                if len(self._known) == _MOST_KINDS:
                    del self._known[next(iter(self._known))]
                self._known[key] = _Mishap(error_log.summary(error), error_log.details(error), seen=now)
                self._log = error_log.write(self._known[key].details)
                with contextlib.suppress(OSError, ValueError):
                    print(self._known[key].details, file=sys.stderr, flush=True)
            mishap = self._known[key]
            if now - mishap.seen > _QUIET_SECONDS:
                self._again = mishap.summary
            mishap.count, mishap.seen = mishap.count + 1, now
            if not self._pending:
                self._pending = True
                self._arrived.emit()

    def _follow_run(self) -> None:
        fault = self._window.runner.status.internal_error
        if fault is not None and fault is not self._run_fault:
            self.take(fault)
        self._run_fault = fault

    def _tell(self) -> None:
        # Still pending, so that an exception in here cannot bring this back without end.
        try:
            with self._lock:
                mishaps, again, self._again = list(self._known.values()), self._again, ""
            if not all(mishap.told for mishap in mishaps):
                for mishap in mishaps:
                    mishap.told = True
                self._window.crash_recovery.write_now()
                self._open()
            elif self._dialog and self._dialog.isVisible():
                self._dialog.show_mishaps(mishaps)
            elif again:
                self._window.header.message.show_message(f"Something went wrong again. {again}", "error")
                self._window.header.message.set_action("Details…", self._open)
        except Exception as error:
            error_log.write(error_log.details(error))
        finally:
            with self._lock:
                self._pending = any(not mishap.told for mishap in self._known.values())
                if self._pending:
                    self._arrived.emit()

    def _open(self) -> None:
        dialog = self._dialog = self._dialog or ErrorDialog(self._window)
        with self._lock:
            dialog.show_mishaps(list(self._known.values()))
        unwritten = f"The log in {error_log.folder()} could not be written."
        dialog.log.setText(f"The details are also in {self._log}" if self._log else unwritten)
        dialog.show()


class ErrorDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        # Modal to the whole application, or another modal dialog would keep the input from it.
        configure(self, windowTitle="Something went wrong", modal=True)
        self.summary, self.log = label(style="error", wrap=True), label(style="muted", wrap=True)
        self.details = configure(QPlainTextEdit(), readOnly=True, tabChangesFocus=True, accessibleName="Details")
        self.details.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self._text = ""
        copy, close = QPushButton("Copy the details", autoDefault=False), QPushButton("Carry on", default=True)
        copy.clicked.connect(lambda: QApplication.clipboard().setText(self._text))
        close.clicked.connect(self.accept)
        lead = label("This is a fault in driftlab or a plug-in. Your work is still open, and can be saved.", wrap=True)
        parts = lead, self.summary, self.details, self.log, row(copy, None, close)
        self.setLayout(column(*parts, spacing=10, margins=(14, 14, 14, 12)))
        self.resize(720, 440)
        close.setFocus()

    def show_mishaps(self, mishaps: list[_Mishap]) -> None:
        total = sum(mishap.count for mishap in mishaps)
        self.summary.setText(mishaps[-1].summary + (f"\n{total:,} faults so far." if total > 1 else ""))
        # Setting the same text would drop the selection.
        if (text := "\n".join(mishap.details for mishap in reversed(mishaps))) != self._text:
            self._text = text
            self.details.setPlainText(text)
