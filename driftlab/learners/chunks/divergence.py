"""How far apart two samples of inputs are, to a classifier that looks at one feature."""

import numpy as np

from driftlab.core.schema import Flags, Floats, Schema
from driftlab.jit import kernel


def profile(x: Floats) -> Floats:
    """Each feature's values in order, as [feature, rank]. A missing value counts as the largest."""
    return np.ascontiguousarray(np.sort(np.where(np.isnan(x), np.inf, x).T))


def divergence(one: Floats, other: Floats, schema: Schema) -> float:
    """From 0 to 2: twice the most that two profiles' masses differ on an interval, or on a set of categories.

    On one numeric feature, this is the empirical HΔH divergence of the class of thresholds.
    """
    return 2 * _widest_gap(one, other, np.array([bool(feature.categories) for feature in schema.features]))


@kernel.EntryPoint
def _widest_gap(one: Floats, other: Floats, nominal: Flags) -> float:
    widest, ones, others = 0.0, one.shape[1], other.shape[1]
    for feature in range(len(nominal)):
        left = right = 0
        gap = highest = lowest = gained = 0.0
        while left < ones and right < others:
            value = min(one[feature, left], other[feature, right])
            while left < ones and one[feature, left] == value:
                left += 1
            while right < others and other[feature, right] == value:
                right += 1
            before, gap = gap, left / ones - right / others
            highest, lowest, gained = max(highest, gap), min(lowest, gap), gained + max(gap - before, 0.0)
        # What is left of one sample brings the gap back to 0.
        widest = max(widest, gained + max(-gap, 0.0) if nominal[feature] else highest - lowest)
    return widest
