"""The two detectors that rest on concentration inequalities."""

import math
from typing import NamedTuple, Self

from pydantic import model_validator

from driftlab.core.component import parameter
from driftlab.core.schema import Floats
from driftlab.detectors.base import ALARM, QUIET, WARNING, Detector, require_order
from driftlab.detectors.running import RunningTests, running
from driftlab.jit import kernel

# The figures of all values, of those up to the cut, and of those after it. Each sample has a mean, and the sum of
# the squares of the weights in that mean, which is 0 for an empty one.
_ALL, _BEFORE, _AFTER = 0, 2, 4
_MEAN, _SQUARES = range(2)
_COUNT = 4


class Hddm(Detector):
    citation = "Frías-Blanco et al. (2015), IEEE Transactions on Knowledge and Data Engineering 27."

    warning: float = parameter(0.005, "δ: the significance level of a warning.", gt=0, lt=1)
    alarm: float = parameter(0.001, "δ: the significance level of an alarm.", gt=0, lt=1)
    two_sided: bool = parameter(False, "Whether a fall in error raises an alarm too.")

    @model_validator(mode="after")
    def _warn_first(self) -> Self:
        require_order(self.warning, self.alarm, "warning", rising=False)
        return self


class HddmA(Hddm):
    """Tests by Hoeffding's inequality whether the error has risen since it was surely lowest.

    The cut is the step, n₀ of n, at which the upper confidence limit of the mean error was least. The test compares
    the mean of all examples with the mean up to the cut. It suits abrupt changes.
    """

    title = "HDDM-A"
    formula = (r"\bar{x}_n - \bar{x}_{n_0} \geq \sqrt{\frac{n - n_0}{2 n n_0} \ln \frac{2}{\delta}}",)

    kind: str = "hddm-a"

    def build(self, slots: int) -> RunningTests:
        test = HddmAState(_level(self.alarm), _level(self.warning / 2), _level(self.alarm / 2))
        return running(test, slots, 5, self.two_sided)


class HddmW(Hddm):
    """Tests by McDiarmid's inequality whether a fading mean of the error has risen since it was surely lowest.

    The cut is the step at which the upper confidence limit of the fading mean was least. The test compares the
    fading means before and after it, where D is the sum of a mean's squared weights. Their memory is short, so it
    finds a large change quickly and may never find a small one.
    """

    title = "HDDM-W"
    formula = (r"\hat{x}_1 - \hat{x}_0 > \sqrt{\frac{D_0 + D_1}{2} \ln \frac{1}{\delta}}",)

    kind: str = "hddm-w"
    fading: float = parameter(0.05, "The weight of the newest example in a mean.", gt=0, lt=1)

    def build(self, slots: int) -> RunningTests:
        return running(HddmWState(self.fading, _level(self.warning), _level(self.alarm)), slots, 6, self.two_sided)


def _level(significance: float) -> float:
    """Times a sum of squared weights, this is the square of the margin that either inequality allows."""
    return -math.log(max(significance, math.ulp(0))) / 2


@kernel.state
class HddmAState(NamedTuple):
    cut_level: float
    warning_level: float
    alarm_level: float

    def assess(self, figures: Floats, value: float) -> int:
        figures[_COUNT] += 1
        figures[_ALL + _SQUARES] = 1 / figures[_COUNT]
        figures[_ALL + _MEAN] += (value - figures[_ALL + _MEAN]) / figures[_COUNT]
        if _moves_cut(figures, self.cut_level):
            return QUIET
        squares = figures[_BEFORE + _SQUARES] - figures[_ALL + _SQUARES]
        return _grade(figures[_ALL + _MEAN] - figures[_BEFORE + _MEAN], squares, self.warning_level, self.alarm_level)


@kernel.state
class HddmWState(NamedTuple):
    newest_weight: float
    warning_level: float
    alarm_level: float

    def assess(self, figures: Floats, value: float) -> int:
        _fade_in(figures, _ALL, value, self.newest_weight)
        if _moves_cut(figures, self.alarm_level):
            figures[_AFTER + _SQUARES] = 0.0
            return QUIET
        _fade_in(figures, _AFTER, value, self.newest_weight)
        squares = figures[_BEFORE + _SQUARES] + figures[_AFTER + _SQUARES]
        return _grade(figures[_AFTER + _MEAN] - figures[_BEFORE + _MEAN], squares, self.warning_level, self.alarm_level)


@kernel.inlined
def _fade_in(figures: Floats, sample: int, value: float, weight: float) -> None:
    if figures[sample + _SQUARES] == 0:
        weight = 1.0
    figures[sample + _MEAN] = weight * value + (1 - weight) * figures[sample + _MEAN]
    figures[sample + _SQUARES] = weight**2 + (1 - weight) ** 2 * figures[sample + _SQUARES]


@kernel.inlined
def _moves_cut(figures: Floats, level: float) -> bool:
    now = figures[_ALL + _MEAN] + math.sqrt(level * figures[_ALL + _SQUARES])
    lowest = figures[_BEFORE + _MEAN] + math.sqrt(level * figures[_BEFORE + _SQUARES])
    if figures[_BEFORE + _SQUARES] > 0 and now >= lowest:
        return False
    figures[_BEFORE + _MEAN], figures[_BEFORE + _SQUARES] = figures[_ALL + _MEAN], figures[_ALL + _SQUARES]
    return True


@kernel.inlined
def _grade(rise: float, squares: float, warning_level: float, alarm_level: float) -> int:
    if rise <= 0 or rise * rise <= warning_level * squares:
        return QUIET
    return ALARM if rise * rise > alarm_level * squares else WARNING
