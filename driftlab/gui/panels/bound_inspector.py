"""The bounds inspector: what one bound says, of what, with which numbers, and on what conditions."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QGridLayout, QLayout, QScrollArea, QWidget

from driftlab.bounds.base import Applicability, Assumption, Bound
from driftlab.bounds.monitor import BoundValue
from driftlab.charts.tables import bound_value_cells
from driftlab.gui.common.dock import Dock
from driftlab.gui.common.widgets import ComboBox, column, configure, delete_widget, label, row
from driftlab.gui.editors.help import Formula
from driftlab.gui.models.document import Document
from driftlab.gui.models.runner import Runner

TONES = {"proved": "success", "estimated": "warning", "not-applicable": "warning"}
_VACUOUS = "Vacuous here: it allows as much error as guessing makes."


class BoundInspector(Dock):
    def __init__(self, document: Document, runner: Runner) -> None:
        self._document, self._runner = document, runner
        self._index = 0
        self._shown: object = None
        self._numbers: QWidget | None = None
        self.picker = ComboBox("Bound to inspect", lambda index: self.inspect(int(index)))
        self._scroller = configure(
            QScrollArea(), widgetResizable=True, minimumWidth=280, accessibleName="About the bound"
        )
        content = configure(QFrame(), objectName="surface")
        content.setLayout(column(row(self.picker, margins=(10, 4, 10, 0)), self._scroller))
        super().__init__("inspector", content)
        # Typesetting is slow, and numbers that change thirty times a second cannot be read.
        self._pause = QTimer(self, singleShot=True, interval=500)
        self._pause.timeout.connect(self.refresh)
        document.changed.connect(self.refresh)
        document.inspection_requested.connect(self.inspect)
        runner.result_changed.connect(self._follow)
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
        self._index = index = max(min(self._index, len(session.bounds) - 1), 0)
        several = len(session.learners) > 1
        titles = (f"{bound.title}, on {bound.learner}" if several else bound.title for bound in session.bounds)
        self.picker.set_options({str(position): title for position, title in enumerate(titles)}, str(index))
        self.picker.setVisible(bool(session.bounds))
        if not session.bounds:
            self._shown = None
            self._show(label("Add a bound to see its formula and its assumptions here.", "muted", wrap=True))
            return
        bound = session.bounds[index]
        if result and result.session.bounds == session.bounds:
            (verdict, reading), worked = result.bounds[index], result.worked_formula(index)
        else:
            verdict, reading, worked = session.applicability(bound), BoundValue(), ()
        if self._shown != (bound, verdict):
            self._shown, self._numbers, self._holder = (bound, verdict), None, column()
            self._show(*_statement(bound, verdict), self._holder, *_conditions(bound, verdict))
        if self._numbers:
            delete_widget(self._numbers)
        self._numbers = None if verdict.status == "not-applicable" else _numbers(bound, reading, worked)
        if self._numbers:
            self._holder.addWidget(self._numbers)
            self._numbers.show()

    def _show(self, *parts: QWidget | QLayout) -> None:
        page = configure(QFrame(), objectName="surface")
        page.setLayout(column(*parts, None, spacing=7, margins=(11, 4, 10, 10)))
        self._scroller.setWidget(page)

    def _follow(self) -> None:
        if self._runner.status.phase != "running":
            self.refresh()
        elif not self._pause.isActive():
            self._pause.start()


def _statement(bound: Bound, verdict: Applicability) -> list[QWidget]:
    status = label(verdict.status_text.replace("-", " ").capitalize(), TONES[verdict.status])
    claim = [label(verdict.reason, wrap=True)]
    if verdict.status == "not-applicable":
        claim.append(
            label(f"Where it applies, it bounds {bound.quantity}, {verdict.guarantee.value}.", "muted", wrap=True)
        )
    return [status, *claim, *map(Formula, bound.formula)]


def _numbers(bound: Bound, reading: BoundValue, worked: tuple[str, ...]) -> QWidget:
    if not worked:
        return label("The run fills in the numbers.", "muted", wrap=True)
    figures = QGridLayout()
    figures.setVerticalSpacing(1)
    titles = "Bound", "Measured", "Bound / measured", "Crossed"
    for place, (title, cell) in enumerate(zip(titles, bound_value_cells(bound, reading), strict=True)):
        figures.addWidget(label(title, "muted"), 0, place)
        figures.addWidget(label(cell.text, "error" if reading.violated else ""), 1, place)
    vacuous = [label(_VACUOUS, "warning", wrap=True)] if reading.vacuous else []
    part = QWidget()
    heading = label(f"At step {reading.step:,}", "heading")
    part.setLayout(column(heading, *map(Formula, worked), figures, *vacuous, spacing=7, margins=(0, 5, 0, 5)))
    return part


def _conditions(bound: Bound, verdict: Applicability) -> list[QWidget | QLayout]:
    return [
        label("Assumptions", "heading"),
        *map(_assumption, verdict.assumptions),
        label("Source", "heading"),
        label(bound.citation, "muted", wrap=True),
    ]


def _assumption(assumption: Assumption) -> QLayout:
    mark = label("✓" if assumption.holds else "✗", "success" if assumption.holds else "error")
    configure(mark, accessibleName="Holds" if assumption.holds else "Fails", alignment=Qt.AlignmentFlag.AlignTop)
    mark.setFixedWidth(14)
    return row(mark, label(assumption.text, "" if assumption.holds else "error", wrap=True))
