"""The main window. It starts with only the menus and the start page, and builds its workspace on first use."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QMainWindow

from driftlab.core.files import Inputs
from driftlab.gui.app import actions
from driftlab.gui.app.plugin_loader import PluginLoader
from driftlab.gui.app.precompiler import Precompiler
from driftlab.gui.app.presentation_mode import PresentationMode
from driftlab.gui.common import focus, theme
from driftlab.gui.common.screen_fit import fit_to_screen, move_onto_screen
from driftlab.gui.common.widgets import bytes_setting, column, configure, frame
from driftlab.gui.controls.header import Header
from driftlab.gui.documents.crash_recovery import CrashRecovery
from driftlab.gui.documents.file_actions import FileActions
from driftlab.gui.gallery.overlay import GalleryOverlay
from driftlab.gui.importing.open_preview import close_previews, open_preview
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
        self._workspace: Workspace | None = None
        self.theme_name = str(settings.value("theme", "system"))
        self._apply_theme()
        focus.FocusRings(self)
        self.document = Document(self)
        self.runner = Runner(self.document)
        self.header = Header(self.document, self.runner)
        banner, drafts = self.header.message, Path(settings.fileName()).parent / "unsaved"
        self.file_actions = files = FileActions(self, self.document, self.runner, banner, settings)
        self.plugin_loader = PluginLoader(self, self.document, self.runner, files, banner)
        self.crash_recovery = CrashRecovery(self.document, files.may_discard, banner, drafts)
        self.gallery = GalleryOverlay(self, files, self.header, self.crash_recovery)
        self.gallery.dismissed.connect(self._build_workspace)
        self.document.replaced.connect(self.gallery.dismiss)
        self.plugin_loader.finished.connect(self._on_plugins_loaded)
        files.about_to_open.connect(lambda: close_previews(self))
        files.preview_requested.connect(lambda stream, on_accepted: open_preview(self, stream, "Open", on_accepted))
        files.plugin_requested.connect(self.plugin_loader.choose)
        self._centre = column(self.header, spacing=0)
        self.setCentralWidget(frame(self._centre))

        workspace = self._build_workspace
        self.commands = actions.create_commands(
            self, self.document, self.runner, files, self.plugin_loader, self.gallery, workspace, self.show_calculator
        )
        self.precompiler = Precompiler(self, settings, self._is_running)
        self.commands["compile-ahead"] = self.precompiler.action
        view_options = PresentationMode(self, self.header, workspace).action, *self._create_theme_actions()
        actions.build_menus(self, self.commands, files, banner, workspace, view_options)
        self.document.changed.connect(self._update_state)
        self.runner.result_changed.connect(self._update_state)
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self._update_state()
        fit_to_screen(self, 1600, 980)
        if self.restoreGeometry(bytes_setting(settings, "geometry")):
            move_onto_screen(self)

    @property
    def workspace(self) -> "Workspace":
        return self._build_workspace()

    @property
    def has_workspace(self) -> bool:
        return self._workspace is not None

    def inputs_in_use(self) -> Inputs:
        """The files that nothing saved from this window, or from a dialog of it, may replace."""
        return self.file_actions.inputs()

    def set_theme(self, name: str) -> None:
        self.theme_name = name
        self._settings.setValue("theme", name)
        self._apply_theme()

    def show_calculator(self) -> None:
        from driftlab.gui.calculator.window import show_calculator

        self.closing.connect(show_calculator(self).close, Qt.ConnectionType.UniqueConnection)

    def focusNextPrevChild(self, next: bool) -> bool:
        return focus.focus_next_widget(self, next)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        event.acceptProposedAction()
        # Deferred, since the drag's source application waits for this to return.
        self.file_actions.call_after_dialogs(self.file_actions.open_dropped, paths)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.header.fit_notes()

    def showEvent(self, event: QShowEvent) -> None:
        if not self.gallery.is_shown:
            self._build_workspace()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.file_actions.may_discard():
            event.ignore()
            return
        if self.isVisible():
            self._settings.setValue("geometry", self.saveGeometry())
            if self._workspace:
                self._workspace.save_layout()
        close_previews(self)
        self.hide()
        self.closing.emit()
        self.precompiler.shut_down()
        self.crash_recovery.shut_down()
        self.file_actions.results_saver.shut_down()
        if self._workspace:
            self._workspace.shut_down()
        self.runner.shut_down()

    def _build_workspace(self) -> "Workspace":
        if self._workspace is None:
            from driftlab.gui.app.workspace import Workspace

            self._workspace = Workspace(
                self, self.document, self.runner, self.file_actions, self.header.message, self.commands, self._settings
            )
            self._workspace.install(self._centre)
            self.gallery.cover_workspace(self._workspace.area)
        return self._workspace

    def _is_running(self) -> bool:
        in_sweep = self._workspace is not None and self._workspace.sweep_mode.runner.running
        return in_sweep or self.runner.running or self.runner.seeking

    def _create_theme_actions(self) -> list[QAction]:
        group = QActionGroup(self)
        for name in ("system", "light", "dark"):
            action = QAction(f"{name.capitalize()} theme", group, checkable=True, checked=name == self.theme_name)
            action.triggered.connect(lambda *_, name=name: self.set_theme(name))
        return group.actions()

    def _on_plugins_loaded(self) -> None:
        if self._workspace:
            self._workspace.experiment.refresh()
        if self.crash_recovery.isVisible():
            # A draft that could not be read may have needed the new kinds.
            self.crash_recovery.find_orphans()

    def _apply_theme(self) -> None:
        dark_system = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = self.theme_name == "dark" or (self.theme_name == "system" and dark_system)
        theme.apply(theme.DARK if dark else theme.LIGHT)
        if self._workspace:
            self._workspace.refresh()

    def _update_state(self) -> None:
        session = self.document.session
        self.setWindowTitle(f"{self.document.name.replace('[*]', '')}[*] – driftlab")
        if self.isWindowModified() != self.document.modified:
            self.setWindowModified(self.document.modified)
        self.commands["undo"].setEnabled(bool(self.document.undo_stack))
        self.commands["redo"].setEnabled(bool(self.document.redo_stack))
        for name in ("export-csv", "export-arff"):
            self.commands[name].setEnabled(session.study is None)
        self.commands["unpin"].setEnabled(bool(self.runner.pinned_runs))
        for name in ("export", "copy-figure"):
            self.commands[name].setEnabled(self.runner.result is not None or bool(session.sweep))
