"""The space panel's dock: its controls, and asking the run for scenes while it is open."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QToolButton

from driftlab.charts.chart import Chart, ViewState
from driftlab.charts.space import SPACE, space_chart
from driftlab.gui.common import theme
from driftlab.gui.common.dock import Dock
from driftlab.gui.common.widgets import ComboBox, button, configure
from driftlab.gui.models.document import Document
from driftlab.gui.models.runner import Runner
from driftlab.gui.space.canvas import Canvas
from driftlab.session import edits
from driftlab.session.model import Session
from driftlab.session.view import MAX_SPACE_LEARNERS
from driftlab.simulation.result import RunData
from driftlab.simulation.space.build_scene import SceneRequest
from driftlab.simulation.space.observer import SceneCache, SceneObserver
from driftlab.simulation.space.scene import Scene

_LAYERS = {
    "examples": "Recent examples",
    "memory": "What is remembered",
    "target": "True boundary",
    "wrong": "Where it is wrong",
}
_INVITATION = "See the examples, each learner's decision regions and the true boundary (Ctrl+I)"
_COUNTS = 100, 300, 1000


class SpacePanel(Dock):
    name = SPACE

    def __init__(self, document: Document, runner: Runner, export: Callable[[str], None]) -> None:
        self._document, self._runner = document, runner
        self.canvas = Canvas()
        self.pickers = [
            configure(ComboBox(f"Feature {way}", partial(self._pick, axis), min_characters=5), objectName="flat")
            for axis, way in enumerate(("across", "up"))
        ]
        self.whole = configure(QToolButton(), text="Zoom out", objectName="link", toolTip="0, or double-click")
        self.options = configure(QToolButton(), text="Show…", accessibleName="Learners and layers to show")
        self.options.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.options.setMenu(QMenu(self.options))
        self._export = button("export", f"Export {SPACE}", lambda: export(SPACE))
        super().__init__(SPACE, self.canvas, self.whole, *self.pickers, self.options, self._export)
        self.toggleViewAction().setShortcut(QKeySequence("Ctrl+I"))
        self.invitation = configure(QToolButton(), text="Look inside", objectName="link", toolTip=_INVITATION)
        """A way in, for another panel to show while this one is closed."""
        self.invitation.clicked.connect(self.toggleViewAction().trigger)
        self.toggleViewAction().toggled.connect(self.invitation.setHidden)
        self._studio, self._open = SceneCache(), False
        self._lens: SceneObserver | None = None
        self._shown: tuple[Any, ...] = ()
        # A zoom becomes part of the session once the wheel rests, so that it is one step to undo.
        self._settling = QTimer(self, singleShot=True, interval=300)
        self._settling.timeout.connect(lambda: self._set("space_zoom", self.canvas.zoom))
        self.canvas.zoomed.connect(self._settling.start)
        self.canvas.toggled.connect(self._toggle_layer)
        self.whole.clicked.connect(self.canvas.zoom_out)
        self.options.menu().aboutToShow.connect(self._list_options)
        self.visibilityChanged.connect(self._follow_visibility)
        document.replaced.connect(self._settling.stop)
        document.changed.connect(self._aim)
        runner.status_changed.connect(self._aim)

    def show_result(self, result: RunData | None, state: ViewState, note: str) -> None:
        """``note`` says why, if there is no result."""
        session, scene = self._session(), state.scene
        if result and scene is None and self._runner.has_playback:
            result, note = None, "Looking…"
        shown = scene, session.view, session.names, result is None and note, theme.current()
        if shown == self._shown:
            return
        self._shown = shown
        chart = space_chart(result, scene) if result else Chart(self.windowTitle(), note=note)
        if not self._settling.isActive():
            self.canvas.zoom = session.view.space_zoom
        self.canvas.show_chart(chart)
        self.heading.setText(chart.title)
        self._export.setEnabled(chart.space is not None)
        self.whole.setVisible(chart.space is not None and session.view.space_zoom is not None)
        features = scene.schema.features if isinstance(scene, Scene) else ()
        for axis, picker in enumerate(self.pickers):
            picker.setVisible(len(features) > 2)
            # Choosing again would move the highlight of a list that is open.
            if isinstance(scene, Scene) and len(features) > 2 and not picker.view().isVisible():
                picker.set_options({one.name: one.name for one in features}, features[scene.features[axis]].name)
                picker.setToolTip(picker.accessibleName())

    def _session(self) -> Session:
        """That of the curves, which may have other learners than the document."""
        return self._runner.result.session if self._runner.result else self._document.session

    def _follow_visibility(self, visible: bool) -> None:
        self._open = visible
        self._aim()

    def _aim(self) -> None:
        lens, session = None, self._session()
        if self._open and not session.study:
            lens = SceneObserver(SceneRequest.of(session), "moving" if self._runner.running else "still", self._studio)
        if lens != self._lens:
            self._lens = lens
            self._runner.set_observer(lens)

    def _pick(self, axis: int, name: str) -> None:
        """Choosing the feature of the other axis exchanges the two."""
        space = self.canvas.chart.space
        assert space is not None
        names = [feature.name for feature in space.scene.schema.features]
        chosen = self._document.session.view.space_features
        # The scene may not yet show the previous choice.
        pair = list(chosen if chosen and set(chosen) <= set(names) else (names[i] for i in space.scene.features))
        if pair[axis] != name:
            pair[axis], pair[1 - axis] = name, pair[axis] if pair[1 - axis] == name else pair[1 - axis]
            self._settling.stop()
            unzoomed = edits.assign(self._document.session, ("view", "space_zoom"), None)
            self._document.apply(edits.assign(unzoomed, ("view", "space_features"), pair))

    def _list_options(self) -> None:
        menu, session = self.options.menu(), self._session()
        shown = [session.names[index] for index in SceneRequest.of(session).learners]

        def offer(text: str, checked: bool, chosen: Callable[[], None], enabled: bool = True) -> None:
            configure(menu.addAction(text.replace("&", "&&"), chosen), checkable=True, checked=checked, enabled=enabled)

        menu.clear()
        for name in session.names:
            after = [one for one in session.names if (one in shown) != (one == name)]
            offer(
                name, name in shown, partial(self._set, "space_learners", after), 0 < len(after) <= MAX_SPACE_LEARNERS
            )
        menu.addSeparator()
        for layer, text in _LAYERS.items():
            offer(text, f"{SPACE}.{layer}" not in session.view.hidden, partial(self._toggle_layer, layer))
        menu.addSeparator()
        for count in _COUNTS:
            chosen = count == session.view.space_examples
            offer(f"The latest {count:,} examples", chosen, partial(self._set, "space_examples", count))

    def _toggle_layer(self, layer: str) -> None:
        self._document.toggle("hidden", f"{SPACE}.{layer}")

    def _set(self, setting: str, value: Any) -> None:
        self._document.assign(("view", setting), value)
