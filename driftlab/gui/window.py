"""The main window."""

from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

from driftlab.charts.page import Page
from driftlab.charts.panels import ALL
from driftlab.charts.rows import Format
from driftlab.gui import dialogs, focus, menus, theme
from driftlab.gui.calculator.window import Calculator
from driftlab.gui.diagnosis.dock import WhatChanged
from driftlab.gui.editors.experiment import Experiment
from driftlab.gui.editors.schedule import ScheduleEditor
from driftlab.gui.export.dialog import ExportDialog
from driftlab.gui.export.figure import Figure
from driftlab.gui.export.stream import StreamExport
from driftlab.gui.filing import Filing
from driftlab.gui.gallery.curtain import Curtain
from driftlab.gui.header import Header
from driftlab.gui.importing.entrances import close_previews
from driftlab.gui.inspector import Inspector
from driftlab.gui.models.document import Document
from driftlab.gui.models.runner import Runner
from driftlab.gui.panels.area import PanelArea
from driftlab.gui.panels.study import StudyView
from driftlab.gui.panels.tables import Tables
from driftlab.gui.plugging import Plugging
from driftlab.gui.rescue import Rescue
from driftlab.gui.steering import SteeringBar
from driftlab.gui.sweep.mode import SweepMode
from driftlab.gui.transport import Transport
from driftlab.gui.widgets import column, configure
from driftlab.simulation.result import Result
from driftlab.sweeps.result import SweepResult


class Window(QMainWindow):
    def __init__(self, settings: QSettings) -> None:
        super().__init__()
        configure(self, acceptDrops=True, windowIcon=theme.icon("driftlab"))
        self._settings = settings
        self._unarranged = True
        self.theme_name = str(settings.value("theme", "system"))
        self._apply_theme()
        focus.Rings(self)
        self.document = Document(self)
        self.runner = Runner(self.document)
        self.header = Header(self.document, self.runner)
        self.plugging = Plugging(self)
        self.filing = Filing(self, self.document, self.runner, self.header.message, settings)
        drafts = Path(settings.fileName()).parent / "unsaved"
        self.rescue = Rescue(self.document, self.filing.may_discard, self.header.message, drafts)
        self.gallery = Curtain(self, self.filing, self.header, self.rescue)
        self.document.replaced.connect(self.gallery.lift)
        self.filing.find_plugin = self.plugging.choose
        self.experiment = Experiment(self.document)
        self.area = PanelArea(self.document, self.runner, self.export)
        self.study = StudyView(self.document, self.runner)
        self.tables = Tables(self.document, self.runner)
        self.inspector = Inspector(self.document, self.runner)
        self.tables.bound_chosen.connect(self.inspector.inspect)
        self.steering = SteeringBar(self.document, self.runner)
        self.sweeping = SweepMode(self, settings)
        views = [panel.view for panel in self.area.panels.values()]
        self.what_changed = WhatChanged(self.document, self.runner, views, self.filing.stem)
        centre = QWidget()
        self.stream_export = StreamExport()
        exporting = column(self.stream_export, self.sweeping.message, self.sweeping.way_back, margins=(2, 0, 6, 0))
        layout = column(self.header, exporting, self.area, self.steering, self.study, self.sweeping.page, spacing=0)
        for part in (self.area, self.study, self.sweeping.page):
            layout.setStretchFactor(part, 1)
        centre.setLayout(layout)
        self.setCentralWidget(centre)
        self.setCorner(Qt.Corner.BottomLeftCorner, Qt.DockWidgetArea.LeftDockWidgetArea)
        self.setCorner(Qt.Corner.BottomRightCorner, Qt.DockWidgetArea.RightDockWidgetArea)

        self.commands = menus.commands(self)
        self.transport = Transport(self.runner, settings, self.commands["run"], self.commands["stop"])
        menus.build_menus(self)
        menus.build_toolbar(self, self.transport)
        self.sweeping.take_controls()
        self.document.changed.connect(self._show_state)
        self.runner.result_changed.connect(self._show_state)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self._show_state()
        self._restore_layout()
        self.area.setFocus()

    def arrange(self) -> None:
        """The layout of a first launch."""
        side = Qt.DockWidgetArea
        for area, dock in ((side.LeftDockWidgetArea, self.experiment), (side.BottomDockWidgetArea, self.tables)):
            self.addDockWidget(area, dock)
            dock.setFloating(False)
            dock.show()
        for aside in (self.inspector, self.what_changed):
            self.addDockWidget(side.RightDockWidgetArea, aside)
            aside.setFloating(False)
            aside.hide()
        roomy = self.height() > 900
        self.resizeDocks([self.experiment], [360 if roomy else 320], Qt.Orientation.Horizontal)
        self.resizeDocks([self.tables], [180 if roomy else 128 if self.height() > 600 else 90], Qt.Orientation.Vertical)
        self.area.arrange()
        self.sweeping.arrange()

    def shown(self) -> Result | SweepResult | None:
        return self.sweeping.runner.result if self.sweeping.on else self.runner.result

    def export(self, panel: str) -> None:
        if result := self.shown():
            ExportDialog(self, result, panel, self.filing.stem()).open()

    def export_stream(self, format: Format) -> None:
        self.stream_export.ask(self.document.session, self.filing.stem(), format)

    def copy_figure(self) -> None:
        if result := self.shown():
            QApplication.clipboard().setImage(Figure(result, ALL, Page()).image())
            self.header.message.say("The figure is on the clipboard.", briefly=True)

    def change_speed(self, notches: int) -> None:
        self.transport.speed.setValue(self.transport.speed.value() + notches)

    def set_theme(self, name: str) -> None:
        self.theme_name = name
        self._settings.setValue("theme", name)
        self._follow_system()

    def about(self) -> None:
        text = f"driftlab {version('driftlab')}\nA lab for learning under drift, under the MIT licence."
        dialogs.ask(self, text, dialogs.Answer.Close)

    def focusNextPrevChild(self, next: bool) -> bool:
        return focus.tab(self, next) or super().focusNextPrevChild(next)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        event.acceptProposedAction()
        # Later, since the program that the file was dragged from waits for this to return.
        QTimer.singleShot(0, self, lambda: self.filing.open(path))

    def showEvent(self, event: QShowEvent) -> None:
        if self._unarranged:
            # Docks can be sized only once the window has its own size.
            self._unarranged = False
            self.arrange()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.filing.may_discard():
            event.ignore()
            return
        self.sweeping.restore_docks()
        if self.isVisible():
            self._settings.setValue("geometry", self.saveGeometry())
            self._settings.setValue("docks", self.saveState())
            self._settings.setValue("panels", self.area.saveState())
            self._settings.setValue("dismissed", " ".join(self.area.note_dismissals()))
        for calculator in self.findChildren(Calculator):
            calculator.close()
        close_previews(self)
        self.hide()
        self.rescue.shut_down()
        self.filing.keeping.shut_down()
        self.stream_export.shut_down()
        self.sweeping.runner.shut_down()
        self.what_changed.shut_down()
        self.runner.shut_down()

    def _restore_layout(self) -> None:
        def stored(key: str) -> QByteArray:
            value = self._settings.value(key)
            return value if isinstance(value, QByteArray) else QByteArray()

        if not self.restoreGeometry(stored("geometry")):
            room = self.screen().availableSize()
            self.resize(min(room.width(), 1600), min(room.height() - 30, 980))
        self.arrange()
        self._unarranged = not (self.restoreState(stored("docks")) and self.area.restoreState(stored("panels")))
        self.area.show_relevant(set(str(self._settings.value("dismissed", "")).split()))

    def _apply_theme(self) -> None:
        dark_system = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = self.theme_name == "dark" or (self.theme_name == "system" and dark_system)
        theme.apply(theme.DARK if dark else theme.LIGHT)

    def _follow_system(self) -> None:
        self._apply_theme()
        for part in (self.area, self.study, self.tables, self.experiment, self.sweeping.page, self.what_changed):
            part.refresh()

    def _show_state(self) -> None:
        self.setWindowTitle(f"{self.document.name.replace('[*]', '')}[*] – driftlab")
        self.sweeping.make_way()
        self.area.setHidden(self.document.session.study is not None or self.sweeping.on)
        self.study.setVisible(self.area.isHidden() and not self.sweeping.on)
        self.sweeping.show_state()
        self.setWindowModified(self.document.modified)
        self.commands["undo"].setEnabled(bool(self.document.past))
        self.commands["redo"].setEnabled(bool(self.document.future))
        for name in ("export-csv", "export-arff"):
            self.commands[name].setEnabled(self.document.session.study is None)
        self.commands["step-back"].setEnabled(self.area.scrubber.slider.isEnabled())
        self.commands["pin"].setEnabled(self.area.scrubber.pin.isEnabled())
        self.commands["unpin"].setEnabled(bool(self.runner.ghosts))
        for name in ("export", "copy-figure"):
            self.commands[name].setEnabled(self.runner.result is not None or self.sweeping.on)
        if self.runner.result and (schedule := self.experiment.findChild(ScheduleEditor)):
            schedule.show_result(self.runner.result)
