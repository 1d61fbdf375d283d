"""The main window. It starts as menus and the start page, and gets its workbench when that is first wanted."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from PySide6.QtCore import QSettings, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

from driftlab.core.files import Inputs
from driftlab.gui.app import actions
from driftlab.gui.app.plugin_loader import PluginLoader
from driftlab.gui.common import dialogs, focus, theme
from driftlab.gui.common.widgets import column, configure, stored_bytes
from driftlab.gui.controls.header import Header
from driftlab.gui.documents.crash_recovery import CrashRecovery
from driftlab.gui.documents.file_actions import FileActions
from driftlab.gui.gallery.overlay import GalleryOverlay
from driftlab.gui.importing.open_preview import close_previews
from driftlab.gui.models.document import Document
from driftlab.gui.models.runner import Runner

if TYPE_CHECKING:
    from driftlab.gui.app.workspace import Workspace

_Part = TypeVar("_Part")


def _on_bench(find: Callable[["Workspace"], _Part]) -> _Part:
    return cast(_Part, property(lambda window: find(window.bench)))


class MainWindow(QMainWindow):
    closing = Signal()

    experiment = _on_bench(lambda bench: bench.experiment)
    area = _on_bench(lambda bench: bench.area)
    study = _on_bench(lambda bench: bench.study)
    tables = _on_bench(lambda bench: bench.tables)
    inspector = _on_bench(lambda bench: bench.inspector)
    steering = _on_bench(lambda bench: bench.steering)
    sweeping = _on_bench(lambda bench: bench.sweeping)
    what_changed = _on_bench(lambda bench: bench.what_changed)
    stream_export = _on_bench(lambda bench: bench.stream_export)
    transport = _on_bench(lambda bench: bench.transport)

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
        self.plugging = PluginLoader(self)
        self.filing = FileActions(self, self.document, self.runner, self.header.message, settings)
        drafts = Path(settings.fileName()).parent / "unsaved"
        self.rescue = CrashRecovery(self.document, self.filing.may_discard, self.header.message, drafts)
        self.gallery = GalleryOverlay(self, self.filing, self.header, self.rescue)
        self.gallery.lifted.connect(self._furnish)
        self.document.replaced.connect(self.gallery.lift)
        self.filing.find_plugin = self.plugging.choose
        self._centre, centre = column(self.header, spacing=0), QWidget()
        centre.setLayout(self._centre)
        self.setCentralWidget(centre)

        self.commands = actions.commands(self)
        actions.build_menus(self)
        self.document.changed.connect(self._show_state)
        self.runner.result_changed.connect(self._show_state)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self._show_state()
        if not self.restoreGeometry(stored_bytes(settings, "geometry")):
            room = self.screen().availableSize()
            self.resize(min(room.width(), 1600), min(room.height() - 30, 980))

    @property
    def bench(self) -> "Workspace":
        return self._furnish()

    @property
    def furnished(self) -> bool:
        return self._bench is not None

    def inputs_in_use(self) -> Inputs:
        """The files that nothing saved from this window, or from a dialog of it, may replace."""
        return self.filing.inputs()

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
        QTimer.singleShot(0, self, lambda: self.filing.open(path))

    def showEvent(self, event: QShowEvent) -> None:
        if not self.gallery.drawn:
            self._furnish()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.filing.may_discard():
            event.ignore()
            return
        if self.isVisible():
            self._settings.setValue("geometry", self.saveGeometry())
            if self._bench:
                self._bench.remember_layout()
        close_previews(self)
        self.hide()
        self.closing.emit()
        self.rescue.shut_down()
        self.filing.keeping.shut_down()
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
        self.commands["undo"].setEnabled(bool(self.document.past))
        self.commands["redo"].setEnabled(bool(self.document.future))
        for name in ("export-csv", "export-arff"):
            self.commands[name].setEnabled(session.study is None)
        self.commands["unpin"].setEnabled(bool(self.runner.ghosts))
        for name in ("export", "copy-figure"):
            self.commands[name].setEnabled(self.runner.result is not None or bool(session.sweep))
