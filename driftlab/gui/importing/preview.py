"""What was understood of a data file, shown before anything runs."""

from dataclasses import replace
from typing import Any

from pydantic import ValidationError
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QKeyEvent
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QFrame,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QWidget,
)

from driftlab.gui.common.banner import Banner
from driftlab.gui.common.fields import finish_editing
from driftlab.gui.common.tasks import TaskRunner, error_reason
from driftlab.gui.common.widgets import as_sentence, column, configure, label, row
from driftlab.gui.importing import column_roles, contents
from driftlab.gui.importing.grids import Grid
from driftlab.gui.importing.options import Options
from driftlab.gui.importing.reading import Findings, Reading
from driftlab.session.validation_messages import to_input_error
from driftlab.streams.file import File

_MOST_WARNINGS = 4


class Preview(QDialog):
    """It works on a copy of the stream. Once it is accepted, ``stream`` is one that can be read."""

    def __init__(self, parent: QWidget, stream: File, verb: str) -> None:
        super().__init__(parent)
        configure(self, windowTitle="Import data")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.stream, self.findings = stream, Findings(stream)
        self._tasks = TaskRunner(self, "preview")
        self._tasks.progress_changed.connect(self._show_progress)

        self.options, self.uses = Options(self.correct), column_roles.UseButtons(self._use)
        self.columns, self.rows, self.classes = Grid("Columns"), Grid("First rows", numbered=True), Grid("Classes")
        self.columns.horizontalHeader().setStretchLastSection(True)
        self.columns.selectionModel().selectionChanged.connect(self._show_selection)
        self.raw = QPlainTextEdit(readOnly=True, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
        self.raw.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.problem, self.warnings = Banner(), Banner()
        self._headline, self._label_name, self._activity = (
            label(style="muted"),
            label(style="heading"),
            label(style="muted"),
        )
        self._bar = configure(QProgressBar(), textVisible=False, maximumWidth=220)
        cancel = QPushButton("Cancel", autoDefault=False)
        cancel.clicked.connect(self.reject)
        self.accept_button = QPushButton(verb)
        self.accept_button.clicked.connect(self._accept)
        self._lay_out(cancel)
        self._show()
        self._start()

    def _lay_out(self, cancel: QPushButton) -> None:
        title = label(self.stream.caption, "title")
        for text in (title, self._headline, self._label_name, self._activity):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        side = QWidget()
        side.setFixedWidth(290)
        side.setLayout(column(self.options, self._label_name, _framed(self.classes), spacing=8))
        self._tables = QWidget()
        grids = column(self.uses, _framed(self.columns), label("First rows", "heading"), _framed(self.rows), spacing=6)
        grids.setStretch(1, 5)
        grids.setStretch(3, 4)
        self._tables.setLayout(grids)
        middle = row(side, self._tables, self.raw, spacing=14)
        bottom = row(self._bar, self._activity, cancel, self.accept_button, spacing=8)
        bottom.setStretchFactor(self._activity, 1)
        top = column(title, self._headline, spacing=1)
        layout = column(top, self.problem, self.warnings, middle, bottom, spacing=8, margins=(14, 12, 14, 12))
        layout.setStretchFactor(middle, 1)
        self.setLayout(layout)
        room = self.screen().availableSize()
        self.resize(min(1120, room.width() - 60), min(820, room.height() - 90))

    @property
    def busy(self) -> bool:
        return self._tasks.busy

    def correct(self, changes: dict[str, Any]) -> None:
        try:
            stream = File.model_validate(self.stream.model_dump(mode="json") | changes)
        except ValidationError as error:
            self.problem.show_message(as_sentence(str(to_input_error(error))), "error")
            self.options.show_findings(self.findings)
            return
        self.stream = stream
        self._start()

    def done(self, result: int) -> None:
        self._tasks.abandon()
        super().done(result)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Return in a field commits that field, and must not also accept what it has not yet changed.
        if not isinstance(QApplication.focusWidget(), QLineEdit):
            super().keyPressEvent(event)

    def _accept(self) -> None:
        finish_editing()
        if not self.busy:
            self.accept()

    def _use(self, use: str) -> None:
        found = contents.described(self.findings)
        present = next((one.name for one in found if one.role == "label"), None)
        names = [found[index].name for index in self.columns.selected()]
        if use in ("numeric", "nominal") and names == [present]:
            self.warnings.show_message(f"To use {present!r} as a feature, first make another column the label.")
        else:
            self.correct(column_roles.changes(self.stream, names, use, present))

    def _start(self) -> None:
        def on_error(error: Exception) -> None:
            self._on_read(replace(reading.findings, problem=f"Reading failed. {error_reason(error)}"))

        reading = Reading(self.stream, self.findings)
        self._tasks.abandon()
        self._tasks.start(reading.run, self._on_read, on_error, f"Reading {self.stream.caption}")
        self._show_progress()

    def _on_read(self, findings: Findings) -> None:
        self.findings, self.stream = findings, findings.stream
        self._show()
        self._show_progress()

    def _show_progress(self) -> None:
        activity, share = self._tasks.progress
        self._activity.setText(activity)
        self._bar.setRange(0, 0 if share is None else 1000)
        self._bar.setValue(round(1000 * (share or 0)))
        self._bar.setVisible(self.busy)
        self.accept_button.setEnabled(not self.busy and self.findings.summary is not None)
        self.accept_button.setDefault(self.accept_button.isEnabled())

    def _show(self) -> None:
        findings, summary = self.findings, self.findings.summary
        kind = findings.sheet.format if findings.sheet else ""
        self._headline.setText(f"{kind}: {summary.headline}" if summary else kind)
        self._label_name.setText(f"Label: {summary.label.name}" if summary else "Label")
        self.problem.show_message(findings.problem and as_sentence(findings.problem), "error")
        rest = len(findings.warnings) - _MOST_WARNINGS
        more = [f"There are {rest:,} more; driftlab inspect lists them all."] * (rest > 1)
        self.warnings.show_message("\n".join([*findings.warnings[: _MOST_WARNINGS + (rest == 1)], *more]), "warning")
        self.options.show_findings(findings)
        self.columns.show_contents(contents.columns(findings))
        self.columns.fit_columns(3, 260)
        self.rows.show_contents(contents.first_rows(findings))
        self.rows.fit_columns(40, 200)
        self.classes.show_contents(contents.classes(findings))
        self.classes.fit_columns(3, 120)
        self.classes.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.raw.setPlainText(findings.raw)
        self.raw.setVisible(bool(findings.raw))
        self._tables.setVisible(not findings.raw)
        self._show_selection()

    def _show_selection(self) -> None:
        self.uses.show_selection(len(self.columns.selected()))


def _framed(grid: Grid) -> QFrame:
    frame = configure(QFrame(), objectName="card")
    frame.setLayout(column(grid, margins=(1, 1, 1, 1)))
    return frame
