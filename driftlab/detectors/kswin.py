import functools
import math
from typing import NamedTuple, Self

import numpy as np
from pydantic import model_validator

from driftlab.core.component import parameter
from driftlab.core.errors import InputError
from driftlab.core.schema import Flags, Integers
from driftlab.detectors.base import ALARM, QUIET, Detector
from driftlab.jit import kernel
from driftlab.numeric import rng

# A slot's counters: the values seen, and the errors in the older and the newer part of its window.
_SEEN, _OLDER, _NEWER = range(3)
_KEY = np.uint64(2020)


class Kswin(Detector):
    """Compares the latest examples with a random sample of those before them, by the Kolmogorov–Smirnov test.

    On 0/1 errors, the statistic is the difference of two error rates, and the test is very conservative: with the
    defaults it needs 14 more errors among the latest 30 than in the sample. It gives no warnings.

    Beyond the paper: the test is exact rather than asymptotic, and an alarm empties the window.
    """

    title = "KSWIN"
    formula = (r"P \left( D_r \geq \sup_x |F_0(x) - F_1(x)| \right) \leq \alpha",)
    citation = "Raab, Heusinger and Schleif (2020), Neurocomputing 416."

    kind: str = "kswin"
    alpha: float = parameter(0.005, "α: the significance level of each test.", gt=0, lt=1)
    window: int = parameter(100, "The length of the sliding window.", ge=2, le=10_000)
    sample: int = parameter(30, "r: the size of each of the two samples.", unit="examples", ge=1, le=1000)
    two_sided: bool = parameter(False, "Whether a decrease in error raises an alarm too.")

    @model_validator(mode="after")
    def _check_window(self) -> Self:
        if self.window < 2 * self.sample:
            raise InputError(f"must hold two samples, so at least {2 * self.sample:,}", ("window",))
        return self

    def build(self, slots: int) -> "KswinState":
        critical = critical_difference(self.sample, self.alpha)
        outcomes, counters = np.zeros((slots, self.window), np.bool_), np.zeros((slots, 3), np.int64)
        return KswinState(outcomes, counters, self.sample, critical, self.two_sided)


@functools.cache
def critical_difference(size: int, alpha: float) -> int:
    """The critical value of the two-sample statistic, times the sample size (Gnedenko and Korolyuk 1951)."""
    paths = [math.comb(2 * size, size - offset) for offset in range(size + 1)]
    for difference in range(1, size + 1):
        reflections = paths[difference::difference]
        if 2 * (sum(reflections[::2]) - sum(reflections[1::2])) / paths[0] <= alpha:
            return difference
    return size + 1


@kernel.state
class KswinState(NamedTuple):
    outcomes: Flags
    """[slot, position in a ring buffer]"""
    counters: Integers
    sample_size: int
    critical: int
    two_sided: bool

    def update(self, slot: int, value: float) -> int:
        ring, counts, size = self.outcomes[slot], self.counters[slot], self.sample_size
        seen = counts[_SEEN]
        if seen >= len(ring):
            counts[_OLDER] -= ring[seen % len(ring)]
        if seen >= size:
            counts[_OLDER] += ring[(seen - size) % len(ring)]
            counts[_NEWER] -= ring[(seen - size) % len(ring)]
        ring[seen % len(ring)] = value >= 0.5
        counts[_NEWER] += value >= 0.5
        counts[_SEEN] += 1
        # Most of the time no sample could differ enough, and none need be drawn.
        may_increase, may_decrease = counts[_NEWER] >= self.critical, counts[_OLDER] - counts[_NEWER] >= self.critical
        if counts[_SEEN] < len(ring) or not (may_increase or (self.two_sided and may_decrease)):
            return QUIET
        drawn = 0
        for draw in range(size):
            drawn += rng.uniform(_KEY, seen * size + draw) * (len(ring) - size - draw) < counts[_OLDER] - drawn
        increase = counts[_NEWER] - drawn
        if (abs(increase) if self.two_sided else increase) < self.critical:
            return QUIET
        self.reset(slot)
        return ALARM

    def reset(self, slot: int) -> None:
        self.counters[slot, _SEEN] = self.counters[slot, _OLDER] = self.counters[slot, _NEWER] = 0

    def memory_bytes(self, slot: int) -> float:
        return self.outcomes[slot].nbytes + self.counters[slot].nbytes
