"""What Bartlett's upper bounds for a fixed target under drifting inputs share."""

from typing import Any, ClassVar

import numpy as np

from driftlab.bounds.assumptions import known_drift, prompt_labels, realisable
from driftlab.bounds.base import Assumption, Bound, BoundContext, BoundValue, GuaranteeType, Risks, given, typeset
from driftlab.bounds.risk import RiskWatch
from driftlab.bounds.violation import mean_above
from driftlab.core.schema import Floats, Integers


class FixedTargetBound(Bound):
    sense = GuaranteeType.EXPECTED
    quantity = "the chance of a mistake"
    uses_gamma = True
    legend: ClassVar[str]

    def of_learner(self, situation: BoundContext) -> list[Assumption]:
        """What it asks beyond what they all do."""
        raise NotImplementedError

    def at(self, d: int, gamma: float, t: Any) -> Any:
        """Its value at one step or an array of them; NaN before it starts to hold."""
        raise NotImplementedError

    def substituted(self, d: int, gamma: float, t: int) -> str:
        """Its right-hand side with these numbers, in LaTeX."""
        raise NotImplementedError

    def assumptions(self, situation: BoundContext) -> list[Assumption]:
        return [*self.of_learner(situation), known_drift(situation), *realisable(situation), prompt_labels(situation)]

    def watch(self, situation: BoundContext, steps: Integers) -> "_MeanRisk":
        return _MeanRisk(self, situation, len(steps))

    def worked(self, situation: BoundContext, reading: BoundValue) -> tuple[str, ...]:
        d, gamma, t = _arguments(situation, reading.step)
        shortened = [r"\text{t stops at the learner’s window plus 1}"] if t != reading.step else []
        return (
            given(d=d, gamma=gamma, t=t),
            *shortened,
            f"{self.substituted(d, gamma, int(t))} = {typeset(reading.value)}",
        )


def _arguments(situation: BoundContext, steps: Any) -> tuple[int, float, Any]:
    """A learner that keeps W examples is never better off than at step W + 1."""
    assert situation.stream.gamma is not None and situation.learner.window is not None
    return situation.dimension, situation.stream.gamma, np.minimum(steps, situation.learner.window + 1)


class _MeanRisk(RiskWatch):
    def __init__(self, bound: FixedTargetBound, situation: BoundContext, looks: int) -> None:
        super().__init__(bound.legend, looks)
        self._bound, self._situation = bound, situation

    def judge(self, risks: Risks) -> tuple[Floats, BoundValue]:
        upper = self._bound.at(*_arguments(self._situation, risks.steps)) / self._bound.exaggeration
        value = None if np.isnan(upper[-1]) else float(upper[-1])
        return upper, BoundValue(value, float(risks.values[:, -1].mean()), mean_above(risks.values, upper, self.looks))


def drift_cost(gamma: float, k: int) -> str:
    """γ k (k − 1) / 2 in LaTeX."""
    return rf"{typeset(gamma)} \cdot \frac{{{typeset(k)} \cdot {typeset(k - 1)}}}{{2}}"
