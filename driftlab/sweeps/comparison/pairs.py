"""The difference between two learners that saw the same examples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from driftlab.simulation.metrics.classification import margin_of_mean

# Errors are ratios of counts, so equal differences can come out a rounding apart.
_ROUNDING = 1e-13


class Difference(NamedTuple):
    mean: float
    interval: tuple[float, float] | None
    """Student's 95% interval for the mean, if the repeats give one."""
    repeats: int

    @property
    def sign(self) -> int:
        """The side of 0 that the whole interval lies on, or 0."""
        return 0 if self.interval is None else (self.interval[0] > 0) - (self.interval[1] < 0)

    @property
    def caveat(self) -> str:
        """Why there is no interval."""
        if self.interval:
            return ""
        return "one repeat gives no interval" if self.repeats == 1 else "the repeats agree, so they give no interval"


def paired(one: Sequence[float], other: Sequence[float]) -> Difference:
    """``one`` less ``other``, repeat by repeat. What both owe to a repeat's examples cancels."""
    differences = np.subtract(one, other)
    mean = float(differences.mean())
    if np.ptp(differences) <= _ROUNDING:
        # An interval of no width would claim a certainty that running one file again cannot give.
        return Difference(mean, None, len(differences))
    margin = float(margin_of_mean(differences))
    return Difference(mean, (mean - margin, mean + margin), len(differences))
