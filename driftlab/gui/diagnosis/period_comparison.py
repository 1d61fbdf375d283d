"""The two-period view, which compares two periods of the run or the scan that is shown."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from driftlab.charts.captions import optional_stream_caption
from driftlab.charts.diagnosis import format_change_point
from driftlab.charts.scan.wording import change_title
from driftlab.core.errors import InputError
from driftlab.diagnosis import change_points
from driftlab.diagnosis.change_points import ChangePoint, list_change_points
from driftlab.diagnosis.diagnose import describe_stream, diagnose
from driftlab.diagnosis.findings import Findings
from driftlab.diagnosis.sample import Periods
from driftlab.diagnosis.scan.result import Scan
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.tasks import TaskRunner, error_reason
from driftlab.gui.common.widgets import ComboBox, as_sentence, column
from driftlab.gui.diagnosis.fields import PeriodFields
from driftlab.gui.diagnosis.figure import FindingsFigure
from driftlab.gui.diagnosis.pages import FindingsTabs
from driftlab.gui.diagnosis.period_selector import PeriodSelector
from driftlab.gui.diagnosis.scanner import Scanner
from driftlab.gui.models.document import Document
from driftlab.gui.models.runner import Runner
from driftlab.session.checksums import without_outdated_warnings
from driftlab.session.edits import same_examples, same_results
from driftlab.session.model import Session
from driftlab.simulation.result import RunData

_CHOSEN_BY_SCAN = "The scan chose the periods from these same examples, so p-values may be too small."


class PeriodComparison(QWidget):
    requested = Signal()
    """The user asked for it on a plot, so it must be shown."""
    findings_changed = Signal()
    change_selected = Signal(object)
    """The index of the scan's change whose periods are compared, or None."""

    def __init__(self, document: Document, runner: Runner, scanner: Scanner, selectors: list[PeriodSelector]) -> None:
        super().__init__()
        self._document, self._runner, self._scanner, self.selectors = document, runner, scanner, selectors
        self.follows_scan = False
        """Whether the scan is shown and not the run. It is of the session as it is now, even if no run is."""
        self._run_error = runner.status.error
        self._unrun: RunData | None = None
        """The stream of a scan, or of a run that was refused, as one without labels is."""
        self.findings: Findings | None = None
        """For the periods in the fields, once they have been computed."""
        self._idle = True
        self._session: Session | None = None
        self._periods: Periods | None = None
        self._change_point: ChangePoint | None = None
        self._listed: dict[str, ChangePoint] = {}
        self.picker = ComboBox("Change or alarm", self._on_picked)
        self.fields, self.status, self.pages = PeriodFields(self.picker), Banner(), FindingsTabs()
        layout = column(column(self.fields, self.status, margins=(10, 4, 10, 0)), self.pages, None)
        layout.setStretchFactor(self.pages, 1000)
        self.setLayout(layout)

        for selector in self.selectors:
            selector.dragged.connect(self._set_periods)
            selector.alarm_clicked.connect(self._open_at_point)
            selector.step_chosen.connect(self._open_at_step)
        self.fields.edited.connect(lambda: self._set_periods(self.fields.periods))
        # Work starts once a drag pauses, and the list of alarms need not follow every frame.
        self._start_timer = QTimer(self, singleShot=True, interval=250)
        self._start_timer.timeout.connect(self._start)
        self._refresh_timer = QTimer(self, singleShot=True, interval=300)
        self._refresh_timer.timeout.connect(self.refresh)
        self._tasks = TaskRunner(self, "diagnosis")
        self._tasks.progress_changed.connect(lambda: self.status.message.setText(self._tasks.progress_text))
        runner.result_changed.connect(self._on_result_changed)
        runner.status_changed.connect(self._on_status_changed)
        document.replaced.connect(self._on_document_replaced)
        document.changed.connect(self._drop_outdated_warnings)
        scanner.outdated.connect(self._on_stream_edited)

    @property
    def busy(self) -> bool:
        return self._start_timer.isActive() or self._tasks.busy

    def compare_change(self, index: int) -> None:
        if scan := self._scanner.scan:
            self._periods, self._change_point, self._idle = scan.changes[index].periods, None, True
            self.refresh()

    def refresh(self) -> None:
        result = self._result() if self.isVisible() else None
        self.fields.setEnabled(result is not None)
        if result is None:
            self._idle = True
            self._reset("Run an experiment on a stream, and two periods of it can be compared here.")
            self._show_periods(None)
            self.fields.show_times(None)
            if self.isVisible() and (self._run_error or self.follows_scan) and not self._document.session.study:
                self._reset("Reading the stream…")
                describe = partial(describe_stream, self._document.session)
                self._tasks.start(describe, self._on_stream_described, self._on_error, "Starting")
            return
        previous, self._session = self._session, result.session
        same = previous is not None and (previous is result.session or same_results(previous, result.session))
        if self._idle or not same:
            self._idle = False
            if self._periods and self._periods.after.end <= result.length:
                self._set_periods(self._periods, self._change_point if same else None)
            elif points := list_change_points(result):
                self._select_point(points[0])
            else:
                self._try_periods(lambda result: change_points.split_in_half(result.length))
        self._list_change_points(result)
        self.fields.show_times(result.time_axis)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.refresh()

    def shut_down(self) -> None:
        self._reset("")
        self._refresh_timer.stop()
        self._tasks.shut_down()

    def _result(self) -> RunData | None:
        run = None if self.follows_scan and self._runner.stale else self._runner.result
        result = run or (self._unrun if self._run_error or self.follows_scan else None)
        return None if result is None or result.session.study else result

    def _on_stream_described(self, stream: RunData) -> None:
        self._unrun = stream
        self.refresh()

    def _on_status_changed(self) -> None:
        if (error := self._runner.status.error) is not self._run_error:
            self._run_error, self._unrun, self._idle = error, None, True
            self._on_result_changed()

    def _on_stream_edited(self) -> None:
        self._unrun = None
        self._on_result_changed()

    def _on_result_changed(self) -> None:
        if self.isVisible() and not self._refresh_timer.isActive():
            self._refresh_timer.start()

    def _on_document_replaced(self) -> None:
        self._session = self._periods = self._change_point = self._unrun = None
        self.refresh()

    def _list_change_points(self, result: RunData) -> None:
        if not self.picker.view().isVisible():
            points = [*list_change_points(result), *filter(None, [self._change_point])]
            points = [point for point in points if (point.learner or 0) < len(result.learners)]
            self._listed = {str(point): point for point in points}
            titles = {str(point): format_change_point(point, result.session, result.time_axis) for point in points}
            scan, index = self._current_scan(), self._scanned_change()
            found = {str(each): change_title(scan, each) for each in range(len(scan.changes))} if scan else {}
            chosen = str(self._change_point or index)
            self.picker.set_options({"": "Custom periods", **found, **titles}, chosen)

    def _current_scan(self) -> Scan | None:
        """The scan, unless the run that is compared is of another stream."""
        scan = self._scanner.scan
        return scan if scan and self._session and same_examples(scan.session, self._session) else None

    def _scanned_change(self) -> int | None:
        """The change of the scan whose periods are those in the fields."""
        scan, periods = self._current_scan(), self.fields.periods
        return next((index for index, each in enumerate(scan.changes if scan else ()) if each.periods == periods), None)

    def _on_picked(self, key: str) -> None:
        self.compare_change(int(key)) if key.isdecimal() else self._select_point(self._listed.get(key))

    def _open_at_point(self, point: ChangePoint) -> None:
        self.requested.emit()
        self._select_point(point)

    def _open_at_step(self, step: int) -> None:
        self.requested.emit()
        self._try_periods(lambda result: change_points.periods_around_step(step, result.length))

    def _select_point(self, point: ChangePoint | None) -> None:
        if point:
            self._try_periods(lambda result: change_points.periods_around(result, point), point)

    def _try_periods(self, find: Callable[[RunData], Periods], point: ChangePoint | None = None) -> None:
        if result := self._result():
            try:
                self._set_periods(find(result), point)
            except InputError as error:
                self._reset(as_sentence(error.reason), "error")

    def _set_periods(self, periods: Periods, point: ChangePoint | None = None) -> None:
        if (result := self._result()) is None:
            return
        self._change_point = point
        self.fields.show_periods(periods, result.length, result.time_axis)
        index = self._scanned_change()
        self._list_change_points(result) if point or index is not None else self.picker.setCurrentIndex(0)
        self.change_selected.emit(index)
        try:
            periods.check(result.length)
        except InputError as error:
            self._reset(as_sentence(error.reason), "error")
            self._show_periods(None)
            return
        self._periods = periods
        self._show_periods(periods)
        self._reset("Comparing…")
        self.status.set_action("Cancel", self._cancel)
        self._start_timer.start()

    def _show_periods(self, periods: Periods | None) -> None:
        for selector in self.selectors:
            selector.show_periods(periods)

    def _reset(self, reason: str, level: str = "info") -> None:
        """Stop the comparison, and show a message in place of findings that no longer apply."""
        self._start_timer.stop()
        self._tasks.abandon()
        self._show_findings(None)
        self.status.show_message(reason, level)

    def _cancel(self) -> None:
        self._reset("Cancelled.")
        self.status.set_action("Compare", lambda: self._set_periods(self.fields.periods, self._change_point))

    def _start(self) -> None:
        if self._session and self._periods:
            by_alarm = self._change_point is not None and self._change_point.learner is not None
            compare = partial(diagnose, self._session, self._periods, by_alarm=by_alarm)
            self._tasks.start(compare, self._on_compared, self._on_error, "Starting")

    def _on_error(self, error: Exception) -> None:
        self._reset(as_sentence(error_reason(error)), "error")

    def _on_compared(self, findings: Findings) -> None:
        if self._change_point is None and self._scanned_change() is not None:
            findings = replace(findings, warnings=(*findings.warnings, _CHOSEN_BY_SCAN))
        self._show_findings(without_outdated_warnings(findings, self._document.session.stream))

    def _drop_outdated_warnings(self) -> None:
        findings = self.findings and without_outdated_warnings(self.findings, self._document.session.stream)
        if findings is not self.findings:
            self._show_findings(findings)

    def _show_findings(self, findings: Findings | None) -> None:
        self.findings = findings
        if findings and self._session:
            self.status.show_message("")
            self.pages.show_findings(findings, optional_stream_caption(self._session.stream, findings.label))
        self.pages.setVisible(findings is not None)
        self.findings_changed.emit()

    def figure(self, with_session: bool) -> FindingsFigure | None:
        if self.findings and self._session:
            return FindingsFigure(self.findings, self._session, with_session=with_session)
        return None
