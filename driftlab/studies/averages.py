"""Means over trials that are run one at a time."""

import numpy as np

from driftlab.core.schema import Floats
from driftlab.numeric import rng
from driftlab.numeric.running_sums import divide_or_nan
from driftlab.studies.base import StudyState

_NORMAL_95 = 1.96


class TrialAverages(StudyState):
    """Adds up each trial's measurements in order, so that neither blocks nor the number of trials change a sum."""

    def __init__(self, seed: int, role: str, draws: int, **shapes: int | tuple[int, ...]) -> None:
        self._key, self._draws = rng.keys(seed, 1, role), draws
        self._sums = {name: np.zeros(shape) for name, shape in shapes.items()}
        self._squares = {name: np.zeros(shape) for name, shape in shapes.items()}

    def measure(self, draws: Floats) -> dict[str, Floats]:
        """Run one trial on these uniform draws, and return an array for each name in ``shapes``."""
        raise NotImplementedError

    def run_trial(self, trial: int) -> None:
        for name, values in self.measure(rng.uniforms(self._key, trial, 1, self._draws)[0, 0]).items():
            self._sums[name] += values
            self._squares[name] += values * values

    def mean(self, name: str) -> Floats:
        return divide_or_nan(self._sums[name], self.done)

    def banded(self, name: str) -> dict[str, Floats]:
        """The columns of a rate's mean and of its 95% band, by the normal approximation."""
        mean = self.mean(name)
        variance = np.maximum(divide_or_nan(self._squares[name], self.done) - mean * mean, 0)
        margin = _NORMAL_95 * np.sqrt(divide_or_nan(variance, max(self.done - 1, 0)))
        return {name: mean, f"{name}_low": (mean - margin).clip(0, 1), f"{name}_high": (mean + margin).clip(0, 1)}
