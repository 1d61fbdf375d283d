"""HDDM-A and HDDM-W, the drift detection methods based on concentration inequalities."""

import math
from typing import NamedTuple

from driftlab.core.component import parameter
from driftlab.core.schema import Floats
from driftlab.detectors.base import ALARM, QUIET, WARNING, RunningStats, WarningDetector, create_running_stats
from driftlab.jit import kernel

# Where the statistics of three samples start: all values, those up to the cut point, and those after it. Each sample
# has a mean, and the sum of the squared weights in that mean, which is 0 if the sample is empty.
_ALL, _BEFORE, _AFTER = 0, 2, 4
_MEAN, _SQUARES = range(2)
_COUNT = 4


class Hddm(WarningDetector):
    citation = "Frías-Blanco et al. (2015), IEEE Transactions on Knowledge and Data Engineering 27."

    warning: float = parameter(0.005, "δ: the significance level of a warning.", gt=0, lt=1)
    alarm: float = parameter(0.001, "δ: the significance level of an alarm.", gt=0, lt=1)
    two_sided: bool = parameter(False, "Whether a decrease in error raises an alarm too.")


class HddmA(Hddm):
    """Tests by Hoeffding's inequality whether the mean error has increased since a cut point.

    The cut point is the step, n₀ of n, at which the upper confidence limit of the mean error was lowest. The test
    compares the mean of all examples with the mean up to the cut point. It suits abrupt drift.
    """

    title = "HDDM-A"
    formula = (r"\bar{x}_n - \bar{x}_{n_0} \geq \sqrt{\frac{n - n_0}{2 n n_0} \ln \frac{2}{\delta}}",)

    kind: str = "hddm-a"

    def build(self, slots: int) -> RunningStats:
        test = HddmAState(_bound_scale(self.alarm), _bound_scale(self.warning / 2), _bound_scale(self.alarm / 2))
        return create_running_stats(test, slots, 5, self.two_sided)


class HddmW(Hddm):
    """Tests by McDiarmid's inequality whether an exponentially weighted moving average of the error has increased.

    The cut point is the step at which the upper confidence limit of the average was lowest. The test compares the
    averages before and after it, where D is the sum of an average's squared weights. Their memory is short, so it
    finds a large change quickly and may never find a small one.
    """

    title = "HDDM-W"
    formula = (r"\hat{x}_1 - \hat{x}_0 > \sqrt{\frac{D_0 + D_1}{2} \ln \frac{1}{\delta}}",)

    kind: str = "hddm-w"
    fading: float = parameter(0.05, "The weight of the newest example in a moving average.", gt=0, lt=1)

    def build(self, slots: int) -> RunningStats:
        test = HddmWState(self.fading, _bound_scale(self.warning), _bound_scale(self.alarm))
        return create_running_stats(test, slots, 6, self.two_sided)


def _bound_scale(significance: float) -> float:
    """The squared bound of either inequality is this factor times the sum of the squared weights."""
    return -math.log(max(significance, math.ulp(0))) / 2


@kernel.state
class HddmAState(NamedTuple):
    cut_level: float
    warning_level: float
    alarm_level: float

    def test_increase(self, stats: Floats, value: float) -> int:
        stats[_COUNT] += 1
        stats[_ALL + _SQUARES] = 1 / stats[_COUNT]
        stats[_ALL + _MEAN] += (value - stats[_ALL + _MEAN]) / stats[_COUNT]
        if _update_cut_point(stats, self.cut_level):
            return QUIET
        squares = stats[_BEFORE + _SQUARES] - stats[_ALL + _SQUARES]
        return _signal_for(stats[_ALL + _MEAN] - stats[_BEFORE + _MEAN], squares, self.warning_level, self.alarm_level)


@kernel.state
class HddmWState(NamedTuple):
    newest_weight: float
    warning_level: float
    alarm_level: float

    def test_increase(self, stats: Floats, value: float) -> int:
        _update_ewma(stats, _ALL, value, self.newest_weight)
        if _update_cut_point(stats, self.alarm_level):
            stats[_AFTER + _SQUARES] = 0.0
            return QUIET
        _update_ewma(stats, _AFTER, value, self.newest_weight)
        squares = stats[_BEFORE + _SQUARES] + stats[_AFTER + _SQUARES]
        increase = stats[_AFTER + _MEAN] - stats[_BEFORE + _MEAN]
        return _signal_for(increase, squares, self.warning_level, self.alarm_level)


@kernel.inlined
def _update_ewma(stats: Floats, sample: int, value: float, weight: float) -> None:
    if stats[sample + _SQUARES] == 0:
        weight = 1.0
    stats[sample + _MEAN] = weight * value + (1 - weight) * stats[sample + _MEAN]
    stats[sample + _SQUARES] = weight**2 + (1 - weight) ** 2 * stats[sample + _SQUARES]


@kernel.inlined
def _update_cut_point(stats: Floats, level: float) -> bool:
    now = stats[_ALL + _MEAN] + math.sqrt(level * stats[_ALL + _SQUARES])
    lowest = stats[_BEFORE + _MEAN] + math.sqrt(level * stats[_BEFORE + _SQUARES])
    if stats[_BEFORE + _SQUARES] > 0 and now >= lowest:
        return False
    stats[_BEFORE + _MEAN], stats[_BEFORE + _SQUARES] = stats[_ALL + _MEAN], stats[_ALL + _SQUARES]
    return True


@kernel.inlined
def _signal_for(increase: float, squares: float, warning_level: float, alarm_level: float) -> int:
    if increase <= 0 or increase * increase <= warning_level * squares:
        return QUIET
    return ALARM if increase * increase > alarm_level * squares else WARNING
