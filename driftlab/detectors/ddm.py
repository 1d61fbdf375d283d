import math
from typing import NamedTuple

from driftlab.core.component import parameter
from driftlab.core.schema import Floats
from driftlab.detectors.base import ALARM, QUIET, WARNING, RunningStats, WarningDetector, create_running_stats
from driftlab.jit import kernel

_COUNT, _RATE, _MIN_RATE, _MIN_STD = range(4)


class Ddm(WarningDetector):
    """The drift detection method compares the error rate since the last alarm with its minimum.

    It tracks the error rate p and its standard error s, and records both where their sum was lowest. Since p covers
    all examples, it reacts more slowly as a concept ages. After a start with no errors s is 0, so the first error
    raises an alarm.
    """

    title = "DDM"
    formula = (r"p + s > p_{\min} + k \, s_{\min}, \quad s = \sqrt{p (1 - p) / n}",)
    citation = "Gama, Medas, Castillo and Rodrigues (2004), Brazilian Symposium on Artificial Intelligence."
    alarm_above_warning = True

    kind: str = "ddm"
    warm_up: int = parameter(30, "The warm-up period, in which it gives no signal.", unit="examples", ge=0, le=10**9)
    warning: float = parameter(2.0, "k: the level of a warning.", unit="standard errors", ge=1, le=100)
    alarm: float = parameter(3.0, "k: the level of an alarm.", unit="standard errors", gt=1, le=100)

    def build(self, slots: int) -> RunningStats:
        return create_running_stats(DdmState(self.warm_up, self.warning, self.alarm), slots, 4)


@kernel.state
class DdmState(NamedTuple):
    warm_up: int
    warning_level: float
    alarm_level: float

    def test_increase(self, stats: Floats, value: float) -> int:
        stats[_COUNT] += 1
        stats[_RATE] += (value - stats[_RATE]) / stats[_COUNT]
        count, rate = stats[_COUNT], stats[_RATE]
        if count <= self.warm_up:
            return QUIET
        std = math.sqrt(rate * (1 - rate) / count)
        if count == self.warm_up + 1 or rate + std <= stats[_MIN_RATE] + stats[_MIN_STD]:
            stats[_MIN_RATE], stats[_MIN_STD] = rate, std
        if rate + std > stats[_MIN_RATE] + self.alarm_level * stats[_MIN_STD]:
            return ALARM
        return WARNING if rate + std > stats[_MIN_RATE] + self.warning_level * stats[_MIN_STD] else QUIET
