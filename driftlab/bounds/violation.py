"""Statistical tests of whether a run has crossed a bound by more than sampling error explains.

``tests`` is the number of steps at which a test is made, among which the false alarm rate is divided (Bonferroni's
correction). Values are given as [repeat, step].
"""

import functools
from typing import Any

import numpy as np

from driftlab.core.schema import Flags, Floats

FALSE_ALARM_RATE = 1e-5


def mean_above(values: Floats, bound: Any, tests: int) -> bool:
    """Whether the mean of values in [0, 1] is anywhere too many standard errors above the bound.

    One extra repeat with the value 0 is added. Without it, a few repeats that happened to agree would have no
    standard error, and pass for proof.
    """
    count = len(values) + 1
    mean = values.sum(axis=0) / count
    variance = (((values - mean) ** 2).sum(axis=0) + mean**2) / (count - 1)
    return bool((mean - _critical_t(count - 1, tests) * np.sqrt(variance / count) > bound).any())


def mean_below(values: Floats, bound: Any, tests: int) -> bool:
    return mean_above(1 - values, 1 - bound, tests)


def share_above(crossed: Flags, delta: float, tests: int) -> bool:
    """Whether more repeats cross at some step than they would if each did so with probability delta."""
    from scipy.special import bdtrc

    most = int(crossed.sum(axis=0).max(initial=0))
    return most > 0 and bool(bdtrc(most - 1, len(crossed), delta) < FALSE_ALARM_RATE / tests)


@functools.lru_cache(maxsize=64)
def _critical_t(degrees_of_freedom: int, tests: int) -> float:
    from scipy.special import stdtrit

    return -float(stdtrit(degrees_of_freedom, FALSE_ALARM_RATE / tests))
