"""The "Plan retraining" window, which stays open beside the main one."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QProgressBar, QPushButton, QWidget

from driftlab.charts.page import Page
from driftlab.core.errors import InputError
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.dialogs import save_as
from driftlab.gui.common.fields import finish_editing
from driftlab.gui.common.focus import focus_next_widget
from driftlab.gui.common.screen_fit import fit_to_screen
from driftlab.gui.common.tasks import error_reason
from driftlab.gui.common.widgets import as_sentence, column, configure, frame, label, push_button, row
from driftlab.gui.editors.remove_buttons import FormArea
from driftlab.gui.models.document import Document
from driftlab.gui.retraining.fields import RetrainingFields, field_title
from driftlab.gui.retraining.figure import BacktestFigure
from driftlab.gui.retraining.page import BacktestPage
from driftlab.gui.retraining.runner import BacktestRunner
from driftlab.retraining.result import Backtest

_EDIT_PAUSE_MILLISECONDS = 400
_HELP = "Each schedule is tried with each history. Empty a field to have it chosen for the data."


class RetrainingWindow(QWidget):
    closed = Signal()

    def __init__(
        self,
        parent: QWidget,
        document: Document,
        stem: Callable[[], Path],
        report_banner: Banner,
        save_report: Callable[[], None],
        commands: Sequence[QAction],
    ) -> None:
        """``commands`` are those of the main window whose keys also work here."""
        super().__init__(parent, Qt.WindowType.Window, windowTitle="Plan retraining – driftlab")
        self._document, self._stem = document, stem
        self._shown: Backtest | None = None
        self._settings = configure(FormArea(), accessibleName="Settings")
        document.changed.connect(self._settings.on_document_changed)
        self.runner = BacktestRunner(document)
        self.fields, self.page, self.status = RetrainingFields(document), BacktestPage(), Banner()
        self._progress = configure(QProgressBar(), textVisible=False, accessibleName="Progress of the backtest")
        self._run = push_button("", self._start_or_cancel)
        self._figure = QPushButton("Save &figure")
        self._figure.setMenu(menu := QMenu(self))
        for format in ("png", "svg", "pdf"):
            menu.addAction(f"As {format.upper()}…", partial(self._save_figure, format))
        self._report = push_button("Save &report…", save_report, default=True)

        help = label(_HELP, "muted", wrap=True)
        self._settings.setWidget(frame(column(self.fields, help, None, spacing=10, margins=(12, 12, 10, 6))))
        buttons = column(self._run, row(self._figure, self._report, spacing=6), spacing=6, margins=(12, 4, 10, 12))
        side = frame(column(self._settings, buttons))
        side.setFixedWidth(310)
        messages = column(report_banner, self.status, self._progress, margins=(8, 6, 8, 0))
        results = column(messages, self.page, None, spacing=0)
        results.setStretchFactor(self.page, 1000)
        surface = frame(results, "surface")
        self.setLayout(row(side, surface, spacing=0, stretch=surface))

        self.addActions(commands)
        QShortcut(QKeySequence.StandardKey.Close, self).activated.connect(self.close)
        QShortcut(QKeySequence("F5"), self).activated.connect(self._start_or_cancel)
        fit_to_screen(self, 1280, 800, minimum=(900, 480))
        self.runner.changed.connect(self._update)
        self.runner.settings_edited.connect(self._on_settings_edited)
        self.runner.tasks.progress_changed.connect(self._show_progress)

    def open(self) -> None:
        """Bring it up, and start the backtest unless there is a current one."""
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()
        self.runner.update()
        if not (self.runner.result or self.runner.busy):
            self.runner.start()
        self.refresh()

    def refresh(self) -> None:
        self._shown = None
        self._update()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.emit()

    def focusNextPrevChild(self, next: bool) -> bool:
        return focus_next_widget(self, next)

    def _on_settings_edited(self) -> None:
        if self.isVisible():
            self.runner.start(_EDIT_PAUSE_MILLISECONDS)

    def _start_or_cancel(self) -> None:
        if self.runner.busy:
            self.runner.cancel()
            return
        finish_editing()
        if self.fields.has_errors:
            self.status.show_message("Correct the field that is marked, or press Esc in it to go back.", "error")
        else:
            self.runner.start()

    def _update(self) -> None:
        session, runner = self._document.session, self.runner
        if session.study or session.sweep:
            self.close()
        if not self.isVisible():
            return
        self.fields.show_settings(runner.chosen)
        self._run.setText("&Cancel" if runner.busy else "&Backtest")
        self._figure.setEnabled(runner.result is not None)
        self._progress.setVisible(runner.busy)
        self.page.setVisible(runner.result is not None)
        if runner.result and runner.result is not self._shown:
            self.page.show_backtest(runner.result)
        self._shown = runner.result
        self.status.show_message(*self._describe())
        self._show_progress()

    def _describe(self) -> tuple[str, str]:
        runner = self.runner
        if runner.error:
            title = field_title(runner.error.place) if isinstance(runner.error, InputError) else ""
            return f"{title}: " * bool(title) + as_sentence(error_reason(runner.error)), "error"
        if runner.result or runner.busy:
            return "Starting…" * runner.busy, "info"
        reason = f"There is no plan, because {runner.why_missing}. " * bool(runner.why_missing)
        return f"{reason}Press Backtest to compare the policies.", "warning" if reason else "info"

    def _show_progress(self) -> None:
        _, fraction = self.runner.tasks.progress
        configure(self._progress, maximum=1000, value=round(1000 * (fraction or 0)))
        if self.runner.tasks.busy:
            self.status.message.setText(self.runner.tasks.progress_text)

    def _save_figure(self, format: str) -> None:
        finish_editing()
        if result := self.runner.result:
            save_as(self.status, Path(f"{self._stem()}-retraining"), format, BacktestFigure(result, Page()).save)
