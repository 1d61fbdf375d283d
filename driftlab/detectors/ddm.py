import math
from typing import NamedTuple, Self

from pydantic import model_validator

from driftlab.core.component import parameter
from driftlab.core.schema import Floats
from driftlab.detectors.base import ALARM, QUIET, WARNING, Detector, require_order
from driftlab.detectors.running import RunningTests, running
from driftlab.jit import kernel

_COUNT, _RATE, _BEST_RATE, _BEST_SPREAD = range(4)


class Ddm(Detector):
    """Compares the error since the last alarm with the lowest that it has been.

    It tracks the error rate p and its standard error s, and remembers both where their sum was least. Since p covers
    all examples, it slows down as a concept ages. After a flawless start s is 0, so the first mistake is an alarm.
    """

    title = "DDM"
    formula = (r"p + s > p_{\min} + k \, s_{\min}, \quad s = \sqrt{p (1 - p) / n}",)
    citation = "Gama, Medas, Castillo and Rodrigues (2004), Brazilian Symposium on Artificial Intelligence."

    kind: str = "ddm"
    warm_up: int = parameter(30, "How long it only watches.", unit="examples", ge=0, le=10**9)
    warning: float = parameter(2.0, "k: the level of a warning.", unit="standard errors", ge=1, le=100)
    alarm: float = parameter(3.0, "k: the level of an alarm.", unit="standard errors", gt=1, le=100)

    @model_validator(mode="after")
    def _warn_first(self) -> Self:
        require_order(self.warning, self.alarm, "warning", rising=True)
        return self

    def build(self, slots: int) -> RunningTests:
        return running(DdmState(self.warm_up, self.warning, self.alarm), slots, 4)


@kernel.state
class DdmState(NamedTuple):
    warm_up: int
    warning_level: float
    alarm_level: float

    def assess(self, figures: Floats, value: float) -> int:
        figures[_COUNT] += 1
        figures[_RATE] += (value - figures[_RATE]) / figures[_COUNT]
        count, rate = figures[_COUNT], figures[_RATE]
        if count <= self.warm_up:
            return QUIET
        spread = math.sqrt(rate * (1 - rate) / count)
        if count == self.warm_up + 1 or rate + spread <= figures[_BEST_RATE] + figures[_BEST_SPREAD]:
            figures[_BEST_RATE], figures[_BEST_SPREAD] = rate, spread
        if rate + spread > figures[_BEST_RATE] + self.alarm_level * figures[_BEST_SPREAD]:
            return ALARM
        return WARNING if rate + spread > figures[_BEST_RATE] + self.warning_level * figures[_BEST_SPREAD] else QUIET
