import math
from typing import NamedTuple

from driftlab.core.component import parameter
from driftlab.core.schema import Floats
from driftlab.detectors.base import ALARM, QUIET, WARNING, RunningStats, WarningDetector, create_running_stats
from driftlab.jit import kernel

_COUNT, _LAST_ERROR, _ERRORS, _MEAN_DISTANCE, _SQUARES, _MAX_UPPER, _SIGNAL = range(7)


class Eddm(WarningDetector):
    """The early drift detection method signals when the distance between consecutive errors shrinks.

    It compares the mean distance plus two standard deviations with its maximum so far. It reacts quickly, even to
    gradual drift, but its levels are not tied to any confidence: expect many false alarms under noise.
    """

    title = "EDDM"
    formula = (r"\frac{\mu + 2 \sigma}{\max (\mu + 2 \sigma)} < k",)
    citation = "Baena-García et al. (2006), Workshop on Knowledge Discovery from Data Streams."

    kind: str = "eddm"
    warm_up: int = parameter(30, "The warm-up period, in which it gives no signal.", unit="mistakes", ge=1, le=10**9)
    warning: float = parameter(0.95, "k: the ratio below which it warns.", gt=0, lt=1)
    alarm: float = parameter(0.9, "k: the ratio below which it raises an alarm.", gt=0, lt=1)

    def build(self, slots: int) -> RunningStats:
        return create_running_stats(EddmState(self.warm_up, self.warning, self.alarm), slots, 7)


@kernel.state
class EddmState(NamedTuple):
    warm_up: int
    warning_level: float
    alarm_level: float

    def test_increase(self, stats: Floats, value: float) -> int:
        stats[_COUNT] += 1
        if value < 0.5:
            return int(stats[_SIGNAL])
        distance = stats[_COUNT] - stats[_LAST_ERROR]
        stats[_LAST_ERROR] = stats[_COUNT]
        stats[_ERRORS] += 1
        deviation = distance - stats[_MEAN_DISTANCE]
        stats[_MEAN_DISTANCE] += deviation / stats[_ERRORS]
        stats[_SQUARES] += deviation * (distance - stats[_MEAN_DISTANCE])
        if stats[_COUNT] > self.warm_up:
            upper = stats[_MEAN_DISTANCE] + 2 * math.sqrt(stats[_SQUARES] / max(stats[_ERRORS] - 1, 1.0))
            stats[_MAX_UPPER] = max(stats[_MAX_UPPER], upper)
            if stats[_ERRORS] > self.warm_up:
                ratio = upper / stats[_MAX_UPPER]
                stats[_SIGNAL] = ALARM if ratio < self.alarm_level else WARNING if ratio < self.warning_level else QUIET
        return int(stats[_SIGNAL])
