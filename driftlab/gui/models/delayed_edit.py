"""An edit that waits for a pause in its input, so that a turn of the wheel is one step to undo."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

from driftlab.gui.models.document import Document


class DelayedEdit(QObject):
    def __init__(
        self,
        parent: QObject,
        document: Document,
        milliseconds: int,
        apply: Callable[[], None],
        revert: Callable[[], None],
    ) -> None:
        """``apply`` edits the document, and ``revert`` makes the view follow the document again."""
        super().__init__(parent)
        self._document, self._apply, self._revert = document, apply, revert
        self._session = document.session
        self._timer = QTimer(self, singleShot=True, interval=milliseconds)
        self._timer.timeout.connect(apply)
        document.replaced.connect(self.cancel)
        document.about_to_undo.connect(self._before_undo)

    @property
    def is_pending(self) -> bool:
        return self._timer.isActive()

    def start(self) -> None:
        self._session = self._document.session
        self._timer.start()

    def cancel(self) -> None:
        self._timer.stop()

    def flush(self) -> None:
        if self.is_pending:
            self.cancel()
            self._apply()

    def _before_undo(self) -> None:
        """It is the step to undo. If another edit has come after it, that one is, and it is dropped."""
        if self._session is self._document.session:
            self.flush()
        elif self.is_pending:
            self.cancel()
            self._revert()
