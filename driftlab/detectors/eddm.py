import math
from typing import NamedTuple, Self

from pydantic import model_validator

from driftlab.core.component import parameter
from driftlab.core.schema import Floats
from driftlab.detectors.base import ALARM, QUIET, WARNING, Detector, require_order
from driftlab.detectors.running import RunningTests, running
from driftlab.jit import kernel

_COUNT, _LAST_MISTAKE, _MISTAKES, _MEAN_GAP, _SQUARES, _BEST, _LEVEL = range(7)


class Eddm(Detector):
    """Watches the gaps between mistakes, and speaks up when they shrink.

    It compares the mean gap plus two standard deviations with the largest that this has been. It is quick, also on
    slow changes, but its levels are not tied to any confidence: expect many false alarms under noise.
    """

    title = "EDDM"
    formula = (r"\frac{\mu + 2 \sigma}{\max (\mu + 2 \sigma)} < k",)
    citation = "Baena-García et al. (2006), Workshop on Knowledge Discovery from Data Streams."

    kind: str = "eddm"
    warm_up: int = parameter(30, "How long it only watches.", unit="mistakes", ge=1, le=10**9)
    warning: float = parameter(0.95, "k: the ratio below which it warns.", gt=0, lt=1)
    alarm: float = parameter(0.9, "k: the ratio below which it raises an alarm.", gt=0, lt=1)

    @model_validator(mode="after")
    def _warn_first(self) -> Self:
        require_order(self.warning, self.alarm, "warning", rising=False)
        return self

    def build(self, slots: int) -> RunningTests:
        return running(EddmState(self.warm_up, self.warning, self.alarm), slots, 7)


@kernel.state
class EddmState(NamedTuple):
    warm_up: int
    warning_level: float
    alarm_level: float

    def assess(self, figures: Floats, value: float) -> int:
        figures[_COUNT] += 1
        if value < 0.5:
            return int(figures[_LEVEL])
        gap = figures[_COUNT] - figures[_LAST_MISTAKE]
        figures[_LAST_MISTAKE] = figures[_COUNT]
        figures[_MISTAKES] += 1
        deviation = gap - figures[_MEAN_GAP]
        figures[_MEAN_GAP] += deviation / figures[_MISTAKES]
        figures[_SQUARES] += deviation * (gap - figures[_MEAN_GAP])
        if figures[_COUNT] > self.warm_up:
            reach = figures[_MEAN_GAP] + 2 * math.sqrt(figures[_SQUARES] / max(figures[_MISTAKES] - 1, 1.0))
            figures[_BEST] = max(figures[_BEST], reach)
            if figures[_MISTAKES] > self.warm_up:
                ratio = reach / figures[_BEST]
                figures[_LEVEL] = (
                    ALARM if ratio < self.alarm_level else WARNING if ratio < self.warning_level else QUIET
                )
        return int(figures[_LEVEL])
