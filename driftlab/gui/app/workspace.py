"""All of the window that the start page covers: editors, plots, tables and the toolbar."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QApplication, QVBoxLayout

from driftlab.charts.page import Page
from driftlab.charts.panels import ALL
from driftlab.charts.stream_export import Format
from driftlab.gui.app import actions
from driftlab.gui.common.widgets import bytes_setting, column
from driftlab.gui.controls.run_controls import RunControls
from driftlab.gui.controls.steering import SteeringBar
from driftlab.gui.diagnosis.dock import DiagnosisDock
from driftlab.gui.editors.experiment import Experiment
from driftlab.gui.editors.schedule import ScheduleEditor
from driftlab.gui.export.dialog import ExportDialog
from driftlab.gui.export.figure import Figure
from driftlab.gui.export.stream import StreamExport
from driftlab.gui.panels.area import PanelArea
from driftlab.gui.panels.bound_inspector import BoundInspector
from driftlab.gui.panels.study import StudyView
from driftlab.gui.panels.tables import TablesDock
from driftlab.gui.sweep.mode import SweepMode
from driftlab.simulation.result import RunData
from driftlab.sweeps.result import SweepResult

if TYPE_CHECKING:
    from driftlab.gui.app.main_window import MainWindow


class Workspace:
    experiment: Experiment
    area: PanelArea
    study: StudyView
    tables: TablesDock
    inspector: BoundInspector
    steering: SteeringBar
    sweep_mode: SweepMode
    what_changed: DiagnosisDock
    stream_export: StreamExport
    run_controls: RunControls

    def __init__(self, window: "MainWindow", settings: QSettings) -> None:
        self._window, self._settings = window, settings
        document, runner, commands = window.document, window.runner, window.commands
        self.experiment = Experiment(document)
        self.area = PanelArea(document, runner, self.export)
        self.study = StudyView(document, runner)
        self.tables = TablesDock(document, runner)
        self.inspector = BoundInspector(document, runner)
        self.tables.bound_chosen.connect(self.inspector.inspect)
        self.steering = SteeringBar(document, runner, commands["drift-now"], window.centralWidget())
        self.sweep_mode = SweepMode(window, settings)
        views = [panel.view for panel in self.area.panels.values()]
        self.what_changed = DiagnosisDock(document, runner, views, window.file_actions.stem)
        self.stream_export = StreamExport()
        self.run_controls = RunControls(runner, settings, commands["run"], commands["stop"])

    def install(self, centre: QVBoxLayout) -> None:
        """Move into the window, which has its size by now, and lay out as the last launch left it."""
        window, sweep_mode = self._window, self.sweep_mode
        centre.addLayout(column(self.stream_export, sweep_mode.message, sweep_mode.way_back, margins=(2, 0, 6, 0)))
        for part in (self.area, self.steering, self.study, sweep_mode.page):
            centre.addWidget(part, stretch=part is not self.steering)
        window.setCorner(Qt.Corner.BottomLeftCorner, Qt.DockWidgetArea.LeftDockWidgetArea)
        window.setCorner(Qt.Corner.BottomRightCorner, Qt.DockWidgetArea.RightDockWidgetArea)
        actions.list_docks(window, [self.experiment, *self.area.docks.values(), self.tables, self.inspector])
        actions.build_toolbar(window, self.run_controls)
        sweep_mode.take_controls()
        window.document.changed.connect(self._show_state)
        window.runner.result_changed.connect(self._show_state)
        self.arrange()
        docks, panels = (bytes_setting(self._settings, key) for key in ("docks", "panels"))
        restored = window.restoreState(docks) and self.area.restoreState(panels)
        self._show_state()
        if not restored:
            # Docks can be sized only once what holds them has its own size.
            for layout in filter(None, (window.layout(), centre)):
                layout.activate()
            self.arrange()
        self.area.show_relevant(set(str(self._settings.value("dismissed", "")).split()))

    def arrange(self) -> None:
        """The layout of a first launch."""
        window, side = self._window, Qt.DockWidgetArea
        for area, dock in ((side.LeftDockWidgetArea, self.experiment), (side.BottomDockWidgetArea, self.tables)):
            window.addDockWidget(area, dock)
            dock.setFloating(False)
            dock.show()
        for aside in (self.inspector, self.what_changed):
            window.addDockWidget(side.RightDockWidgetArea, aside)
            aside.setFloating(False)
            aside.hide()
        roomy = window.height() > 900
        window.resizeDocks([self.experiment], [360 if roomy else 320], Qt.Orientation.Horizontal)
        height = 180 if roomy else 128 if window.height() > 600 else 90
        window.resizeDocks([self.tables], [height], Qt.Orientation.Vertical)
        self.area.arrange()
        self.sweep_mode.arrange()

    def shown(self) -> RunData | SweepResult | None:
        return self.sweep_mode.runner.result if self.sweep_mode.on else self._window.runner.result

    def export(self, panel: str = ALL) -> None:
        if result := self.shown():
            ExportDialog(
                self._window, result, panel, self._window.file_actions.stem(), self._window.runner.view_state
            ).open()

    def export_stream(self, format: Format) -> None:
        self.stream_export.start(self._window.document.session, self._window.file_actions.stem(), format)

    def copy_figure(self) -> None:
        if result := self.shown():
            figure = Figure(result, ALL, Page(), self._window.runner.view_state)
            QApplication.clipboard().setImage(figure.image())
            self._window.header.message.show_message("The figure is on the clipboard.", transient=True)

    def change_speed(self, notches: int) -> None:
        self.run_controls.speed.setValue(self.run_controls.speed.value() + notches)

    def refresh(self) -> None:
        for part in (self.area, self.study, self.tables, self.experiment, self.sweep_mode.page, self.what_changed):
            part.refresh()

    def remember_layout(self) -> None:
        self.sweep_mode.restore_docks()
        self._settings.setValue("docks", self._window.saveState())
        self._settings.setValue("panels", self.area.saveState())
        self._settings.setValue("dismissed", " ".join(self.area.update_dismissed()))

    def shut_down(self) -> None:
        self.stream_export.shut_down()
        self.sweep_mode.runner.shut_down()
        self.what_changed.shut_down()

    def _show_state(self) -> None:
        window = self._window
        self.sweep_mode.make_way()
        self.area.setHidden(window.document.session.study is not None or self.sweep_mode.on)
        self.study.setVisible(self.area.isHidden() and not self.sweep_mode.on)
        self.sweep_mode.show_state()
        window.commands["step-back"].setEnabled(self.area.scrubber.slider.isEnabled())
        window.commands["pin"].setEnabled(self.area.scrubber.pin.isEnabled())
        if window.runner.result and (schedule := self.experiment.findChild(ScheduleEditor)):
            schedule.show_result(window.runner.result)
