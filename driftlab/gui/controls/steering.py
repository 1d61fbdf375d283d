"""The controls that steer a run's stream."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSlider, QToolButton, QWidget

from driftlab.gui.app.actions import DRIFT_SHORTCUT
from driftlab.gui.common.widgets import configure, label, row, tooltip
from driftlab.gui.models.document import Document
from driftlab.gui.models.runner import Runner
from driftlab.session.edits import intervene, steered_values
from driftlab.streams.steering import INTERVENTION_KINDS, MAX_INTERVENTIONS, InterventionKind

NOISES = tuple(percent / 100 for percent in range(50))
SPEEDS = 0, 0.1, 0.25, 0.5, 1, 2, 4, 8, 16
_HELP: dict[InterventionKind, str] = {
    "drift": f"Go on to another concept at once ({DRIFT_SHORTCUT}).",
    "noise": "The chance that a label is wrong, from this step on. A file gets it on top of its own.",
    "speed": "How fast the stream drifts from this step on, as a factor on its own speed.",
}
_SETTLING_MILLISECONDS = 350


class _Dial(QWidget):
    """A slider that reports once it is let go, or once the keys or the wheel have come to rest."""

    def __init__(
        self, name: str, levels: Sequence[float], spell: Callable[[float], str], chosen: Callable[[float], None]
    ) -> None:
        super().__init__()
        self._levels, self._spell, self._chosen = levels, spell, chosen
        self.slider = configure(QSlider(Qt.Orientation.Horizontal), accessibleName=name, maximum=len(levels) - 1)
        configure(self.slider, pageStep=max(len(levels) // 10, 1), minimumWidth=50, maximumWidth=130)
        self.reading = configure(label(), minimumWidth=42)
        self._moved = False
        self._rest = QTimer(self, singleShot=True, interval=_SETTLING_MILLISECONDS)
        self._rest.timeout.connect(self._report)
        self.slider.valueChanged.connect(self._move)
        self.slider.sliderReleased.connect(self._report)
        self.setLayout(row(label(name, "muted"), self.slider, self.reading, spacing=6))

    def show_level(self, level: float) -> None:
        """Unless somebody is moving it."""
        if not (self._moved or self.slider.isSliderDown()):
            with QSignalBlocker(self.slider):
                self.slider.setValue(min(range(len(self._levels)), key=lambda notch: abs(self._levels[notch] - level)))
            self.reading.setText(self._spell(level))

    def _move(self, notch: int) -> None:
        self._moved = True
        self.reading.setText(self._spell(self._levels[notch]))
        self._rest.start()

    def _report(self) -> None:
        if self._moved and not self.slider.isSliderDown():
            self._moved = False
            self._chosen(self._levels[self.slider.value()])


class SteeringBar(QWidget):
    """It stays in view between runs, so that the plots do not move when one starts."""

    def __init__(self, document: Document, runner: Runner, action: QAction, parent: QWidget | None) -> None:
        super().__init__(parent)
        self._document, self._runner = document, runner
        self._changes_before: int | None = None
        """How many changes the run had taken when one was sent that it has not taken yet."""
        self.action = action
        self.action.triggered.connect(lambda: self._steer("drift"))
        self.button = configure(QToolButton(), text="Drift now", objectName="outlined")
        self.button.clicked.connect(self.action.trigger)
        self.noise = _Dial("Noise", NOISES, lambda noise: f"{100 * noise:.3g}%", lambda to: self._steer("noise", to))
        self.speed = _Dial("Drift speed", SPEEDS, _spell_speed, lambda to: self._steer("speed", to))
        self.setLayout(row(self.button, self.noise, self.speed, None, spacing=12, margins=(2, 0, 6, 2)))
        document.changed.connect(self._show_run)
        runner.status_changed.connect(self._show_run)
        self._show_run()

    def _steer(self, kind: InterventionKind, value: float | None = None) -> None:
        if not self._obstacle(kind):
            self._changes_before = len(self._runner.status.changes)
            self._runner.steer(lambda session, step: intervene(session, step, kind, value))
        self._show_run()

    def _obstacle(self, kind: InterventionKind) -> str:
        session = self._document.session
        if refusal := session.stream.unsupported_reason(kind):
            return refusal
        if len(session.interventions) >= MAX_INTERVENTIONS:
            return f"A session has at most {MAX_INTERVENTIONS} interventions."
        going = self._runner.status.phase in ("running", "paused")
        return "" if going else f"{_HELP[kind]} It needs a run that is going or paused."

    def _show_run(self) -> None:
        session, status = self._document.session, self._runner.status
        self.setHidden(session.study is not None or bool(session.sweep))
        for kind, control in zip(INTERVENTION_KINDS, (self.button, self.noise, self.speed), strict=True):
            obstacle = self._obstacle(kind)
            control.setEnabled(not obstacle)
            control.setToolTip(tooltip(obstacle or _HELP[kind]))
        self.action.setEnabled(self.button.isEnabled())
        if len(status.changes) == self._changes_before and status.phase in ("running", "paused") and not status.error:
            return
        self._changes_before = None
        step = status.result.examples if status.result and not self._runner.stale else 0
        # A change waits for the end of a batch that a learner has already seen.
        step = max([step, *(at for _, at in status.changes if 0 < at - step <= session.run.batch)])
        levels = steered_values(session, session.steering(), step)
        self.noise.show_level(levels["noise"])
        self.speed.show_level(levels["speed"])


def _spell_speed(factor: float) -> str:
    return f"×{factor:.3g}" if factor else "frozen"
