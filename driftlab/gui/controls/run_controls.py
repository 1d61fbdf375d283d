"""The controls of a run: run, pause, step, stop, restart, speed and progress."""

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QSlider, QWidget

from driftlab.gui.common import theme
from driftlab.gui.common.widgets import ElidedLabel, configure, label, row
from driftlab.gui.models.runner import Runner
from driftlab.simulation.live.playback import Status

# The seconds that a whole run takes, from slowest to flat out.
DURATIONS = 120, 60, 30, 15, 8, 4, 2, 1, None
_USUAL_SPEED = DURATIONS.index(8)
_PROGRESS_STEPS = 1000


class RunControls(QWidget):
    def __init__(self, runner: Runner, settings: QSettings, run: QAction, stop: QAction) -> None:
        super().__init__()
        self._runner, self._settings, self._run, self._stop = runner, settings, run, stop
        self.speed = configure(
            QSlider(Qt.Orientation.Horizontal), maximum=len(DURATIONS) - 1, pageStep=1, accessibleName="Speed"
        )
        self.speed.setFixedWidth(96)
        self.speed.setToolTip("How long a whole run takes. The speed never changes a result.")
        self._pace = label(style="muted")
        self._pace.setFixedWidth(74)
        self.progress = configure(QProgressBar(), maximum=_PROGRESS_STEPS, textVisible=False, accessibleName="Progress")
        self.progress.setFixedWidth(130)
        self.state = ElidedLabel()
        self.state.setObjectName("muted")
        layout = row(label("Speed", "muted"), self.speed, self._pace, self.progress, self.state, spacing=9)
        layout.setStretchFactor(self.state, 1)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)

        remembered = str(settings.value("speed", _USUAL_SPEED))
        self.speed.setValue(int(remembered) if remembered.isdecimal() else _USUAL_SPEED)
        self.speed.valueChanged.connect(self._set_speed)
        runner.status_changed.connect(self._show_status)
        self._set_speed()
        self._show_status()

    def _set_speed(self) -> None:
        seconds = DURATIONS[self.speed.value()]
        self._runner.set_duration(seconds)
        self._pace.setText("flat out" if seconds is None else f"{seconds} s a run")
        self._settings.setValue("speed", self.speed.value())

    def _show_status(self) -> None:
        status, going = self._runner.status, self._runner.running
        text = "Pause" if going else "Resume" if status.active else "Run"
        if self._run.text() != text:
            self._run.setText(text)
            self._run.setIcon(theme.icon("pause" if going else "run"))
        self._stop.setEnabled(status.active)
        # Never Qt's busy bar, whose animation would take the GIL from a compile many times a second.
        self.progress.setValue(round(_PROGRESS_STEPS * (status.progress or 0)))
        self.state.setText(_describe(status))


def _describe(status: Status) -> str:
    result = status.result
    if status.phase == "preparing":
        return f"{status.activity}…"
    if result is None:
        return {"failed": "Could not run", "stopped": "Stopped"}.get(status.phase, "Ready")
    if status.phase == "finished":
        unit = "trials" if result.session.study else "examples"
        return f"{status.activity or 'Finished'}: {result.length:,} {unit}"
    position = f"{result.examples:,} of {result.length:,}"
    if status.phase != "running":
        return f"{status.phase.capitalize()} at {position}"
    return position if status.seconds_left is None else f"{position}, {duration(status.seconds_left)} left"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"
