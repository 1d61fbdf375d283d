import math
from typing import NamedTuple

import numpy as np

from driftlab.bounds.assumptions import known_drift, prompt_labels, window_minimiser
from driftlab.bounds.base import Assumption, Bound, BoundContext, GuaranteeType, given, typeset
from driftlab.bounds.monitor import BoundValue, RiskMonitor, Risks
from driftlab.bounds.violation import share_above
from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers
from driftlab.theory.drift import BARTLETT, bartlett_noisy_k

# Every accuracy with three significant digits, so that the one shown is the one used.
_ACCURACIES = np.concatenate([np.arange(100, 1000) / 10.0**power for power in range(9, 2, -1)])


class _Claim(NamedTuple):
    """A function with at most ``fit`` error on the window has at most ``risk``."""

    fit: float
    risk: float


class BartlettNoisy(Bound):
    """Bartlett's Theorem 20: a function that fits a long enough window well enough has a true risk of at most ε.

    Noise and a moving target are allowed, but the drift must be very slow. Before the run, (1 − β)ε is set to the
    noise rate plus three standard errors, and ε to the least that the window is long enough for. Nothing is claimed
    of a repeat that fits its window worse. The line is drawn where a share of 1 − δ of the repeats fit.
    """

    title = "Bartlett's Theorem 20"
    formula = (
        r"\hat{R} \leq (1 - \beta) \epsilon \; \Rightarrow \; R \leq \epsilon",
        r"\text{if } \gamma \leq \delta / (k+1)^2 \text{ and}",
        r"k \geq \frac{4 \ln(8/\delta) + 6d \ln(4 / (\beta^{4/3} \epsilon))}{\beta^2 \epsilon (1 - \sqrt{\epsilon})}",
    )
    citation = f"{BARTLETT}, Theorem 20. The paper has the exponent 2/3, where its proof gives 4/3."
    guarantee = GuaranteeType.PROBABLE
    quantity = "the true risk of a hypothesis that fits its window"

    kind: str = "bartlett-noisy"
    delta: float = parameter(0.05, "δ: the chance allowed of being wrong.", gt=0, lt=1)

    def assumptions(self, situation: BoundContext) -> list[Assumption]:
        premises = [window_minimiser(situation), known_drift(situation), prompt_labels(situation)]
        k, gamma = situation.learner.window, situation.stream.gamma
        if not premises[0].holds or k is None or gamma is None:
            return premises
        limit = self.delta / (k + 1) ** 2
        return [
            *premises,
            Assumption(
                f"γ is at most δ/(k + 1)² = {limit:.3g}",
                gamma <= limit,
                f"γ = {gamma:.3g} is above the {limit:.3g} that a window of {k:,} allows.",
            ),
            Assumption(
                "The window is long enough for some ε below 1",
                self._claim(situation) is not None,
                f"A window of {k:,} is too short for any ε at this d and noise.",
            ),
            Assumption("The window fills", k < (situation.length or 0), f"The run is too short to fill {k:,}."),
        ]

    def create_monitor(self, situation: BoundContext, steps: Integers) -> "_Fitting":
        claim = self._claim(situation)
        assert claim is not None and situation.learner.window is not None
        claim = claim._replace(risk=claim.risk / self.exaggeration)
        return _Fitting(claim, situation.learner.window, self.delta, len(steps))

    def worked_formula(self, situation: BoundContext, reading: BoundValue) -> tuple[str, ...]:
        claim, d = self._claim(situation), situation.dimension
        assert claim is not None
        beta = 1 - claim.fit / claim.risk
        needed = float(bartlett_noisy_k(d, claim.risk, beta, self.delta))
        return (
            given(d=d, epsilon=claim.risk, beta=beta, delta=self.delta),
            rf"k = {typeset(situation.learner.window)} \geq {typeset(needed)}",
            rf"\hat{{R}} \leq {typeset(claim.fit)} \; \Rightarrow \; R \leq {typeset(claim.risk)}",
        )

    def _claim(self, situation: BoundContext) -> _Claim | None:
        k, noise = situation.learner.window or 1, situation.stream.noise or 0.0
        fit = noise + 3 * math.sqrt(noise * (1 - noise) / k)
        risks = _ACCURACIES[fit < _ACCURACIES]
        enough = risks[bartlett_noisy_k(situation.dimension, risks, 1 - fit / risks, self.delta) <= k]
        return _Claim(fit, float(enough[0])) if len(enough) else None


class _Fitting(RiskMonitor):
    def __init__(self, claim: _Claim, window: int, delta: float, looks: int) -> None:
        super().__init__("Theorem 20", looks)
        self._claim, self._window, self._delta = claim, window, delta

    def judge(self, risks: Risks) -> tuple[Floats, BoundValue]:
        fit, risk = self._claim
        claimed = (risks.training_errors <= fit) & (risks.steps > self._window)
        last = risks.values[claimed[:, -1], -1]
        violated = share_above(claimed & (risks.values > risk), self._delta, self.looks)
        upper = np.where(claimed.mean(axis=0) >= 1 - self._delta, risk, np.nan)
        return upper, BoundValue(risk, float(last.mean()) if len(last) else None, violated)
