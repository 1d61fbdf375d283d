"""In the toolbar: how far a sweep is, and where it runs."""

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QToolButton, QWidget

from driftlab.gui.common.widgets import ElidedLabel, configure, row
from driftlab.gui.controls.run_controls import duration
from driftlab.gui.sweep.runner import SweepRunner
from driftlab.gui.sweep.worker_settings import Machine, MachineDialog


class SweepProgress(QWidget):
    def __init__(self, sweeps: SweepRunner, settings: QSettings) -> None:
        super().__init__()
        self._sweeps, self._settings = sweeps, settings
        self._where = configure(QToolButton(), objectName="link", accessibleName="Where sweeps run")
        self._where.setToolTip("Workers, output folder and Dask scheduler")
        self._where.clicked.connect(self.choose_machine)
        self.bar = configure(QProgressBar(), textVisible=False, accessibleName="Progress of the sweep")
        self.bar.setFixedWidth(130)
        self.state = ElidedLabel(style="muted")
        layout = row(self._where, self.bar, self.state, spacing=9)
        layout.setStretchFactor(self.state, 1)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        sweeps.status_changed.connect(self._show_status)

    def choose_machine(self) -> None:
        dialog = MachineDialog(self.window(), self._settings)
        dialog.accepted.connect(self._show_status)
        dialog.open()

    def _show_status(self) -> None:
        if (result := self._sweeps.result) is None:
            return
        machine, status, done, cells = Machine.read(self._settings), self._sweeps.status, result.done, len(result.cells)
        self._where.setText(f"{machine.caption}…")
        configure(self.bar, maximum=cells, value=done)
        position = f"{done:,} of {cells:,} cells"
        if status is None:
            text = f"Ready: Run sends it to {machine.scheduler}" if machine.scheduler else "Ready"
        elif status.active:
            left = status.seconds_left
            text = f"{position}. {status.activity}…" if left is None else f"{position}, {duration(left)} left"
        else:
            text = (
                f"Finished: {position}" if status.phase == "finished" else f"{status.phase.capitalize()} at {position}"
            )
        self.state.setText(text)
