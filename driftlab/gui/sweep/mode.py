"""Turning the window over to a sweep, and to one of its cells and back."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSettings
from PySide6.QtWidgets import QDockWidget, QFrame, QPushButton, QToolBar

from driftlab.charts.sweep.slice import SweepSlice
from driftlab.core.errors import InputError, SuggestedFix
from driftlab.gui.common import theme
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.fields import finish_editing
from driftlab.gui.common.widgets import as_sentence, configure, label, row
from driftlab.gui.importing.open_preview import apply_remedy
from driftlab.gui.models.runner import Runner
from driftlab.gui.sweep.page import SweepPage
from driftlab.gui.sweep.progress import SweepProgress
from driftlab.gui.sweep.runner import SweepRunner
from driftlab.session.data_files import DataChanged, require_sweep_data
from driftlab.session.view import View

if TYPE_CHECKING:
    from driftlab.gui.app.main_window import MainWindow

_OF_ONE_RUN = "step", "faster", "slower", "whole-run", "what-changed"
_LONGEST_TITLE = 300


class SweepMode(QObject):
    def __init__(self, window: "MainWindow", settings: QSettings) -> None:
        super().__init__(window)
        self._window, self._document = window, window.document
        self.runner = SweepRunner(window.document, settings)
        self.page = SweepPage(window.document, self.runner, window.header.message, window.file_actions.stem)
        self.progress = SweepProgress(self.runner, settings)
        self.message = Banner()
        self._said = "", ""
        self._put_away: list[QDockWidget] = []
        self._was_on = False
        back = configure(QPushButton("Back to the sweep"), toolTip="Alt+Left")
        back.clicked.connect(self.back)
        self.way_back = configure(QFrame(), objectName="banner", visible=False)
        about = label("This is one cell's run. The sweep is kept as you left it.")
        self.way_back.setLayout(row(back, about, None, spacing=10, margins=(4, 3, 4, 3)))
        self.page.opened.connect(self.open_cell)
        window.runner.sweep_requested.connect(self.runner.start_unasked)

    @property
    def on(self) -> bool:
        return bool(self._document.session.sweep)

    @property
    def in_charge(self) -> Runner | SweepRunner:
        """The one that Run, Stop and Restart are for."""
        return self.runner if self.on else self._window.runner

    def take_controls(self) -> None:
        """Once the toolbar is built. These connections come after the transport's, so they have the last word."""
        window = self._window
        bar = window.workspace.run_controls.parentWidget()
        assert isinstance(bar, QToolBar)
        self._run_controls = next(
            one for one in bar.actions() if bar.widgetForAction(one) is window.workspace.run_controls
        )
        self._own_controls = bar.insertWidget(self._run_controls, self.progress)
        for signal in (self.runner.status_changed, window.runner.status_changed):
            signal.connect(self._show_status)

    def make_way(self) -> None:
        """Before the panels show. Both at once, even for a moment, would stretch the window beyond a small screen."""
        if not self.on:
            self.page.hide()

    def show_state(self) -> None:
        window, on = self._window, self.on
        self._own_controls.setVisible(on)
        self._run_controls.setVisible(not on)
        self.way_back.setVisible(bool(self._document.behind))
        window.commands["back-to-sweep"].setEnabled(bool(self._document.behind))
        window.commands["vary"].setEnabled(self._document.session.study is None)
        if on != self._was_on:
            self._was_on = on
            for name in _OF_ONE_RUN:
                window.commands[name].setEnabled(not on)
            self.arrange()
        self.page.setVisible(on)
        self._show_status()

    def arrange(self) -> None:
        """The docks about one run make way, and come back as they were."""
        if self.on:
            docks = self._window.findChildren(QDockWidget)
            shown = [one for one in docks if one.parent() is self._window and not one.isHidden()]
            self._put_away += [dock for dock in shown if dock is not self._window.workspace.experiment]
            for dock in self._put_away:
                dock.hide()
        else:
            self.restore_docks()

    def restore_docks(self) -> None:
        while self._put_away:
            self._put_away.pop().show()

    def vary(self) -> None:
        self._window.workspace.experiment.show()
        self._window.workspace.experiment.sweep.offer()

    def open_cell(self, cell: int) -> None:
        finish_editing()
        result = self.runner.result
        if result is None or cell >= len(result.cells):
            return
        try:
            require_sweep_data(result.session)
            session = result.grid.session(cell)
        except DataChanged as error:
            self.message.show_message(error.question, "warning")
            self._offer(error)
            return
        except InputError as error:
            self._window.header.message.show_message(
                f"That cell has no run to open. {as_sentence(str(error))}", "error"
            )
            return
        view = session.view.model_copy(update={"sweep": View().sweep})
        title = ": ".join(filter(None, [result.session.title, SweepSlice(result).settings(cell)]))[:_LONGEST_TITLE]
        self._document.visit(session.model_copy(update={"title": title, "notes": "", "view": view}))
        self._window.runner.restart()
        self._window.workspace.area.setFocus()

    def back(self) -> None:
        if self._document.behind and self._window.file_actions.may_leave():
            self._document.leave()
            self.page.setFocus()

    def _show_status(self) -> None:
        status, commands = self.runner.status, self._window.commands
        if self.on:
            resumes = status is not None and status.phase == "stopped"
            text = "Pause" if self.runner.running else "Resume" if resumes else "Run"
            if commands["run"].text() != text:
                commands["run"].setText(text)
                commands["run"].setIcon(theme.icon("pause" if self.runner.running else "run"))
            commands["stop"].setEnabled(self.runner.running)
        if (about := self._describe()) != self._said:
            self._said = about
            self.message.show_message(*about)
            if status and status.error:
                self._offer(status.error)

    def _offer(self, error: InputError) -> None:
        if error.fix:
            self.message.set_action(error.fix.text, partial(self._apply, error.fix))

    def _apply(self, fix: SuggestedFix) -> None:
        try:
            if apply_remedy(self._window, self._document, fix):
                self.message.hide()
                self._said = "", ""
                self.runner.start()
        except InputError as error:
            self._window.header.message.show_message(as_sentence(str(error)), "error")

    def _describe(self) -> tuple[str, str]:
        """Each message is said once, so that one that was dismissed stays away."""
        if not self.on or (status := self.runner.status) is None:
            return "", ""
        if isinstance(status.error, DataChanged):
            return status.error.question, "warning"
        if status.error:
            return as_sentence(str(status.error)), "error"
        failed = [] if status.active else [cell for cell in status.result.cells if cell.failures]
        if failed:
            count = f"{len(failed):,} of {len(status.result.cells):,} cells"
            return f"Something failed in {count}. The first: {failed[0].failures[0]}", "error"
        return " ".join(status.result.warnings), "warning"
