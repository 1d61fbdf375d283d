"""Estimates of how far a generator's law moves."""

import threading

import numpy as np

from driftlab.core.schema import Floats
from driftlab.numeric.distributions import DriftMagnitude
from driftlab.numeric.running_sums import Grid
from driftlab.streams.base import Distances, StreamFacts

_POINTS = 100


class DriftEstimator:
    """The law at each step against that ``lag`` steps before, since a sample cannot see what one slow step does.

    It is worked out only when asked for, and only as far as asked.
    """

    def __init__(self, distances: Distances, facts: StreamFacts, length: int) -> None:
        self._distances, self._lock = distances, threading.Lock()
        self.lag = lag = Grid.for_length(length, _POINTS).stride
        # A change shows from its first example until the lag has passed its last, wherever the even steps fall.
        corners = (facts.change_steps(_POINTS // 2)[:, None] + [0, 1, lag, lag + 1]).ravel()
        steps = np.unique([1, length, *range(0, length, lag), *corners.tolist()])
        self._steps = steps[(steps > 0) & (steps <= length)]
        self._values, self._done = np.empty((3, len(self._steps))), 0
        self._inherited: dict[int, Floats] = {}

    def __deepcopy__(self, _: object) -> "DriftEstimator":
        """What it knows does not depend on how far the run is, so checkpoints share it."""
        return self

    def inherit(self, earlier: "DriftEstimator", position: int) -> None:
        """Take over what is known of a stream that is the same up to a step."""
        known = zip(earlier._steps[: earlier._done].tolist(), earlier._values.T, strict=False)
        self._inherited = {step: own for step, own in [*earlier._inherited.items(), *known] if step <= position}

    def up_to(self, position: int) -> DriftMagnitude:
        wanted = int(np.searchsorted(self._steps, position, side="right"))
        if self._done < wanted:
            with self._lock:
                for index in range(self._done, wanted):
                    step = int(self._steps[index])
                    known = self._inherited.get(step)
                    self._values[:, index] = self._measure(step) if known is None else known
                    self._done = index + 1
        return DriftMagnitude(self._steps[:wanted], *self._values[:, :wanted])

    def ending_at(self, position: int) -> DriftMagnitude:
        """The same, and a point at that very step."""
        known = self.up_to(position)
        if position <= known.steps.max(initial=0):
            return known
        with self._lock:
            return DriftMagnitude(*map(np.append, known, (position, *self._measure(position))))

    def _measure(self, step: int) -> tuple[float, float, float]:
        return self._distances(max(step - self.lag, 1), step)
