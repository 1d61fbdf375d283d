"""The main window. It starts as menus and the start page, and gets its workbench when that is first wanted."""

from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

from driftlab.core.files import Inputs
from driftlab.gui.app import actions
from driftlab.gui.app.plugin_loader import PluginLoader
from driftlab.gui.common import dialogs, focus, theme
from driftlab.gui.common.widgets import bytes_setting, column, configure
from driftlab.gui.controls.header import Header
from driftlab.gui.documents.crash_recovery import CrashRecovery
from driftlab.gui.documents.file_actions import FileActions
from driftlab.gui.gallery.overlay import GalleryOverlay
from driftlab.gui.importing.open_preview import close_previews
from driftlab.gui.models.document import Document
from driftlab.gui.models.runner import Runner

if TYPE_CHECKING:
    from driftlab.gui.app.workspace import Workspace


class MainWindow(QMainWindow):
    closing = Signal()

    def __init__(self, settings: QSettings) -> None:
        super().__init__()
        configure(self, acceptDrops=True, windowIcon=theme.icon("driftlab"))
        self._settings = settings
        self._bench: Workspace | None = None
        self.theme_name = str(settings.value("theme", "system"))
        self._apply_theme()
        focus.Rings(self)
        self.document = Document(self)
        self.runner = Runner(self.document)
        self.header = Header(self.document, self.runner)
        self.plugin_loader = PluginLoader(self)
        self.file_actions = FileActions(self, self.document, self.runner, self.header.message, settings)
        drafts = Path(settings.fileName()).parent / "unsaved"
        self.crash_recovery = CrashRecovery(self.document, self.file_actions.may_discard, self.header.message, drafts)
        self.gallery = GalleryOverlay(self, self.file_actions, self.header, self.crash_recovery)
        self.gallery.dismissed.connect(self._furnish)
        self.document.replaced.connect(self.gallery.dismiss)
        self.file_actions.find_plugin = self.plugin_loader.choose
        self._centre, centre = column(self.header, spacing=0), QWidget()
        centre.setLayout(self._centre)
        self.setCentralWidget(centre)

        self.commands = actions.commands(self)
        actions.build_menus(self)
        self.document.changed.connect(self._show_state)
        self.runner.result_changed.connect(self._show_state)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self._show_state()
        if not self.restoreGeometry(bytes_setting(settings, "geometry")):
            room = self.screen().availableSize()
            self.resize(min(room.width(), 1600), min(room.height() - 30, 980))

    @property
    def workspace(self) -> "Workspace":
        return self._furnish()

    @property
    def has_workspace(self) -> bool:
        return self._bench is not None

    def inputs_in_use(self) -> Inputs:
        """The files that nothing saved from this window, or from a dialog of it, may replace."""
        return self.file_actions.inputs()

    def set_theme(self, name: str) -> None:
        self.theme_name = name
        self._settings.setValue("theme", name)
        self._follow_system()

    def about(self) -> None:
        text = f"driftlab {version('driftlab')}\nA lab for learning under drift, under the MIT licence."
        dialogs.ask(self, text, dialogs.Answer.Close)

    def show_calculator(self) -> None:
        from driftlab.gui.calculator.window import show_calculator

        self.closing.connect(show_calculator(self).close, Qt.ConnectionType.UniqueConnection)

    def focusNextPrevChild(self, next: bool) -> bool:
        return focus.tab(self, next) or super().focusNextPrevChild(next)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        event.acceptProposedAction()
        # Later, since the program that the file was dragged from waits for this to return.
        QTimer.singleShot(0, self, lambda: self.file_actions.open(path))

    def showEvent(self, event: QShowEvent) -> None:
        if not self.gallery.is_shown:
            self._furnish()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.file_actions.may_discard():
            event.ignore()
            return
        if self.isVisible():
            self._settings.setValue("geometry", self.saveGeometry())
            if self._bench:
                self._bench.remember_layout()
        close_previews(self)
        self.hide()
        self.closing.emit()
        self.crash_recovery.shut_down()
        self.file_actions.results_saver.shut_down()
        if self._bench:
            self._bench.shut_down()
        self.runner.shut_down()

    def _furnish(self) -> "Workspace":
        if self._bench is None:
            from driftlab.gui.app.workspace import Workspace

            self._bench = Workspace(self, self._settings)
            self._bench.install(self._centre)
            self.gallery.admit(self._bench.area)
        return self._bench

    def _apply_theme(self) -> None:
        dark_system = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = self.theme_name == "dark" or (self.theme_name == "system" and dark_system)
        theme.apply(theme.DARK if dark else theme.LIGHT)

    def _follow_system(self) -> None:
        self._apply_theme()
        if self._bench:
            self._bench.refresh()

    def _show_state(self) -> None:
        session = self.document.session
        self.setWindowTitle(f"{self.document.name.replace('[*]', '')}[*] – driftlab")
        self.setWindowModified(self.document.modified)
        self.commands["undo"].setEnabled(bool(self.document.undo_stack))
        self.commands["redo"].setEnabled(bool(self.document.redo_stack))
        for name in ("export-csv", "export-arff"):
            self.commands[name].setEnabled(session.study is None)
        self.commands["unpin"].setEnabled(bool(self.runner.ghosts))
        for name in ("export", "copy-figure"):
            self.commands[name].setEnabled(self.runner.result is not None or bool(session.sweep))
