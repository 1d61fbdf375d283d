"""The bounds inspector: one bound's formula, its present values and its assumptions."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFormLayout, QLayout, QWidget

from driftlab.bounds.base import Applicability, Assumption, Bound
from driftlab.bounds.report import BoundReport
from driftlab.charts.bound_reports import bound_reports
from driftlab.charts.tables import bound_value_cells
from driftlab.gui.common.dock import Dock
from driftlab.gui.common.theme import STATUS_STYLES
from driftlab.gui.common.widgets import (
    ComboBox,
    column,
    configure,
    delete_widget,
    frame,
    label,
    magnification,
    replace_page,
    row,
    scroll_area,
)
from driftlab.gui.editors.help import Formula, symbol_table
from driftlab.gui.models.document import Document
from driftlab.gui.models.runner import Runner

_MARKS = {True: ("✓", "success", "Holds"), False: ("✗", "error", "Fails"), None: ("?", "warning", "Not known")}
_NONE = "Add a bound to see its formula and its assumptions here."
_NONE_IN_STUDY = "This study lists no bounds."
_VACUOUS = "Vacuous here: it allows as much error as guessing makes."


class BoundInspector(Dock):
    def __init__(self, document: Document, runner: Runner) -> None:
        self._document, self._runner = document, runner
        self._index = 0
        self._shown: object = None
        self._numbers: QWidget | None = None
        self.picker = ComboBox("Bound to inspect", lambda index: self.inspect(int(index)))
        self._scroll_area = scroll_area("About the bound", minimumWidth=280)
        self._scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        layout = column(row(self.picker, margins=(10, 4, 10, 0)), self._scroll_area)
        super().__init__("inspector", frame(layout, "surface"))
        # Typesetting is slow, and numbers that change thirty times a second cannot be read.
        self._refresh_timer = QTimer(self, singleShot=True, interval=500)
        self._refresh_timer.timeout.connect(self.refresh)
        document.changed.connect(self.refresh)
        document.inspection_requested.connect(self.inspect)
        runner.result_changed.connect(self._on_result_changed)
        self.visibilityChanged.connect(self.refresh)

    def inspect(self, index: int) -> None:
        self._index = index
        self.show()
        self.raise_()
        self.refresh()

    def refresh(self) -> None:
        if self.isHidden():
            return
        session, result = self._document.session, None if self._runner.stale else self._runner.result
        reports = bound_reports(session, result)
        self._index = index = max(min(self._index, len(reports) - 1), 0)
        several = len(session.learners) > 1
        titles = (f"{report.name}, on {report.subject}" if several else report.name for report in reports)
        self.picker.set_options({str(position): title for position, title in enumerate(titles)}, str(index))
        self.picker.setVisible(bool(reports))
        if not reports:
            self._shown = None
            self._show_page(label(_NONE_IN_STUDY if session.study else _NONE, "muted", wrap=True))
            return
        report = reports[index]
        bound, applicability = report.bound, report.applicability
        if self._shown != (shown := (bound, applicability, magnification(self))):
            self._shown, self._numbers, self._numbers_layout = shown, None, column()
            heading, assumptions = label("Assumptions", "heading"), map(_assumption, applicability.assumptions)
            source = label("Source", "heading"), label(bound.citation, "muted", wrap=True)
            self._show_page(*_statement(bound, applicability), self._numbers_layout, heading, *assumptions, *source)
        if self._numbers:
            delete_widget(self._numbers)
        has_numbers = applicability.status != "not-applicable" or report.value.void
        self._numbers = _numbers(report) if has_numbers else None
        if self._numbers:
            self._numbers_layout.addWidget(self._numbers)
            self._numbers.show()

    def _show_page(self, *parts: QWidget | QLayout) -> None:
        replace_page(self._scroll_area, frame(column(*parts, None, spacing=7, margins=(11, 4, 10, 10)), "surface"))

    def _on_result_changed(self) -> None:
        if self._runner.status.phase != "running":
            self.refresh()
        elif not self._refresh_timer.isActive():
            self._refresh_timer.start()


def _statement(bound: Bound, applicability: Applicability) -> list[QWidget | QLayout]:
    status = label(applicability.status_text.replace("-", " ").capitalize(), STATUS_STYLES[applicability.status])
    scope = f"Where it applies, it bounds {bound.quantity}, {applicability.guarantee.value}."
    aside = [label(scope, "muted", wrap=True)] if applicability.status == "not-applicable" else []
    formulas = map(Formula, bound.formula)
    return [status, label(applicability.reason, wrap=True), *aside, *formulas, symbol_table(bound.symbols)]


def _numbers(report: BoundReport) -> QWidget:
    bound, value, formulas = report.bound, report.value, report.worked
    if not formulas:
        return label("The run fills in the numbers.", "muted", wrap=True)
    form = QFormLayout(verticalSpacing=1, horizontalSpacing=14)
    titles = "Bound", "Measured", "Bound / measured", "Crossed"
    for title, cell in zip(titles, bound_value_cells(bound, value), strict=True):
        form.addRow(label(title, "muted"), label(cell.text, "error" if value.violated else "", wrap=True))
    vacuous = [label(_VACUOUS, "warning", wrap=True)] if value.vacuous else []
    point = report.setting or f"step {value.displayed.step:,}"
    heading = label(f"At {point}" + (": no guarantee" if value.void else ""), "heading")
    return frame(column(heading, *map(Formula, formulas), form, *vacuous, spacing=7, margins=(0, 5, 0, 5)))


def _assumption(assumption: Assumption) -> QLayout:
    sign, style, name = _MARKS[assumption.holds]
    mark = label(sign, style)
    configure(mark, accessibleName=name, alignment=Qt.AlignmentFlag.AlignTop)
    mark.setMinimumWidth(14)
    text = label(assumption.text, "error" if assumption.fails else "", wrap=True)
    return row(mark, text, stretch=text)
