"""The centre of the window: the panels, on one time axis."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QMainWindow

from driftlab.charts.panels import PANELS, default_panels
from driftlab.charts.space import SPACE
from driftlab.gui.controls.scrubber import Scrubber
from driftlab.gui.models.document import Document
from driftlab.gui.models.runner import Runner
from driftlab.gui.panels.panel import Panel
from driftlab.gui.space.panel import SpacePanel
from driftlab.session.model import Session

_WAITING = {"preparing": "Preparing…", "failed": "The run could not start."}
_WIDE = "error", "terms"
_HEIGHTS = {"error": 570, "terms": 800, "drift": 250}
_SPACE_SHARE = 0.6
_COMPILING = "Learners are compiled on first use only, so later runs start at once."


class PanelArea(QMainWindow):
    def __init__(self, document: Document, runner: Runner, export: Callable[[str], None]) -> None:
        super().__init__()
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setDockNestingEnabled(True)
        self._document, self._runner = document, runner
        self._zoom: list[int] | None = None
        # A zoom becomes part of the session once the wheel rests, so that it is one step to undo.
        self._settling = QTimer(self, singleShot=True, interval=400)
        self._settling.timeout.connect(lambda: document.assign(("view", "zoom"), self._zoom))
        self._phase = runner.status.phase
        self._drawn: Session | None = None
        # Most runs are prepared too soon for a sentence to be read.
        self._patience = QTimer(self, singleShot=True, interval=500)
        self._patience.timeout.connect(self.refresh)
        self.panels = {name: Panel(name, document, export) for name in PANELS if name != SPACE}
        """Those on the time axis."""
        self.space = SpacePanel(document, runner, export)
        self.docks: dict[str, Panel | SpacePanel] = {**self.panels, SPACE: self.space}
        self.space.visibilityChanged.connect(partial(self._reveal, self.space))
        self.space.toggleViewAction().triggered.connect(self._widen_space)
        self.panels["error"].add_control(self.space.invitation)
        for panel in self.panels.values():
            panel.view.pointed.connect(self._point_at)
            panel.view.double_clicked.connect(self.show_whole_run)
            panel.whole_run.clicked.connect(self.show_whole_run)
            panel.view.plot.box.sigRangeChangedManually.connect(partial(self._follow, panel))
            panel.visibilityChanged.connect(partial(self._reveal, panel))
        self.scrubber = Scrubber(runner)
        self.setStatusBar(self.scrubber)
        self.dismissed: set[str] = set()
        """The panels that the user closed while they had something to show. They stay closed."""
        self._relevant = set(default_panels(document.session))
        self.arrange()
        document.changed.connect(self._follow_session)
        runner.result_changed.connect(self._follow_run)
        runner.status_changed.connect(self._show_waiting)
        document.replaced.connect(self._settling.stop)

    def arrange(self) -> None:
        """The wide panels one above another, and the others side by side below them. The space stands beside all."""
        for panel in self.docks.values():
            self.removeDockWidget(panel)
            panel.setFloating(False)
        order = [self.panels[name] for name in dict.fromkeys([*_WIDE, *self.panels])]
        self.addDockWidget(Qt.DockWidgetArea.TopDockWidgetArea, order[0])
        self.splitDockWidget(order[0], self.space, Qt.Orientation.Horizontal)
        for previous, panel in pairwise(order):
            direction = Qt.Orientation.Vertical if previous.name in _WIDE else Qt.Orientation.Horizontal
            self.splitDockWidget(previous, panel, direction)
        self.show_relevant(set())
        self._share_out()

    def show_relevant(self, dismissed: set[str]) -> None:
        self.dismissed = dismissed
        for name, panel in self.docks.items():
            panel.setVisible(name in self._relevant - dismissed)

    def update_dismissed(self) -> set[str]:
        closed = {name for name, panel in self.docks.items() if panel.isHidden()}
        self.dismissed = (self.dismissed | self._relevant) & closed
        return self.dismissed

    def _follow_session(self) -> None:
        """A panel opens when the experiment comes to fill it, and closes when it no longer does."""
        now = set(default_panels(self._document.session))
        if now != self._relevant:
            dismissed, changed, self._relevant = self.update_dismissed(), now ^ self._relevant, now
            for name in changed - dismissed:
                self.docks[name].setVisible(name in now)
            self._share_out()

    def _share_out(self) -> None:
        shown = [panel for panel in self.panels.values() if not panel.isHidden() and not panel.isFloating()]
        narrow = [panel for panel in shown if panel.name not in _WIDE]
        rows = [panel for panel in shown if panel.name in _WIDE] + narrow[:1]
        self.resizeDocks(rows, [_HEIGHTS.get(panel.name, 430) for panel in rows], Qt.Orientation.Vertical)
        self.resizeDocks(narrow, [500] * len(narrow), Qt.Orientation.Horizontal)
        self._widen_space()

    def _widen_space(self) -> None:
        if not (self.space.isHidden() or self.space.isFloating()):
            width = round(_SPACE_SHARE * self.width())
            pair = [self.panels["error"], self.space]
            self.resizeDocks(pair, [self.width() - width, width], Qt.Orientation.Horizontal)

    def _follow_run(self) -> None:
        """The next moment of a run can wait its turn, but an edit must show at once."""
        result = self._runner.result
        if self._runner.status.phase == "running" and result and result.session is self._drawn:
            self._runner.paint_throttle.request(self._draw_slowly)
        else:
            self.refresh()

    def _draw_slowly(self) -> Iterator[None]:
        if result := self._runner.result:
            state = self._runner.view_state._replace(draft=True)
            for panel in self.panels.values():
                if not panel.isHidden():
                    yield from panel.show_result_in_steps(result, state)
                    yield
            self._reveal(self.space, not self.space.isHidden())

    def refresh(self) -> None:
        self._runner.paint_throttle.cancel(self._draw_slowly)
        self._drawn = self._runner.result.session if self._runner.result else None
        for panel in self.docks.values():
            self._reveal(panel, not panel.isHidden())

    def show_whole_run(self) -> None:
        self._settling.stop()
        self._document.assign(("view", "zoom"), None)
        for panel in self.panels.values():
            panel.view.plot.box.setXRange(*panel.view.plot.box.state["limits"]["xLimits"], padding=0)

    def _show_waiting(self) -> None:
        """Only a new phase redraws: Python that paints holds the GIL, which a compile needs."""
        phase = self._runner.status.phase
        if phase != self._phase:
            was_running, self._phase = self._phase == "running", phase
            self._patience.start() if phase == "preparing" else self._patience.stop()
            if was_running or self._runner.result is None:
                self.refresh()

    def _reveal(self, panel: Panel | SpacePanel, visible: bool) -> None:
        if visible:
            panel.show_result(self._runner.result, self._runner.view_state, self._note(panel))

    def _note(self, panel: Panel | SpacePanel) -> str:
        note = _WAITING.get(self._phase, "Press Run to start.")
        first = next((one for one in self.docks.values() if not one.isHidden()), None)
        slow = self._phase == "preparing" and not self._patience.isActive()
        return f"{note}\n{_COMPILING}" if slow and panel is first else note

    def _point_at(self, step: float | None) -> None:
        for panel in self.panels.values():
            panel.view.crosshair.point_at(step)

    def _follow(self, moved: Panel, *_: Any) -> None:
        data_transform = moved.view.plot.data_transform()
        if data_transform.chart.note:
            return
        for panel in self.panels.values():
            if panel is not moved:
                panel.view.plot.box.setXRange(*data_transform.across, padding=0)
        first, last = data_transform.step_at([0, data_transform.width]).round(6)
        whole = first <= 1 and last >= data_transform.chart.length
        self._zoom = None if whole else [math.floor(first), math.ceil(last)]
        self._settling.start()
