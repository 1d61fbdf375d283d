"""The few questions that need a dialog."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

Answer = QMessageBox.StandardButton

_DATA = "*.csv *.tsv *.txt *.arff *.data *.dat *.labels *.gz *.parquet *.xlsx"
DATA_FILES = f"Data ({_DATA});;All files (*)"


def ask_open_path(parent: QWidget, folder: Path, kinds: str = "") -> Path | None:
    kinds = kinds or f"Sessions, figures and data (*.driftlab *.png {_DATA});;All files (*)"
    path = QFileDialog.getOpenFileName(parent, "Open", str(folder), kinds)[0]
    return Path(path) if path else None


def ask_save_path(parent: QWidget, title: str, stem: Path, suffix: str) -> Path | None:
    chosen = QFileDialog.getSaveFileName(parent, title, f"{stem}{suffix}", f"{suffix[1:]} files (*{suffix})")[0]
    if not chosen or chosen.lower().endswith(suffix):
        return Path(chosen) if chosen else None
    # The dialog asked about the name as typed, not about this one.
    path = Path(chosen + suffix)
    replace = not path.exists() or ask(parent, f"Replace {path.name}?", Answer.Yes | Answer.No) == Answer.Yes
    return path if replace else None


def ask(parent: QWidget, question: str, answers: Answer) -> Answer:
    box = QMessageBox(QMessageBox.Icon.NoIcon, "driftlab", question, answers, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    answer = Answer(box.exec())
    box.deleteLater()
    return answer
