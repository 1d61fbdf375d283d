from typing import Any

import numpy as np

from driftlab.bounds.assumptions import known_drift, prompt_labels, window_minimiser
from driftlab.bounds.base import Assumption, Bound, BoundContext, GuaranteeType, given, typeset
from driftlab.bounds.monitor import BoundValue, RiskMonitor, Risks
from driftlab.bounds.violation import share_above
from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers
from driftlab.theory.drift import BARTLETT, window_drift


class WindowDrift(Bound):
    """How far the true risk of any function of the class can exceed its error on the last k examples.

    Noise and a moving target are allowed. The first two terms pay for the window being a sample, and the third for
    its age. The curve is the learner's own window error plus this gap, and lies over its true risk.
    """

    title = "Window under drift"
    formula = (
        r"R - \hat{R} \leq \sqrt{\frac{2d \ln(ek/d)}{k}} + \sqrt{\frac{\ln(1/\delta)}{2k}} + \gamma \frac{k+1}{2}",
    )
    citation = f"Derived from the Rademacher bound with Sauer's lemma, and from {BARTLETT}, Lemma 3."
    guarantee = GuaranteeType.PROBABLE
    quantity = "the true risk less the error on the learner's window"
    uses_gamma = True

    kind: str = "window-drift"
    delta: float = parameter(0.05, "δ: the chance allowed of being wrong.", gt=0, lt=1)

    def assumptions(self, situation: BoundContext) -> list[Assumption]:
        d = situation.dimension
        kept = min(situation.learner.window or d, (situation.length or d + 1) - 1)
        return [
            window_minimiser(situation),
            Assumption("The window comes to hold at least d examples", kept >= d, f"It holds {kept}, and d = {d}."),
            known_drift(situation),
            prompt_labels(situation),
        ]

    def create_monitor(self, situation: BoundContext, steps: Integers) -> "_Gaps":
        return _Gaps(self, situation, len(steps))

    def worked_formula(self, situation: BoundContext, reading: BoundValue) -> tuple[str, ...]:
        d, gamma, k = _arguments(situation, reading.step)
        size, delta = typeset(k), typeset(self.delta)
        sampling = rf"\sqrt{{\frac{{2 \cdot {d} \ln(e \cdot {size}/{d})}}{{{size}}}}}"
        confidence = rf"\sqrt{{\frac{{\ln(1/{delta})}}{{2 \cdot {size}}}}}"
        return (
            given(d=d, gamma=gamma, k=k, delta=self.delta),
            f"{sampling} + {confidence}",
            rf"+ \; {typeset(gamma)} \cdot \frac{{{typeset(k + 1)}}}{{2}} = {typeset(reading.value)}",
        )


def _arguments(situation: BoundContext, steps: Any) -> tuple[int, float, Any]:
    assert situation.stream.gamma is not None and situation.learner.window is not None
    return situation.dimension, situation.stream.gamma, np.minimum(steps - 1, situation.learner.window)


class _Gaps(RiskMonitor):
    def __init__(self, bound: WindowDrift, situation: BoundContext, looks: int) -> None:
        super().__init__("window error + gap", looks)
        self._bound, self._situation = bound, situation

    def judge(self, risks: Risks) -> tuple[Floats, BoundValue]:
        gaps = window_drift(*_arguments(self._situation, risks.steps), self._bound.delta) / self._bound.exaggeration
        excess = risks.values - risks.training_errors
        reading = BoundValue(violated=share_above(excess > gaps, self._bound.delta, self.looks))
        if not np.isnan(gaps[-1]):
            reading = reading._replace(value=float(gaps[-1]), measured=float(excess[:, -1].mean()))
        return risks.training_errors.mean(axis=0) + gaps, reading
