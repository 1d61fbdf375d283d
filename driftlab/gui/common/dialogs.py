"""The few questions that need a dialog."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from driftlab.core.errors import InputError
from driftlab.core.files import Inputs, check_outputs

Answer = QMessageBox.StandardButton

_DATA = "*.csv *.tsv *.txt *.arff *.data *.dat *.labels *.gz *.parquet *.xlsx"
DATA_FILES = f"Data ({_DATA});;All files (*)"


def ask_open_path(parent: QWidget, folder: Path, kinds: str = "") -> Path | None:
    kinds = kinds or f"Sessions, figures and data (*.driftlab *.png {_DATA});;All files (*)"
    path = QFileDialog.getOpenFileName(parent, "Open", str(folder), kinds)[0]
    return Path(path) if path else None


def ask_save_path(parent: QWidget, title: str, stem: Path, suffix: str, inputs: Inputs | None = None) -> Path | None:
    """No input is ever proposed, and choosing one raises ``InputError``. By default they are those of the window."""
    inputs = _inputs_of_window(parent) if inputs is None else inputs
    chosen = QFileDialog.getSaveFileName(
        parent, title, _proposal(stem, suffix, inputs), f"{suffix[1:]} files (*{suffix})"
    )[0]
    if not chosen:
        return None
    path = Path(chosen if chosen.lower().endswith(suffix) else chosen + suffix)
    check_outputs([path], inputs)
    # The dialog asked about the name as typed, not about one with the suffix added.
    is_settled = path == Path(chosen) or not path.exists()
    return path if is_settled or ask(parent, f"Replace {path.name}?", Answer.Yes | Answer.No) == Answer.Yes else None


def _inputs_of_window(widget: QObject | None) -> Inputs:
    while widget and not hasattr(widget, "inputs_in_use"):
        widget = widget.parent()
    return getattr(widget, "inputs_in_use", dict)()


def _proposal(stem: Path, suffix: str, inputs: Inputs) -> str:
    while True:
        with suppress(InputError):
            check_outputs([Path(f"{stem}{suffix}")], inputs)
            return f"{stem}{suffix}"
        stem = Path(f"{stem}-export")


def ask(parent: QWidget, question: str, answers: Answer) -> Answer:
    box = QMessageBox(QMessageBox.Icon.NoIcon, "driftlab", question, answers, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    answer = Answer(box.exec())
    box.deleteLater()
    return answer
