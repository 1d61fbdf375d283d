"""The planner: what a class and a target error allow, in figures and on a map."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QSizeF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy, QWidget

from driftlab.charts.planner import DriftMap, drift_map
from driftlab.core.errors import InputError
from driftlab.gui.calculator import export
from driftlab.gui.calculator.drawing import Drawing, colour_of
from driftlab.gui.calculator.fields import Fields
from driftlab.gui.calculator.parts import figure_label, scrolling, surface
from driftlab.gui.calculator.signs import with_signs
from driftlab.gui.common import dialogs, theme
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.widgets import as_sentence, column, dot_icon, label, row
from driftlab.theory.calculator.planner import ARGUMENTS, MIN_ERROR, SETTING, Finding, Plan


class PlannerView(QWidget):
    picked = Signal(float)
    """The error under the pointer, on a click or a drag."""

    def __init__(self, shown: DriftMap) -> None:
        super().__init__(accessibleName="Drift rate against target error")
        self.map = shown
        self.setMinimumSize(400, 280)
        self.setCursor(Qt.CursorShape.SplitHCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def drawing(self) -> Drawing:
        return Drawing(self.map, QSizeF(self.size()), theme.current())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setOpacity(1 if self.isEnabled() else 0.25)
            self.drawing().paint(painter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.picked.emit(self.drawing().error_at(event.position().x()))


class Card(QFrame):
    def __init__(self, finding: Finding) -> None:
        super().__init__()
        self.setObjectName("card")
        self._standing, self._dot = finding.category, label()
        self.figure, self.sentence = figure_label(16), label(style="muted", wrap=True)
        heading = row(self._dot, label(with_signs(finding.title)), None)
        self.setLayout(column(heading, self.figure, self.sentence, spacing=1, margins=(10, 6, 10, 7)))
        self._colour()

    def show_finding(self, finding: Finding | None) -> None:
        self.figure.setText(with_signs(finding.condition) if finding else "–")
        self.sentence.setText(with_signs(finding.explanation) if finding else "")

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._colour()
        super().changeEvent(event)

    def _colour(self) -> None:
        self._dot.setPixmap(dot_icon(colour_of(self._standing, theme.current())).pixmap(13))


class Planner(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._folder = Path()
        self._smallest: float | None = None
        self.fields = Fields(ARGUMENTS, lambda argument: f"{argument.help} {as_sentence(argument.range_text)}", 84)
        plan = Plan.parse(self.fields.texts())
        self.cards = {finding.key: Card(finding) for finding in plan.findings()}
        side = QWidget()
        side.setLayout(column(self.fields, *self.cards.values(), None, spacing=6, margins=(12, 10, 12, 10)))
        area = scrolling(side)
        area.setFixedWidth(380)

        self.view, self.message = PlannerView(drift_map(plan)), Banner()
        self._title = label(style="title", wrap=True)
        self._title.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.buttons = {kind: QPushButton(f"Save {kind.upper()}…") for kind in ("csv", "svg", "png")}
        for kind, button in self.buttons.items():
            button.clicked.connect(partial(self._save, kind))
        top = row(self._title, *self.buttons.values(), spacing=6)
        note = label(f"{with_signs(SETTING)} Open means that none of these bounds decides.", "muted", wrap=True)
        plot = surface(QWidget())
        plot.setLayout(column(top, self.message, self.view, note, spacing=8, margins=(14, 10, 12, 10)))
        self.setLayout(row(area, plot, spacing=6))
        self.fields.edited.connect(self._compute)
        self.view.picked.connect(self._pick)
        self._compute()

    def _pick(self, error: float) -> None:
        # The axis holds still under the pointer.
        self._smallest = float(self.view.map.errors[0])
        self.fields.boxes["eps"].setText(f"{max(error, MIN_ERROR):.2g}")
        self._smallest = None

    def _compute(self) -> None:
        plan = self.fields.answer(Plan.parse)
        findings = {finding.key: finding for finding in plan.findings()} if plan else {}
        for key, card in self.cards.items():
            card.show_finding(findings.get(key))
        for widget in (self.view, *self.buttons.values()):
            widget.setEnabled(plan is not None)
        if plan:
            self.view.map = drift_map(plan, self._smallest)
            self._title.setText(self.view.map.title)
        self.view.update()

    def _save(self, kind: str, *_: object) -> None:
        try:
            if path := dialogs.ask_save_path(self, f"Save {kind.upper()}", self._folder / "plan", f".{kind}"):
                export.save(self.view.map, kind, path)
                self._folder = path.parent
                self.message.show_message(f"Saved {path.name}.", transient=True)
        except InputError as error:
            self.message.show_message(as_sentence(str(error)), "error")
