"""Going back in a run, by a checkpoint and a replay from it."""

import copy
import time
from dataclasses import replace
from typing import Any

import numpy as np

from driftlab.simulation.engine.loop import Simulation
from driftlab.simulation.engine.study_run import StudyRun
from driftlab.simulation.result import RunData

Progress = Simulation | StudyRun

MOST_CHECKPOINTS = 32
MOST_BYTES = 256 << 20
_LEAST_SECONDS = 0.05
# Copying may take a fiftieth of the run's time.
_RUNNING_PER_COPYING = 50
_OBJECT_BYTES = 100


class _Ledger(dict[int, Any]):
    """A memo for ``deepcopy`` that adds up what is copied, and gives up when that is too much."""

    bytes = 0

    def __setitem__(self, original: int, made: Any) -> None:
        self.bytes += made.nbytes if isinstance(made, np.ndarray) else _OBJECT_BYTES
        if self.bytes > MOST_BYTES:
            raise MemoryError
        super().__setitem__(original, made)


class Checkpoints:
    """Copies of a simulation, spaced by the work between them, so that every replay takes about as long.

    When they are too many or too large, every second one goes. A simulation that cannot be copied has none, and
    is replayed from its start.
    """

    def __init__(self) -> None:
        self._checkpoints: list[tuple[Progress, int]] = []
        self._furthest: Progress | None = None
        self._spacing, self._unsaved_seconds = _LEAST_SECONDS, 0.0
        self._copyable = True

    @property
    def steps(self) -> list[int]:
        return [checkpoint.position for checkpoint, _ in self._checkpoints]

    def follow(self, simulation: Progress, seconds: float) -> None:
        """Note that a simulation has worked so long, and copy it if that is due."""
        if not self._copyable or simulation.finished or simulation.position <= max(self.steps, default=-1):
            return
        self._unsaved_seconds += seconds
        if self._checkpoints and self._unsaved_seconds < self._spacing:
            return
        self._unsaved_seconds, ledger, began = 0.0, _Ledger(), time.thread_time()
        try:
            self._checkpoints.append((copy.deepcopy(simulation, ledger), ledger.bytes))
        except Exception:
            # A plug-in may hold anything.
            self._copyable = False
        self._spacing = max(self._spacing, _RUNNING_PER_COPYING * (time.thread_time() - began))
        while len(self._checkpoints) > MOST_CHECKPOINTS or sum(size for _, size in self._checkpoints) > MOST_BYTES:
            self._checkpoints = self._checkpoints[::2]
            self._spacing *= 2

    def nearest(self, step: int, present: Progress) -> Progress | None:
        """The simulation to go on with that has least to do to reach a step, or None if it has to be a new one."""
        if self._furthest is None or present.position >= self._furthest.position:
            self._furthest = present
        live = max((one for one in (present, self._furthest) if one.position <= step), key=_position, default=None)
        saved = max((one for one, _ in self._checkpoints if one.position <= step), key=_position, default=None)
        if saved is None or (live and live.position >= saved.position):
            return live
        return copy.deepcopy(saved)

    def branch(self, position: int) -> None:
        """Forget what came after a step from which the run now goes another way."""
        self._checkpoints = [pair for pair in self._checkpoints if pair[0].position <= position]
        self._furthest = None


def _position(simulation: Progress) -> int:
    return simulation.position


def with_replay_warnings(replay: RunData, original: RunData) -> RunData:
    """A replay, with a warning for each learner that has not done as it did before."""
    warnings = []
    for name, again, before in zip(replay.session.names, replay.learners, original.learners, strict=True):
        row = min(len(again.mistakes), len(before.mistakes)) - 1
        # Either may end between two grid points.
        row -= replay.grid.steps[row] != original.grid.steps[row]
        if not np.array_equal(again.mistakes[row], before.mistakes[row]):
            warnings.append(f"{name} does not repeat itself, so this replay differs from the run.")
    return replace(replay, warnings=(*replay.warnings, *warnings)) if warnings else replay
