from typing import NamedTuple

from driftlab.core.component import parameter
from driftlab.core.schema import Floats
from driftlab.detectors.base import ALARM, QUIET, Detector
from driftlab.detectors.running import RunningTests, running
from driftlab.jit import kernel

_COUNT, _MEAN, _SUM, _LOWEST = range(4)


class PageHinkley(Detector):
    """Adds up how far the mistakes exceed their own mean, and raises an alarm when the sum has climbed enough.

    It gives no warnings. Beyond the paper: the sum fades, as in MOA and River.
    """

    title = "Page–Hinkley"
    formula = (r"m_t = \alpha \, m_{t-1} + x_t - \bar{x}_t - \delta", r"m_t - \min_{s \leq t} m_s > \lambda")
    citation = "Page (1954), Biometrika 41."

    kind: str = "page-hinkley"
    threshold: float = parameter(50.0, "λ: the climb that raises an alarm.", unit="mistakes", gt=0, le=10**9)
    delta: float = parameter(0.005, "δ: a rise in error that is too small to matter.", ge=0, lt=1)
    alpha: float = parameter(0.9999, "α: the share of the sum that is kept at each step.", gt=0, le=1)
    warm_up: int = parameter(30, "The fewest examples for an alarm.", ge=0, le=10**9)
    two_sided: bool = parameter(False, "Whether a fall in error raises an alarm too.")

    def build(self, slots: int) -> RunningTests:
        return running(PageHinkleyState(self.threshold, self.delta, self.alpha, self.warm_up), slots, 4, self.two_sided)


@kernel.state
class PageHinkleyState(NamedTuple):
    alarm_level: float
    delta: float
    alpha: float
    warm_up: int

    def assess(self, figures: Floats, value: float) -> int:
        figures[_COUNT] += 1
        figures[_MEAN] += (value - figures[_MEAN]) / figures[_COUNT]
        figures[_SUM] = self.alpha * figures[_SUM] + (value - figures[_MEAN]) - self.delta
        figures[_LOWEST] = min(figures[_LOWEST], figures[_SUM])
        climbed = figures[_SUM] - figures[_LOWEST] > self.alarm_level
        return ALARM if climbed and figures[_COUNT] >= self.warm_up else QUIET
