"""The centre of the window: the panels, on one time axis."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer, Signal

from driftlab.charts.axis_ranges import steps_to_axis, x_range_in_view
from driftlab.charts.panels import OFTEN_TRIVIAL, PANELS, WINDOW_PANELS, default_panels, is_about_rare_class
from driftlab.charts.space import SPACE
from driftlab.core.schema import Task
from driftlab.gui.controls.scrubber import Scrubber
from driftlab.gui.models.delayed_edit import DelayedEdit
from driftlab.gui.models.document import Document
from driftlab.gui.models.runner import Runner
from driftlab.gui.panels.layout import PanelLayout
from driftlab.gui.panels.maximiser import Maximiser
from driftlab.gui.panels.panel import Panel
from driftlab.gui.space.panel import SpacePanel
from driftlab.session.model import Session
from driftlab.simulation.result import RunData

# A card shows the preparation, and could cover half of a note.
_PHASE_NOTES = {"preparing": " ", "failed": "The run could not start."}
_CHECKS = 10


class PanelArea(PanelLayout):
    plot_resized = Signal()

    def __init__(self, document: Document, runner: Runner, export: Callable[[str], None], maximiser: Maximiser) -> None:
        self.panels = {name: Panel(name, document, export) for name in PANELS if name != SPACE}
        """All but the space panel."""
        self.space = SpacePanel(document, runner, export)
        self.docks: dict[str, Panel | SpacePanel] = {**self.panels, SPACE: self.space}
        super().__init__(self.docks, maximiser)
        self._document, self._runner = document, runner
        self._zoom: list[int] | None = None
        self._zoom_edit = DelayedEdit(
            self,
            document,
            400,
            apply=lambda: document.assign(("view", "zoom"), self._zoom),
            revert=lambda: _show_session_zoom(self._time_panels),
        )
        # When time is short, only the main panel shows every frame of a run.
        self._others_timer = QTimer(self, singleShot=True)
        self._others_timer.timeout.connect(lambda: runner.frame_pacer.after_frame(self._refresh_others))
        self._phase = runner.status.phase
        self._time_panels = [panel for name, panel in self.panels.items() if name not in WINDOW_PANELS]
        for dock in self.docks.values():
            dock.visibilityChanged.connect(partial(self._on_visibility_changed, dock))
            dock.view.plot.box.sigResized.connect(self.plot_resized)
        self.panels["error"].add_control(self.space.open_button)
        self.panels["error"].run_requested.connect(runner.restart)
        for panel in self.panels.values():
            linked = self._time_panels if panel in self._time_panels else [panel]
            panel.view.crosshair_moved.connect(partial(_move_crosshairs, linked))
        for panel in self._time_panels:
            panel.view.zoom_out_requested.connect(self.show_whole_run)
            panel.view.plot.box.sigRangeChangedManually.connect(partial(self._on_zoomed, panel))
        self.scrubber = Scrubber(runner)
        self.setStatusBar(self.scrubber)
        self._for_rare_class = False
        """It is kept, so that the panels hold still while the user tries metrics or the next run is prepared."""
        self._task: Task | None = None
        """That of the latest run, for a stream that does not know its own before it is read."""
        self._optional: list[str] = []
        """The panels that open only if a run shows them to be informative."""
        self._informative: set[str] = set()
        self._checked: tuple[Session | None, int] = None, 0
        """The session whose run they were last checked on, and how far that had come."""
        self.arrange()
        self._update_defaults()
        document.changed.connect(self._update_defaults)
        runner.result_changed.connect(self._on_result_changed)
        runner.status_changed.connect(self._on_status_changed)
        document.replaced.connect(self._on_document_replaced)

    def main_panel(self) -> Panel | SpacePanel | None:
        return next((self.docks[name] for name in self.in_front() if not self.docks[name].isFloating()), None)

    def main_plot_height(self) -> float | None:
        """The space panel has no single data area, so the plot beside it counts too."""
        docked = [self.docks[name] for name in self.in_front() if not self.docks[name].isFloating()]
        counted = docked[: 2 if self.space in docked[:1] else 1]
        return min((panel.view.plot.box.height() for panel in counted), default=None)

    def _on_document_replaced(self) -> None:
        self._for_rare_class, self._task, self._informative, self._checked = False, None, set(), (None, 0)
        self._update_defaults()
        self.raise_first_tab()

    def _update_defaults(self) -> None:
        session = self._document.session
        names = default_panels(session, self._for_rare_class, session.stream.known_task or self._task)
        self._optional = [] if session.view.panels else [name for name in names if name in OFTEN_TRIVIAL]
        self.set_defaults([name for name in names if name not in self._optional or name in self._informative])

    def _find_informative(self, result: RunData) -> None:
        """It looks a few times in a run, and closes a panel only at the end, so that going back in time moves none."""
        session, progress = result.session, _CHECKS * result.examples // result.length
        if (session is not self._checked[0] or progress != self._checked[1]) and not session.study:
            self._checked, kept = (session, progress), self._informative if result.examples < result.length else set()
            self._informative = {name for name in self._optional if name in kept or OFTEN_TRIVIAL[name](result)}
            self._update_defaults()

    def _on_result_changed(self) -> None:
        result = self._runner.result
        if result and (not result.has_rare_class if self._for_rare_class else is_about_rare_class(result)):
            self._for_rare_class = result.has_rare_class
            self._update_defaults()
        if result and result.task != self._task:
            self._task = result.task
            self._update_defaults()
        if result:
            self._find_informative(result)
        if self._runner.status.phase != "running":
            self._phase = self._runner.status.phase
            self.refresh()
            return
        if self._runner.is_paced:
            self._refresh_main()
        else:
            # With every core busy, the controls and the plot together would hold up other events for too long.
            self._runner.frame_pacer.after_frame(self._refresh_main)
        if self._runner.frame_pacer.has_time_to_spare:
            self._runner.frame_pacer.after_frame(self._refresh_others)
        elif not self._others_timer.isActive():
            self._others_timer.start(160 if self._runner.is_paced else 450)

    def refresh(self) -> None:
        self._update_panels(self.in_front())

    def _refresh_main(self) -> None:
        self._update_panels(self.in_front()[:1])

    def _refresh_others(self) -> None:
        self._others_timer.stop()
        self._update_panels(self.in_front()[1:])

    def _update_panels(self, names: list[str]) -> None:
        for name in names:
            self._update_panel(self.docks[name])

    def show_whole_run(self) -> None:
        self._zoom_edit.cancel()
        self._document.assign(("view", "zoom"), None)
        for plot in (panel.view.plot for panel in self._time_panels):
            plot.box.setXRange(*steps_to_axis((0, plot.chart.length), plot.chart.log_x), padding=0)

    def _on_status_changed(self) -> None:
        """Redraw only for a new phase: Python that paints holds the GIL, which a compile needs."""
        phase = self._runner.status.phase
        if phase != self._phase:
            was_running, self._phase = self._phase == "running", phase
            if was_running or self._runner.result is None:
                self.refresh()

    def _on_visibility_changed(self, panel: Panel | SpacePanel, visible: bool) -> None:
        """A panel that comes to the front has missed every result and zoom since it left."""
        if not visible:
            return
        self._zoom_edit.flush()
        self._update_panel(panel)
        _show_session_zoom([each for each in self._time_panels if each is panel])

    def _update_panel(self, panel: Panel | SpacePanel) -> None:
        state = self._runner.view_state._replace(draft=self._runner.status.phase == "running")
        panel.show_result(self._runner.result, state, _PHASE_NOTES.get(self._phase, "Press Run to start."))

    def _on_zoomed(self, moved: Panel, *_: Any) -> None:
        chart, transform = moved.view.plot.chart, moved.view.plot.data_transform()
        if chart.note:
            return
        for panel in self._time_panels:
            if panel is not moved:
                panel.view.plot.box.setXRange(*transform.x_range, padding=0)
        first, last = transform.x.invert([0, transform.box.width()]).round(6)
        whole = first <= 1 and last >= chart.length
        self._zoom = None if whole else [math.floor(first), math.ceil(last)]
        self._zoom_edit.start()


def _show_session_zoom(panels: list[Panel]) -> None:
    for plot in (panel.view.plot for panel in panels):
        if not plot.chart.note:
            plot.box.setXRange(*x_range_in_view(plot.chart), padding=0)


def _move_crosshairs(panels: list[Panel], step: float | None) -> None:
    for panel in panels:
        panel.view.crosshair.move_to(step)
