"""The planner: the drift rates that a VC dimension and a target error allow, as numbers and as a plot."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from driftlab.charts.planner import planner_chart
from driftlab.gui.calculator.fields import ArgumentFields, value_label
from driftlab.gui.calculator.plot import PlannerFigure, PlannerPlot, category_colour
from driftlab.gui.calculator.symbols import with_symbols
from driftlab.gui.common import dialogs, theme
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.widgets import column, dot_icon, frame, label, row, scroll_area
from driftlab.gui.plotting.view import PlotView
from driftlab.theory.calculator.planner import ARGUMENTS, MIN_ERROR, SETTING, Finding, Plan


class PlannerView(PlotView):
    picked = Signal(float)
    """The error under the pointer, on a click or a drag."""

    def __init__(self) -> None:
        super().__init__(PlannerPlot(), "Drift rate against target error", min_height=280)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.viewport().setCursor(Qt.CursorShape.SplitHCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            x = min(max(self.map_to_box(event.position()).x(), 0), self.plot.box.width())
            self.picked.emit(float(self.plot.data_transform().x.invert(x)))


class FindingCard(QFrame):
    def __init__(self, finding: Finding) -> None:
        super().__init__()
        self.setObjectName("card")
        self._category, self._dot = finding.category, label()
        self.condition, self.explanation = value_label(16), label(style="muted", wrap=True)
        heading = row(self._dot, label(with_symbols(finding.title)), None)
        self.setLayout(column(heading, self.condition, self.explanation, spacing=1, margins=(10, 6, 10, 7)))

    def show_finding(self, finding: Finding | None) -> None:
        self.condition.setText(with_symbols(finding.condition) if finding else "–")
        self.explanation.setText(with_symbols(finding.explanation) if finding else "")
        self._dot.setPixmap(dot_icon(category_colour(self._category, theme.current())).pixmap(13))


class Planner(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._folder = Path()
        self._min_error: float | None = None
        self.fields = ArgumentFields(ARGUMENTS, 84)
        plan = Plan.parse(self.fields.texts())
        self.cards = {finding.key: FindingCard(finding) for finding in plan.findings()}
        area = scroll_area(minimumWidth=380, maximumWidth=380, focusPolicy=Qt.FocusPolicy.NoFocus)
        cards = column(self.fields, *self.cards.values(), None, spacing=6, margins=(12, 10, 12, 10))
        area.setWidget(frame(cards, "surface"))

        self.chart, self.view, self.message = planner_chart(plan), PlannerView(), Banner()
        self._title = label(style="title", wrap=True)
        self.buttons = {format: QPushButton(f"Save {format.upper()}…") for format in ("csv", "svg", "png")}
        for format, button in self.buttons.items():
            button.clicked.connect(partial(self._save, format))
        top = row(self._title, *self.buttons.values(), spacing=6, stretch=self._title)
        note = label(f"{with_symbols(SETTING)} Open means that none of these bounds decides.", "muted", wrap=True)
        plot = frame(column(top, self.message, self.view, note, spacing=8, margins=(14, 10, 12, 10)), "surface")
        self.setLayout(row(area, plot, spacing=6))
        self.fields.edited.connect(self._update)
        self.view.picked.connect(self._on_error_picked)
        self._update()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._update()
        super().changeEvent(event)

    def _on_error_picked(self, error: float) -> None:
        # The axis holds still under the pointer.
        self._min_error = float(self.chart.errors[0])
        self.fields.boxes["eps"].setText(f"{max(error, MIN_ERROR):.2g}")
        self._min_error = None

    def _update(self) -> None:
        plan = self.fields.evaluate(Plan.parse)
        findings = {finding.key: finding for finding in plan.findings()} if plan else {}
        for key, card in self.cards.items():
            card.show_finding(findings.get(key))
        for widget in list[QWidget]([self.view, *self.buttons.values()]):
            widget.setEnabled(plan is not None)
        if plan:
            self.chart = planner_chart(plan, self._min_error)
            self._title.setText(self.chart.title)
        self.view.show_chart(self.chart)
        self.view.plot.setOpacity(1 if plan else 0.25)

    def _save(self, format: str, *_: object) -> None:
        if path := dialogs.save_as(self.message, self._folder / "plan", format, PlannerFigure(self.chart).save):
            self._folder = path.parent
