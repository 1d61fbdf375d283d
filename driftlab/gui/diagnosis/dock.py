"""The dock that asks "What changed?" of the run that is shown."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QMainWindow, QMenu, QToolButton

from driftlab.charts.diagnosis import format_change_point
from driftlab.core.errors import InputError
from driftlab.diagnosis.change_points import (
    ChangePoint,
    list_change_points,
    periods_around,
    periods_around_step,
    split_in_half,
)
from driftlab.diagnosis.diagnose import diagnose
from driftlab.diagnosis.findings import Findings
from driftlab.diagnosis.sample import Periods
from driftlab.gui.common import theme
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.dialogs import ask_save_path
from driftlab.gui.common.dock import Dock
from driftlab.gui.common.tasks import TaskRunner, error_reason
from driftlab.gui.common.widgets import ComboBox, as_sentence, column, configure
from driftlab.gui.diagnosis.fields import PeriodFields
from driftlab.gui.diagnosis.figure import FindingsFigure
from driftlab.gui.diagnosis.pages import Pages
from driftlab.gui.diagnosis.period_selector import PeriodSelector
from driftlab.gui.models.document import Document
from driftlab.gui.models.runner import Runner
from driftlab.gui.panels.panel import PlotView
from driftlab.session.edits import same_results
from driftlab.session.model import Session
from driftlab.simulation.result import RunData

_WIDTH = 420


class DiagnosisDock(Dock):
    def __init__(self, document: Document, runner: Runner, views: Iterable[PlotView], stem: Callable[[], Path]) -> None:
        self._runner, self._stem = runner, stem
        self.findings: Findings | None = None
        """Of the periods in the fields, once they are in."""
        self._idle = True
        self._session: Session | None = None
        self._periods: Periods | None = None
        self._occasion: ChangePoint | None = None
        self._offered: dict[str, ChangePoint] = {}
        self.picker = ComboBox("Alarm or known change", lambda key: self._pick(self._offered.get(key)))
        self.fields, self.status, self.pages = PeriodFields(self.picker), Banner(), Pages()
        self._exports = [self._export_button(kind) for kind in ("png", "svg")]
        content = configure(QFrame(), objectName="surface", minimumWidth=300)
        layout = column(column(self.fields, self.status, margins=(10, 4, 10, 0)), self.pages, None)
        layout.setStretchFactor(self.pages, 1000)
        content.setLayout(layout)
        super().__init__("what changed?", content, *self._exports)

        self.selectors = [PeriodSelector(view) for view in views]
        for selectors in self.selectors:
            selectors.dragged.connect(self._choose)
            selectors.alarm_clicked.connect(self.ask_about)
            selectors.step_chosen.connect(self._ask_at)
        self.fields.edited.connect(lambda: self._choose(self.fields.periods))
        # Work starts once a drag rests, and the list of alarms need not follow every frame.
        self._settling, self._pause = (QTimer(self, singleShot=True, interval=wait) for wait in (250, 300))
        for timer, then in ((self._settling, self._start), (self._pause, self.refresh)):
            timer.timeout.connect(then)
        self._tasks = TaskRunner(self, "diagnosis")
        self._tasks.progress_changed.connect(lambda: self.status.message.setText(self._tasks.progress_text))
        runner.result_changed.connect(self._follow)
        document.replaced.connect(self._forget)
        self.visibilityChanged.connect(self.refresh)

    @property
    def busy(self) -> bool:
        return self._settling.isActive() or self._tasks.busy

    def open(self) -> None:
        window = self.parentWidget()
        if self.isHidden() and isinstance(window, QMainWindow):
            self.show()
            window.resizeDocks([self], [_WIDTH], Qt.Orientation.Horizontal)
        self.raise_()
        self.refresh()
        self.picker.setFocus()

    def ask_about(self, occasion: ChangePoint) -> None:
        self.open()
        self._pick(occasion)

    def refresh(self) -> None:
        result = self._result() if self.isVisible() else None
        self.fields.setEnabled(result is not None)
        if result is None:
            self._idle = True
            self._withdraw("Run an experiment on a stream, and two periods of it can be compared here.")
            self._show_regions(None)
            self.fields.show_times(None)
            return
        known, self._session = self._session, result.session
        same = known is not None and (known is result.session or same_results(known, result.session))
        if self._idle or not same:
            self._idle = False
            if self._periods and self._periods.after.end <= result.length:
                self._choose(self._periods, self._occasion if same else None)
            else:
                self._pick(next(iter(list_change_points(result)), None), afresh=True)
        self._list(result)
        self.fields.show_times(result.clock)

    def shut_down(self) -> None:
        self._withdraw("")
        self._pause.stop()
        self._tasks.shut_down()

    def _result(self) -> RunData | None:
        result = self._runner.result
        return None if result is None or result.session.study else result

    def _follow(self) -> None:
        if self.isVisible() and not self._pause.isActive():
            self._pause.start()

    def _forget(self) -> None:
        self._session = self._periods = self._occasion = None
        self.refresh()

    def _list(self, result: RunData) -> None:
        if not self.picker.view().isVisible():
            occasions = dict.fromkeys([*list_change_points(result), *filter(None, [self._occasion])])
            self._offered = {str(one): one for one in occasions if (one.learner or 0) < len(result.learners)}
            titles = {key: format_change_point(one, result.session, result.clock) for key, one in self._offered.items()}
            self.picker.set_options({"": "Periods of your own", **titles}, str(self._occasion))

    def _ask_at(self, step: int) -> None:
        self.open()
        self._attempt(lambda result: periods_around_step(step, result.length), None)

    def _pick(self, occasion: ChangePoint | None, afresh: bool = False) -> None:
        if occasion:
            self._attempt(lambda result: periods_around(result, occasion), occasion)
        elif afresh:
            self._attempt(lambda result: split_in_half(result.length), None)

    def _attempt(self, find: Callable[[RunData], Periods], occasion: ChangePoint | None) -> None:
        if result := self._result():
            try:
                self._choose(find(result), occasion)
            except InputError as error:
                self._withdraw(as_sentence(error.reason), "error")

    def _choose(self, periods: Periods, occasion: ChangePoint | None = None) -> None:
        if (result := self._result()) is None:
            return
        self._occasion = occasion
        self.fields.show_periods(periods, result.length)
        self.fields.show_times(result.clock)
        self._list(result) if occasion else self.picker.setCurrentIndex(0)
        try:
            periods.check(result.length)
        except InputError as error:
            self._withdraw(as_sentence(error.reason), "error")
            self._show_regions(None)
            return
        self._periods = periods
        self._show_regions(periods)
        self._withdraw("Comparing…")
        self.status.set_action("Cancel", self._cancel)
        self._settling.start()

    def _show_regions(self, periods: Periods | None) -> None:
        for selectors in self.selectors:
            selectors.show_periods(periods)

    def _withdraw(self, reason: str, level: str = "info") -> None:
        """Stop the work, and take down findings that no longer answer the question."""
        self._settling.stop()
        self._tasks.abandon()
        self._show(None)
        self.status.show_message(reason, level)

    def _cancel(self) -> None:
        self._withdraw("Cancelled.")
        self.status.set_action("Compare", lambda: self._choose(self.fields.periods, self._occasion))

    def _start(self) -> None:
        if self._session and self._periods:
            by_alarm = self._occasion is not None and self._occasion.learner is not None
            compare = partial(diagnose, self._session, self._periods, by_alarm=by_alarm)
            self._tasks.start(compare, self._on_result, self._on_error, "Starting")

    def _on_result(self, findings: Findings) -> None:
        self._withdraw("")
        self._show(findings)

    def _on_error(self, error: Exception) -> None:
        self._withdraw(as_sentence(error_reason(error)), "error")

    def _show(self, found: Findings | None) -> None:
        self.findings = found
        if found:
            self.pages.show_findings(found)
        self.pages.setVisible(found is not None)
        for export in self._exports:
            export.setEnabled(found is not None)

    def _export_button(self, kind: str) -> QToolButton:
        name = f"Save the findings as {kind.upper()}"
        export = configure(QToolButton(), text=kind.upper(), icon=theme.icon("export"), toolTip=name)
        configure(export, accessibleName=name, toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        export.clicked.connect(partial(self._export, kind, True))
        if kind == "png":
            export.setMenu(menu := QMenu(export))
            configure(export, objectName="split", popupMode=QToolButton.ToolButtonPopupMode.MenuButtonPopup)
            menu.addAction("Save without the session…", partial(self._export, kind, False))
        return export

    def _export(self, kind: str, embed: bool, *_: object) -> None:
        found, session, stem = self.findings, self._session, Path(f"{self._stem()}-changed")
        try:
            if found and session and (path := ask_save_path(self, f"Save {kind.upper()}", stem, f".{kind}")):
                FindingsFigure(found, session).save(kind, path, embed)
                self.status.show_message(f"Saved {path.name}.", transient=True)
        except InputError as error:
            self.status.show_message(as_sentence(str(error)), "error")
