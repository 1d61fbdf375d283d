"""Following an upper bound on the true risk."""

from abc import abstractmethod

import numpy as np

from driftlab.bounds.base import BlockRecord, BoundMonitor, BoundValue, Overlay, Risks
from driftlab.core.schema import Floats
from driftlab.numeric.running_sums import with_last_point


class RiskWatch(BoundMonitor):
    """Collects the curve from the steps at which the risk is recorded."""

    def __init__(self, label: str, looks: int) -> None:
        self.looks = looks
        self.latest = BoundValue(violated=False)
        self._label = label
        self._steps, self._upper = np.empty(looks, np.int64), np.empty(looks)
        self._done = 0
        self._last_risk: Risks | None = None

    @abstractmethod
    def judge(self, risks: Risks) -> tuple[Floats, BoundValue]:
        """The curve at these steps, NaN where nothing is claimed, and the reading that they alone would give."""

    def observe(self, evidence: BlockRecord) -> None:
        risks, self._last_risk = evidence.risks, evidence.last_risk
        if risks is None or not len(risks.steps):
            return
        upper, reading = self.judge(risks)
        new = slice(self._done, self._done + len(upper))
        self._steps[new], self._upper[new], self._done = risks.steps, upper, new.stop
        self.latest = reading._replace(
            violated=self.latest.violated or reading.violated,
            vacuous=None if np.isnan(upper[-1]) else bool(upper[-1] >= 0.5),
            step=int(risks.steps[-1]),
        )

    def reading(self) -> BoundValue:
        curve = self._steps[: self._done], self._upper[: self._done]
        if last := self._last_risk:
            curve = with_last_point(int(last.steps[0]), self.judge(last)[0], *curve)
        return self.latest._replace(overlays=(Overlay("risk", self._label, *curve),))
