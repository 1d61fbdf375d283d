"""How far a generator's distribution moves over time, exactly or as an estimate."""

import functools
import threading

import numpy as np

from driftlab.core.schema import Floats
from driftlab.numeric.distributions import DistributionsAt, DriftMagnitude, exact_drift_magnitude
from driftlab.numeric.running_sums import Grid
from driftlab.streams.base import Distances, StreamFacts

_POINTS = 100


class ExactDrift:
    """The exact distance between the distributions of successive steps, computed when first asked for."""

    def __init__(self, truth: DistributionsAt, facts: StreamFacts, grid: Grid) -> None:
        # A jump is seen only at its own step, so that is measured, with those on either side.
        steps = np.union1d(grid.steps, np.array(facts.drifts, np.int64)[:, None] + [0, 1, 2])
        self._truth = truth
        self._on_grid = functools.cache(functools.partial(exact_drift_magnitude, truth, steps[steps <= grid.steps[-1]]))

    def including(self, step: int) -> DriftMagnitude:
        """The distances at the grid's steps, and at this one."""
        known = self._on_grid()
        if step < 2 or step in known.steps:
            return known
        index, extra = np.searchsorted(known.steps, step), exact_drift_magnitude(self._truth, np.array([step]))
        return DriftMagnitude(*(np.insert(old, index, new) for old, new in zip(known, extra, strict=True)))


class DriftEstimator:
    """Compares each step's distribution with that ``lag`` steps before, since a sample cannot resolve one slow step.

    Estimates are computed only when asked for, and only as far as asked.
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
        """The estimates do not depend on how far the run is, so checkpoints share them."""
        return self

    def inherit(self, previous: "DriftEstimator", position: int) -> None:
        """Reuse the estimates for a stream that is the same up to a step."""
        known = zip(previous._steps[: previous._done].tolist(), previous._values.T, strict=False)
        self._inherited = {step: values for step, values in [*previous._inherited.items(), *known] if step <= position}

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
        """As ``up_to``, with a point at that very step."""
        known = self.up_to(position)
        if position <= known.steps.max(initial=0):
            return known
        with self._lock:
            return DriftMagnitude(*map(np.append, known, (position, *self._measure(position))))

    def _measure(self, step: int) -> tuple[float, float, float]:
        return self._distances(max(step - self.lag, 1), step)
