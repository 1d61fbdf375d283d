from typing import NamedTuple

from driftlab.core.component import parameter
from driftlab.core.schema import Floats
from driftlab.detectors.base import ALARM, QUIET, Detector, RunningStats, create_running_stats
from driftlab.jit import kernel

_COUNT, _MEAN, _SUM, _MIN_SUM = range(4)


class PageHinkley(Detector):
    """Sums the errors' deviations from their mean, and raises an alarm when the sum exceeds its minimum by λ.

    It gives no warnings. Beyond the paper: the sum has a forgetting factor, as in MOA and River.
    """

    title = "Page–Hinkley"
    formula = (r"m_t = \alpha \, m_{t-1} + x_t - \bar{x}_t - \delta", r"m_t - \min_{s \leq t} m_s > \lambda")
    citation = "Page (1954), Biometrika 41."

    kind: str = "page-hinkley"
    threshold: float = parameter(50.0, "λ: the increase that raises an alarm.", unit="mistakes", gt=0, le=10**9)
    delta: float = parameter(0.005, "δ: a rise in error that is too small to matter.", ge=0, lt=1)
    alpha: float = parameter(0.9999, "α: the forgetting factor, which multiplies the sum at each step.", gt=0, le=1)
    warm_up: int = parameter(30, "The minimum number of examples before an alarm.", ge=0, le=10**9)
    two_sided: bool = parameter(False, "Whether a decrease in error raises an alarm too.")

    def build(self, slots: int) -> RunningStats:
        test = PageHinkleyState(self.threshold, self.delta, self.alpha, self.warm_up)
        return create_running_stats(test, slots, 4, self.two_sided)


@kernel.state
class PageHinkleyState(NamedTuple):
    alarm_level: float
    delta: float
    alpha: float
    warm_up: int

    def test_increase(self, stats: Floats, value: float) -> int:
        stats[_COUNT] += 1
        stats[_MEAN] += (value - stats[_MEAN]) / stats[_COUNT]
        stats[_SUM] = self.alpha * stats[_SUM] + (value - stats[_MEAN]) - self.delta
        stats[_MIN_SUM] = min(stats[_MIN_SUM], stats[_SUM])
        exceeded = stats[_SUM] - stats[_MIN_SUM] > self.alarm_level
        return ALARM if exceeded and stats[_COUNT] >= self.warm_up else QUIET
