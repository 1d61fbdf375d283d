"""The ways into the preview, and finding a file that has moved."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QPushButton, QWidget

from driftlab.core.errors import SessionPath
from driftlab.gui.common.fields import finish_editing
from driftlab.gui.common.widgets import configure, label, row
from driftlab.gui.models.document import Document
from driftlab.streams.file import CHECKSUMS, File
from driftlab.tables import Corrections

IN_PREVIEW = (*Corrections.model_fields, *CHECKSUMS.values())
"""The keys of a file stream that its form leaves out."""
_NAME = "import-preview"


def close_previews(window: QWidget) -> None:
    for preview in window.findChildren(QDialog, _NAME):
        preview.reject()


def preview(window: QWidget, stream: File, verb: str, accepted: Callable[[File], object]) -> None:
    from driftlab.gui.importing.preview import Preview

    close_previews(window)
    dialog = configure(Preview(window, stream, verb), objectName=_NAME)

    def hand_over() -> None:
        # Later, so that any question about unsaved work comes after this dialog has gone.
        corrected = dialog.stream
        QTimer.singleShot(0, window, lambda: accepted(corrected))

    dialog.accepted.connect(hand_over)
    dialog.open()


class PreviewLine(QWidget):
    """Below the form of a file stream: the button that opens the preview, and how much was corrected there."""

    def __init__(self, document: Document, place: SessionPath) -> None:
        super().__init__()
        self._document, self._place = document, place
        self._count = label(style="muted")
        self._button = QPushButton("Preview and correct…")
        self._button.clicked.connect(self._open)
        self.setLayout(row(self._button, self._count, None, spacing=8))

    def show_value(self, value: object) -> None:
        stream = self._document.value_at(self._place)
        if isinstance(stream, File):
            said = stream.values_of(Corrections).values()
            count = sum(len(one) if isinstance(one, tuple) else one is not None for one in said)
            self._count.setText(f"{count:,} correction{'s' * (count > 1)}" if count else "")
            configure(self._button, enabled=stream.path is not None)

    def _open(self) -> None:
        finish_editing()
        document, stream = self._document, self._document.value_at(self._place)
        if isinstance(stream, File) and stream.path:
            preview(
                self.window(), stream, "Apply", lambda new: document.assign(self._place, new.model_dump(mode="json"))
            )
