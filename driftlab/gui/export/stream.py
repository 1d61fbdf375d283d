"""Writing the stream's examples to a file, in the background."""

import threading
from pathlib import Path

from PySide6.QtCore import QTimer

from driftlab import logbook
from driftlab.charts.rows import Format, export_stream
from driftlab.errors import InputError
from driftlab.gui import dialogs
from driftlab.gui.banner import Banner
from driftlab.gui.editors.entry import sentence
from driftlab.session.model import Session


class _Cancelled(Exception):
    pass


class StreamExport(Banner):
    """The export's progress and its Cancel button. The worker touches no widget; a timer reads what it leaves."""

    def __init__(self) -> None:
        super().__init__()
        self._thread: threading.Thread | None = None
        self._cancelled = threading.Event()
        self._progress, self._outcome = "", ("", "plain")
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._poll)

    @property
    def busy(self) -> bool:
        return self._thread is not None

    def ask(self, session: Session, stem: Path, format: Format) -> None:
        if self.busy:
            self.show()
        elif path := dialogs.ask_save_path(self.window(), "Export the stream", stem, f".{format}"):
            self._cancelled.clear()
            self._progress = f"Exporting {path.name}…"
            self.say(self._progress)
            self.offer("Cancel", self._cancelled.set)
            self._thread = threading.Thread(target=self._write, args=(session, path, format), name="stream export")
            self._thread.start()
            self._timer.start()

    def shut_down(self) -> None:
        self._cancelled.set()
        if self._thread:
            self._thread.join()

    def _write(self, session: Session, path: Path, format: Format) -> None:
        def report(activity: str, share: float | None) -> None:
            if self._cancelled.is_set():
                raise _Cancelled
            activity = f"Exporting {path.name}" if activity == "Exporting" else activity
            self._progress = f"{activity}…" if share is None else f"{activity}… {share:.0%}"

        try:
            export_stream(session, path, format, report)
            self._outcome = f"Exported the stream to {path}", "plain"
        except _Cancelled:
            self._outcome = "The export was cancelled, and nothing was written.", "plain"
        except Exception as error:
            logbook.report(error)
            cause = error.reason if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            self._outcome = f"The stream was not exported. {sentence(cause)}", "bad"

    def _poll(self) -> None:
        if self._thread and self._thread.is_alive():
            self.message.setText(self._progress)
        else:
            self._timer.stop()
            self._thread = None
            self.say(*self._outcome)
