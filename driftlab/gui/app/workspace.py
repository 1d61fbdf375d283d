"""Everything that the start page covers: the editors, plots, tables and toolbar. It is built on first use."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSettings, QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QBoxLayout, QDockWidget, QMainWindow, QToolBar, QToolButton

from driftlab.charts.page import Page
from driftlab.charts.panels import ALL, figure_charts
from driftlab.charts.stream_export import Format
from driftlab.core.errors import InputError
from driftlab.gui.app.experiment_dock import ExperimentDock
from driftlab.gui.app.report_parts import plan_part, run_part, scan_part, sweep_part
from driftlab.gui.app.side_docks import SideDocks
from driftlab.gui.common import theme
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.widgets import as_sentence, bytes_setting, column, configure
from driftlab.gui.controls.progress_card import ProgressCard
from driftlab.gui.controls.run_controls import RunControls
from driftlab.gui.controls.steering import SteeringBar
from driftlab.gui.diagnosis.dock import DiagnosisDock
from driftlab.gui.documents.file_actions import FileActions
from driftlab.gui.editors.schedule import ScheduleEditor
from driftlab.gui.export.dialog import ExportDialog
from driftlab.gui.export.figure import Figure
from driftlab.gui.export.report_export import Part, ReportExport
from driftlab.gui.export.stream import StreamExport
from driftlab.gui.models.document import Document
from driftlab.gui.models.runner import Runner
from driftlab.gui.panels.area import PanelArea
from driftlab.gui.panels.bound_inspector import BoundInspector
from driftlab.gui.panels.maximiser import Maximiser
from driftlab.gui.panels.study import StudyView
from driftlab.gui.panels.table_height import TableHeight
from driftlab.gui.panels.tables import TablesDock
from driftlab.gui.retraining.window import RetrainingWindow
from driftlab.gui.sweep.mode import SweepMode
from driftlab.simulation.result import RunData
from driftlab.sweeps.result import SweepResult

_TOOLBAR = "gallery", "open", "save", "undo", "redo", "|", "run", "step", "stop", "restart", "|", "export"
_SINGLE_RUN_COMMANDS = "step", "faster", "slower", "whole-run", "what-changed"
_INSPECTOR_WIDTH, _DIAGNOSIS_WIDTH = 320, 420
_PLOTS_WIDTH, _SCAN_WIDTH = 760, 800
"""The widths that the centre needs to be read with ease."""


class Workspace:
    def __init__(
        self,
        window: QMainWindow,
        document: Document,
        runner: Runner,
        files: FileActions,
        banner: Banner,
        commands: dict[str, QAction],
        settings: QSettings,
    ) -> None:
        self._window, self._document, self._runner, self._files = window, document, runner, files
        self._banner, self._commands, self._settings = banner, commands, settings
        self._in_sweep = False
        self._hidden_docks: list[QDockWidget] = []
        self.experiment = ExperimentDock(document)
        self.presenting = False
        self.maximiser = Maximiser(window)
        document.replaced.connect(self.maximiser.restore)
        self.area = PanelArea(document, runner, self.export, self.maximiser)
        self.progress_card = ProgressCard(self.area, runner)
        self.study = StudyView(document, runner, self.maximiser)
        self.tables = TablesDock(document, runner, banner, files.default_stem)
        self.tables.add_button(self.maximiser.add(self.tables, self.tables.titleBarWidget()))
        self.tables.closed.connect(self.maximiser.restore)
        self._table_height = TableHeight(window, self.tables, [self.area, self.study])
        self.inspector = BoundInspector(document, runner)
        self.tables.bound_chosen.connect(self.inspector.inspect)
        self.steering = SteeringBar(document, runner, commands["drift-now"], self.area.scrubber)
        self.run_controls = RunControls(runner, settings, commands["run"], commands["stop"])
        self.sweep_mode = SweepMode(document, runner, files, banner, commands, settings)
        self.sweep_mode.cell_opened.connect(self.area.setFocus)
        views = [panel.view for panel in self.area.panels.values()]
        self.what_changed = DiagnosisDock(document, runner, views, files.default_stem, commands)
        widths: dict[QDockWidget, int] = {self.what_changed: _DIAGNOSIS_WIDTH, self.inspector: _INSPECTOR_WIDTH}
        self._side_docks = SideDocks(window, self.experiment, widths, self._centre_width)
        self.stream_export = StreamExport()
        self.report_export = ReportExport(document, runner, files, self._report_parts)
        self._report_exports = [self.report_export]
        self.retraining: RetrainingWindow | None = None
        docks = self.experiment, *self.area.docks.values(), self.tables, self.inspector
        self.dock_actions = [dock.toggleViewAction() for dock in docks]

    def install(self, centre: QBoxLayout) -> None:
        """Add the widgets to the window, which must have its size by now, and restore the saved layout."""
        window, sweep_mode = self._window, self.sweep_mode
        banners = self.stream_export, self.report_export, sweep_mode.message, sweep_mode.cell_banner
        centre.addLayout(column(*banners, margins=(2, 0, 6, 0)))
        centre.addWidget(self.what_changed.tabs)
        for widget in (self.what_changed.scan_page, self.area, self.study, sweep_mode.page):
            centre.addWidget(widget, stretch=1)
        window.setCorner(Qt.Corner.BottomLeftCorner, Qt.DockWidgetArea.LeftDockWidgetArea)
        window.setCorner(Qt.Corner.BottomRightCorner, Qt.DockWidgetArea.RightDockWidgetArea)
        # The View menu lists them only once it is opened, and their shortcuts must work before that.
        window.addActions(self.dock_actions)
        self._build_toolbar()
        self._document.changed.connect(self._update_state)
        self._runner.result_changed.connect(self._update_state)
        self._runner.status_changed.connect(self.experiment.refresh_findings)
        self.what_changed.shows_scan_changed.connect(self._update_state)
        self.what_changed.shows_scan_changed.connect(self.update_docks)
        self.maximiser.changed.connect(self._on_maximised)
        self._document.replaced.connect(self._table_height.reset)
        self.reset_layout()
        docks, panels = (bytes_setting(self._settings, key) for key in ("docks", "panels"))
        restored = window.restoreState(docks)
        self._update_state()
        if not restored:
            # Docks can be sized only once their container has its own size.
            for layout in filter(None, (window.layout(), centre)):
                layout.activate()
            self.reset_layout()
        self.area.restore(panels)
        self.area.show_defaults(set(str(self._settings.value("dismissed", "")).split()))

    def reset_layout(self) -> None:
        window = self._window
        self.maximiser.restore()
        window.addDockWidget(Qt.DockWidgetArea.BottomDockWidgetArea, self.tables)
        self.tables.setFloating(False)
        self.tables.show()
        self._side_docks.reset()
        self._table_height.reset()
        self.area.arrange()
        self.update_docks()

    def update_docks(self) -> None:
        """Hide the docks that the centre has no use or no room for, and show again those that it hid."""
        docks: list[QDockWidget] = []
        if self.sweep_mode.active:
            docks = [self.tables, self.inspector, self.what_changed]
        elif self.what_changed.shows_scan:
            docks = [self.tables, self.inspector]
        if self.presenting or self.maximiser.panel:
            docks += [dock for dock in (self.experiment, self.tables) if dock is not self.maximiser.panel]
        self._restore_docks(but=docks)
        for dock in docks:
            if not dock.isHidden():
                self._hidden_docks.append(dock)
                dock.hide()

    def toggle_maximised(self) -> None:
        """Maximise the panel that has the focus, or else the main one."""
        pages: tuple[PanelArea | StudyView, ...] = self.area, self.study
        self.maximiser.toggle_focused(next((page.main_panel() for page in pages if not page.isHidden()), None))

    def export(self, panel: str = ALL) -> None:
        if result := self._result_to_export():
            stem = self._files.default_stem()
            dialog = ExportDialog(self._window, result, panel, stem, self._runner.view_state, self._document)
            if isinstance(result, RunData):
                dialog.predictions_requested.connect(partial(self.stream_export.start_predictions, result, stem))
            dialog.report_requested.connect(self.export_report)
            dialog.open()

    def export_stream(self, format: Format) -> None:
        self.stream_export.start(self._document.session, self._files.default_stem(), format)

    def export_report(self) -> None:
        self.report_export.start()

    def plan_retraining(self) -> None:
        if self.retraining is None:
            # Each window shows the progress of the reports that are saved from it.
            export = ReportExport(self._document, self._runner, self._files, self._report_parts)
            self._report_exports.append(export)
            shared = [self._commands[name] for name in ("undo", "redo", "save", "explain")]
            self.retraining = RetrainingWindow(
                self._window, self._document, self._files.default_stem, export, export.start, shared
            )
            self.retraining.closed.connect(self._on_plan_closed)
            export.message_shown.connect(self._on_plan_report_message)
        self.retraining.open()

    def pack(self) -> None:
        session, stem = self._document.session, self._files.default_stem()
        cells = self.sweep_mode.runner.folder if session.sweep else None
        self.stream_export.start_pack(session, stem, self._runner.latest, cells)

    def copy_figure(self) -> None:
        if result := self._result_to_export():
            try:
                QApplication.clipboard().setImage(Figure(result, ALL, Page(), self._runner.view_state).image())
            except InputError as error:
                self._banner.show_message(f"{as_sentence(str(error))} Change it under Export.", "error")
                return
            self._banner.show_message("The figure is on the clipboard.", transient=True)

    def refresh(self) -> None:
        for widget in (self.area, self.study, self.tables, self.experiment, self.sweep_mode.page, self.what_changed):
            widget.refresh()
        if self.retraining:
            self.retraining.refresh()

    def save_layout(self) -> None:
        self.maximiser.restore()
        self._restore_docks()
        self._side_docks.separate()
        self._settings.setValue("docks", self._window.saveState())
        self._settings.setValue("panels", self.area.save())
        self._settings.setValue("dismissed", " ".join(self.area.update_dismissed()))

    def shut_down(self) -> None:
        # Qt leaves floating docks open, and would hide each only after deleting the widgets that it refers to.
        for dock in filter(QDockWidget.isFloating, self._window.findChildren(QDockWidget)):
            dock.hide()
        self.stream_export.shut_down()
        for export in self._report_exports:
            export.shut_down()
        if self.retraining:
            self.retraining.close()
            self.retraining.runner.shut_down()
        self.sweep_mode.runner.shut_down()
        self.what_changed.shut_down()

    def _centre_width(self) -> int:
        least = centre.minimumSizeHint().width() if (centre := self._window.centralWidget()) else 0
        return max(least, _SCAN_WIDTH if self.what_changed.shows_scan else _PLOTS_WIDTH)

    def _on_maximised(self) -> None:
        self._update_state()
        self.update_docks()
        self._table_height.reset()

    def _on_plan_closed(self) -> None:
        """A backtest that nobody can see stops, unless a report is waiting for it."""
        if self.retraining and not any(export.busy for export in self._report_exports):
            self.retraining.runner.cancel()

    def _on_plan_report_message(self, text: str, level: str) -> None:
        if self.retraining and self.retraining.isHidden():
            self._banner.show_message(text, level)

    def _report_parts(self) -> list[Part]:
        plan = [plan_part(self.retraining.runner)] if self.retraining else []
        is_study, sweeps = self._document.session.study is not None, self.sweep_mode
        last = sweep_part(sweeps.runner) if sweeps.active else run_part(self._runner, is_study)
        return [scan_part(self.what_changed.scanner), *plan, last]

    def _result_to_export(self) -> RunData | SweepResult | None:
        result = self.sweep_mode.active_runner.result
        try:
            if isinstance(result, RunData):
                figure_charts(result, ALL, self._runner.view_state)
        except InputError as error:
            self._banner.show_message(as_sentence(error.reason), "error")
            return None
        return result

    def _build_toolbar(self) -> None:
        bar = configure(QToolBar("Toolbar", self._window), objectName="toolbar", movable=False, iconSize=QSize(18, 18))
        bar.toggleViewAction().setVisible(False)
        for name in _TOOLBAR:
            if name == "|":
                bar.addSeparator()
                continue
            bar.addAction(action := configure(self._commands[name], icon=theme.icon(name)))
            if isinstance(button := bar.widgetForAction(action), QToolButton) and name in ("run", "export"):
                button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
                button.setObjectName("primary" if name == "run" else "")
        self._sweep_progress_action = bar.insertWidget(self._commands["export"], self.sweep_mode.progress)
        self._run_controls_action = bar.insertWidget(self._commands["export"], self.run_controls)
        self._window.addToolBar(bar)
        bar.show()

    def _restore_docks(self, but: Sequence[QDockWidget] = ()) -> None:
        while dock := next((dock for dock in self._hidden_docks if dock not in but), None):
            self._hidden_docks.remove(dock)
            dock.show()

    def _update_state(self) -> None:
        commands, in_sweep = self._commands, self.sweep_mode.active
        is_study, in_cell = self._document.session.study is not None, bool(self._document.parent_sweeps)
        # Hide one page before showing another: both at once would stretch the window beyond a small screen.
        if not in_sweep:
            self.sweep_mode.page.hide()
        shows_scan = self.what_changed.shows_scan and not (is_study or in_sweep)
        if not shows_scan:
            self.what_changed.scan_page.hide()
        if in_sweep or shows_scan:
            self.maximiser.restore()
        only_tables = self.maximiser.panel is self.tables
        self.area.setHidden(is_study or in_sweep or shows_scan or only_tables)
        if centre := self._window.centralWidget():
            centre.setContentsMargins(6 * shows_scan, 0, 0, 0)
        self.what_changed.scan_page.setVisible(shows_scan)
        self.study.setVisible(is_study and not (in_sweep or only_tables))
        self._sweep_progress_action.setVisible(in_sweep)
        self._run_controls_action.setVisible(not in_sweep)
        self.sweep_mode.cell_banner.setVisible(in_cell)
        if in_sweep != self._in_sweep:
            self._in_sweep = in_sweep
            for name in _SINGLE_RUN_COMMANDS:
                commands[name].setEnabled(not in_sweep)
            self.update_docks()
        self.sweep_mode.page.setVisible(in_sweep)
        for dock in self.area.docks.values():
            dock.toggleViewAction().setEnabled(not (is_study or in_sweep))
        commands["back-to-sweep"].setEnabled(in_cell)
        commands["vary"].setEnabled(not is_study)
        commands["plan-retraining"].setEnabled(not (is_study or in_sweep))
        commands["step-back"].setEnabled(self.area.scrubber.slider.isEnabled())
        commands["pin"].setEnabled(self.area.scrubber.pin.isEnabled())
        if self._runner.result:
            self.experiment.sweep.show_result(self._runner.result)
        if self._runner.result and (schedule := self.experiment.findChild(ScheduleEditor)):
            schedule.show_result(self._runner.result)
