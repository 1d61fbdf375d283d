"""The space panel's dock: its controls, and asking the run for scenes while it is open."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QToolButton

from driftlab.charts.chart import Chart, ViewState
from driftlab.charts.space import SPACE, space_chart
from driftlab.gui.common import theme
from driftlab.gui.common.plot_dock import PlotDock
from driftlab.gui.common.widgets import ComboBox, button, configure, link_button
from driftlab.gui.models.delayed_edit import DelayedEdit
from driftlab.gui.models.document import Document
from driftlab.gui.models.runner import Runner
from driftlab.gui.space.view import SpaceView
from driftlab.session import edits
from driftlab.session.model import Session
from driftlab.session.view import MAX_SPACE_LEARNERS
from driftlab.simulation.result import RunData
from driftlab.simulation.space.build_scene import SceneRequest
from driftlab.simulation.space.observer import SceneCache, SceneObserver
from driftlab.simulation.space.scene import Scene

_LAYER_TITLES = {
    "examples": "Recent examples",
    "memory": "Stored examples",
    "target": "True boundary",
    "wrong": "Where it is wrong",
}
_REGRESSION_LAYER_TITLES = {"examples": "Recent examples", "memory": "Stored examples", "target": "True function"}
_OPEN_TOOLTIP = "See the examples, each learner's decision regions or fitted function, and the truth (Ctrl+I)"
_EXAMPLE_COUNTS = 100, 300, 1000


class SpacePanel(PlotDock):
    name = SPACE

    def __init__(self, document: Document, runner: Runner, export: Callable[[str], None]) -> None:
        self._document, self._runner = document, runner
        self.view = SpaceView()
        self.pickers = [self._create_picker(axis) for axis in (0, 1)]
        self.zoom_out_button = link_button("Zoom out", self.view.zoom_out, toolTip="0, or double-click")
        self.options = configure(QToolButton(), text="Show…", accessibleName="Learners and layers to show")
        self.options.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.options.setMenu(QMenu(self.options))
        self._export = button("export", f"Export {SPACE}", lambda: export(SPACE))
        super().__init__(SPACE, self.view, [self.zoom_out_button, *self.pickers, self.options], self._export)
        self.toggleViewAction().setShortcut(QKeySequence("Ctrl+I"))
        self.open_button = link_button("Look inside", self._open, toolTip=_OPEN_TOOLTIP)
        """For another panel to show while this one is closed, or behind another tab."""
        self.visibilityChanged.connect(self.open_button.setHidden)
        self._cache, self._is_open = SceneCache(), False
        self._observer: SceneObserver | None = None
        self._shown: tuple[Any, ...] = ()
        self._zoom_edit = DelayedEdit(
            self, document, 300, lambda: self._set("space_zoom", self.view.plot.zoom), self._show_session_zoom
        )
        self.view.zoomed.connect(self._zoom_edit.start)
        self.view.plot.legend.toggled.connect(partial(document.toggle, "hidden"))
        self.options.menu().aboutToShow.connect(self._fill_menu)
        self.visibilityChanged.connect(self._on_visibility_changed)
        document.changed.connect(self._update_observer)
        runner.status_changed.connect(self._update_observer)

    def show_result(self, result: RunData | None, state: ViewState, note: str) -> None:
        """``note`` says why, if there is no result."""
        session, scene = self._session(), state.scene
        if result and scene is None and self._runner.has_playback:
            result, note = None, "Computing…"
        shown = scene, session.view, session.names, result is None and note, theme.current()
        if shown == self._shown:
            return
        self._shown = shown
        chart = space_chart(result, scene) if result else Chart(self.windowTitle(), note=note)
        if not self._zoom_edit.is_pending:
            self.view.plot.zoom = session.view.space_zoom
        self.view.show_chart(chart)
        self.view.setAccessibleDescription(chart.space.caption if chart.space else chart.note)
        self.title.setText(chart.title)
        self._export.setEnabled(chart.space is not None)
        self.zoom_out_button.setVisible(chart.space is not None and session.view.space_zoom is not None)
        features = scene.schema.features if isinstance(scene, Scene) else ()
        for axis, picker in enumerate(self.pickers):
            picker.setVisible(len(features) > 2)
            # Choosing again would move the highlight of a list that is open.
            if isinstance(scene, Scene) and len(features) > 2 and not picker.view().isVisible():
                picker.set_options({each.name: each.name for each in features}, features[scene.features[axis]].name)

    def _open(self) -> None:
        # It may be open already, behind another tab.
        self.hide()
        self.toggleViewAction().trigger()

    def _create_picker(self, axis: int) -> ComboBox:
        name = f"Feature on the {'xy'[axis]} axis"
        picker = ComboBox(name, partial(self._on_feature_chosen, axis), 0)
        picker.setSizeAdjustPolicy(ComboBox.SizeAdjustPolicy.AdjustToContents)
        return configure(picker, objectName="flat", toolTip=name, minimumWidth=46, maximumWidth=120)

    def _session(self) -> Session:
        """The session of the shown run, which may have other learners than the document."""
        return self._runner.result.session if self._runner.result else self._document.session

    def _on_visibility_changed(self, visible: bool) -> None:
        self._is_open = visible
        self._update_observer()

    def _update_observer(self) -> None:
        observer, session, running = None, self._session(), self._runner.running
        if self._is_open and not session.study:
            observer = SceneObserver(SceneRequest.of(session), "moving" if running else "still", self._cache)
        if observer != self._observer:
            self._observer = observer
            self._runner.set_observer(observer)

    def _on_feature_chosen(self, axis: int, name: str) -> None:
        """Choosing the feature of the other axis exchanges the two."""
        space = self.view.plot.chart.space
        assert space is not None
        names = [feature.name for feature in space.scene.schema.features]
        chosen = self._document.session.view.space_features
        # The scene may not yet show the previous choice.
        pair = list(chosen if chosen and set(chosen) <= set(names) else (names[i] for i in space.scene.features))
        if pair[axis] != name:
            pair[axis], pair[1 - axis] = name, pair[axis] if pair[1 - axis] == name else pair[1 - axis]
            self._zoom_edit.cancel()
            unzoomed = edits.assign(self._document.session, ("view", "space_zoom"), None)
            self._document.apply(edits.assign(unzoomed, ("view", "space_features"), pair))

    def _show_session_zoom(self) -> None:
        self.view.plot.zoom = self._session().view.space_zoom
        self.view.show_chart(self.view.plot.chart)

    def _fill_menu(self) -> None:
        menu, session = self.options.menu(), self._session()
        shown = [session.names[index] for index in SceneRequest.of(session).learners]

        def add(text: str, checked: bool, slot: Callable[[], None], enabled: bool = True) -> None:
            configure(menu.addAction(text.replace("&", "&&"), slot), checkable=True, checked=checked, enabled=enabled)

        menu.clear()
        for name in session.names:
            toggled = [other for other in session.names if (other in shown) != (other == name)]
            is_allowed = 0 < len(toggled) <= MAX_SPACE_LEARNERS
            add(name, name in shown, partial(self._set, "space_learners", toggled), is_allowed)
        menu.addSeparator()
        space = self.view.plot.chart.space
        for layer, text in (_REGRESSION_LAYER_TITLES if space and space.scene.target_range else _LAYER_TITLES).items():
            key = f"{SPACE}.{layer}"
            add(text, key not in session.view.hidden, partial(self._document.toggle, "hidden", key))
        menu.addSeparator()
        for count in _EXAMPLE_COUNTS:
            chosen = count == session.view.space_examples
            add(f"The latest {count:,} examples", chosen, partial(self._set, "space_examples", count))

    def _set(self, setting: str, value: Any) -> None:
        self._document.assign(("view", setting), value)
