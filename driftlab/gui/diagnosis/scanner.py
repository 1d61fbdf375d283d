"""Scanning the open session's stream in the background, and dropping a scan that is no longer of it."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from driftlab.diagnosis.scan.result import Scan
from driftlab.diagnosis.scan.search import scan
from driftlab.gui.common.tasks import TaskRunner, error_reason
from driftlab.gui.models.document import Document
from driftlab.session.checksums import references, without_outdated_warnings
from driftlab.session.edits import same_examples
from driftlab.session.model import Session
from driftlab.streams.table_cache import file_stamp


class Scanner(QObject):
    changed = Signal()
    """The scan, the error or the progress is different."""
    outdated = Signal()
    """The stream is no longer the one that was to be scanned."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.scan: Scan | None = None
        """Always of the session as it is now."""
        self.error, self.cancelled = "", False
        self.was_dropped = False
        """Whether a scan of this document was dropped as outdated."""
        self._document, self._is_wanted = document, False
        self._session = document.session
        self._settings: object = None
        self._tasks = TaskRunner(self, "scan")
        self._tasks.progress_changed.connect(self.changed)
        # Several edits in a row start one scan.
        self._timer = QTimer(self, singleShot=True, interval=300)
        self._timer.timeout.connect(self._start)
        document.changed.connect(self.update)
        document.replaced.connect(self._on_document_replaced)

    @property
    def busy(self) -> bool:
        return self._timer.isActive() or self._tasks.busy

    @property
    def progress_text(self) -> str:
        return self._tasks.progress_text if self._tasks.busy else "Scanning…"

    def set_wanted(self, is_wanted: bool) -> None:
        """While it is wanted, each new stream is scanned. A scan that has begun is finished in any case."""
        self._is_wanted = is_wanted
        self.update()

    def update(self) -> None:
        """Check that the scan is still of the session and its files, and start one if need be."""
        if not (self._is_wanted or self.scan or self.busy or self.error or self.cancelled):
            # Every edit comes here, and the files of a large folder take time to look at.
            return
        previous, session = self._session, self._document.session
        self._session, settings = session, _settings(session)
        if settings != self._settings or not same_examples(previous, session):
            self._settings, self.was_dropped = settings, self.was_dropped or bool(self.scan or self.busy)
            self._clear()
            self.outdated.emit()
        elif self.scan and self.scan.session is not session:
            self.scan = without_outdated_warnings(replace(self.scan, session=session), session.stream)
        if self._is_wanted and not (self.scan or self.busy or self.error or self.cancelled or session.study):
            self._timer.start()
        self.changed.emit()

    def restart(self) -> None:
        self._clear()
        self.update()

    def cancel(self) -> None:
        self._clear()
        self.cancelled = True
        self.changed.emit()

    def shut_down(self) -> None:
        self._is_wanted = False
        self._clear()
        self._tasks.shut_down()

    def _on_document_replaced(self) -> None:
        # Even with the same examples, another session may have other checksums to warn of.
        self._settings = None
        self.update()
        self.was_dropped = False

    def _clear(self) -> None:
        self._timer.stop()
        self._tasks.abandon()
        self.scan, self.error, self.cancelled = None, "", False

    def _start(self) -> None:
        self._tasks.start(partial(scan, self._session), self._on_result, self._on_error, "Scanning")

    def _on_result(self, result: Scan) -> None:
        self.scan = result
        self.update()

    def _on_error(self, error: Exception) -> None:
        self.error = error_reason(error)
        self.changed.emit()


def _settings(session: Session) -> object:
    """What a scan depends on besides the settings of the examples."""
    logged = [each.model_dump(exclude={"name"}) for each in session.logged_learners]
    stamps = [file_stamp(reference.path) for reference in references(session.stream)]
    return logged, session.replayed_columns, session.view.metric, session.study is None, stamps
