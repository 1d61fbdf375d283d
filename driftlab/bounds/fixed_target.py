"""What Bartlett's upper bounds for a fixed target under drifting inputs share."""

from typing import Any, ClassVar

import numpy as np

from driftlab.bounds.assumptions import known_drift, prompt_labels, realisable
from driftlab.bounds.base import Assumption, Bound, BoundContext, GuaranteeType, given, typeset
from driftlab.bounds.monitor import BoundValue, RiskMonitor, Risks
from driftlab.bounds.violation import mean_above
from driftlab.core.schema import Floats, Integers
from driftlab.theory import drift
from driftlab.theory.drift import BARTLETT


class FixedTargetBound(Bound):
    guarantee = GuaranteeType.EXPECTED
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

    def create_monitor(self, situation: BoundContext, steps: Integers) -> "_MeanRisk":
        return _MeanRisk(self, situation, len(steps))

    def worked_formula(self, situation: BoundContext, reading: BoundValue) -> tuple[str, ...]:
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


class _MeanRisk(RiskMonitor):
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


# MERGED: Three upper bounds for the one-inclusion strategy, from the published one to the tightest.


class _OneInclusionBound(FixedTargetBound):
    def of_learner(self, situation: BoundContext) -> list[Assumption]:
        holds = situation.learner.one_inclusion
        return [Assumption("The learner is a one-inclusion strategy", holds, "This learner is not one-inclusion.")]


class BartlettOneInclusion(_OneInclusionBound):
    """Bartlett's Theorem 15: the one-inclusion strategy's chance of a mistake, when only the inputs drift.

    It falls as 2d/t, then levels off at a height that the drift sets. It jumps up where its two cases meet, as the
    theorem does.
    """

    title = "Bartlett's Theorem 15"
    legend = "Theorem 15"
    formula = (
        r"\frac{2d}{t} + \left( \frac{d^2 \gamma}{2} \right)^{1/3} \text{ if } \gamma t^3 \leq 2d",
        r"4 (d^2 \gamma)^{1/3} \text{ otherwise}",
    )
    citation = f"{BARTLETT}, Theorem 15."

    kind: str = "bartlett-one-inclusion"

    def at(self, d: int, gamma: float, t: Any) -> Any:
        return drift.bartlett_one_inclusion(d, gamma, t)

    def substituted(self, d: int, gamma: float, t: int) -> str:
        scale = rf"{d}^2 \cdot {typeset(gamma)}"
        if gamma * t**3 > 2 * d:
            return rf"4 ({scale})^{{1/3}}"
        return rf"\frac{{2 \cdot {d}}}{{{typeset(t)}}} + \left( \frac{{{scale}}}{{2}} \right)^{{1/3}}"


class BartlettInequality9(_OneInclusionBound):
    """The inequality behind Theorem 15, at its best k: learn from the last k examples, and pay for their drift."""

    title = "Bartlett's inequality 9"
    legend = "inequality 9"
    formula = (r"\min_{1 \leq k \leq t} \; \frac{2d}{k} + \gamma \frac{k(k-1)}{2}",)
    citation = f"{BARTLETT}, inequality 9."

    kind: str = "bartlett-ineq9-min"

    def at(self, d: int, gamma: float, t: Any) -> Any:
        return drift.bartlett_ineq9_min(d, gamma, t)

    def substituted(self, d: int, gamma: float, t: int) -> str:
        k = int(drift.ineq9_best_k(d, gamma, t))
        return rf"\frac{{2 \cdot {d}}}{{{typeset(k)}}} + {drift_cost(gamma, k)}"


class OneInclusionSharp(_OneInclusionBound):
    """Inequality 9 with both terms about halved, and the tightest upper bound here.

    At most d edges leave a vertex of the one-inclusion graph, where Bartlett allows 2d, and the last k laws are
    compared with the middle one, where he takes the first.
    """

    title = "Sharp one-inclusion"
    legend = "sharp bound"
    formula = (r"\min_{1 \leq k \leq t} \; \frac{d}{k} + \gamma \left\lfloor \frac{k^2}{4} \right\rfloor",)
    citation = f"Derived from Haussler, Littlestone and Warmuth (1990) and from {BARTLETT}, Lemma 12."

    kind: str = "one-inclusion-sharp"

    def at(self, d: int, gamma: float, t: Any) -> Any:
        return drift.one_inclusion_sharp(d, gamma, t)

    def substituted(self, d: int, gamma: float, t: int) -> str:
        k = typeset(int(drift.sharp_best_k(d, gamma, t)))
        return rf"\frac{{{d}}}{{{k}}} + {typeset(gamma)} \left\lfloor \frac{{{k}^2}}{{4}} \right\rfloor"


# MERGED: Two upper bounds for any learner that fits its stored examples.


class _ConsistentBound(FixedTargetBound):
    def of_learner(self, situation: BoundContext) -> list[Assumption]:
        needed = situation.dimension + 1
        kept = min(situation.learner.window or needed, (situation.length or needed + 1) - 1)
        return [
            Assumption(
                "The learner's hypothesis is in its class and fits every example that it keeps",
                situation.learner.consistent,
                "This learner need not fit its examples with a function of a known class.",
            ),
            Assumption(
                "It comes to keep at least d + 1 examples",
                kept >= needed,
                f"It has {kept} examples of the {needed} needed.",
            ),
        ]


class BartlettConsistent(_ConsistentBound):
    """Bartlett's Theorem 17: the chance of a mistake of any consistent learner, when only the inputs drift.

    Its constants are large: at d = 1 it is below one half only for γ under about 6 in a billion.
    """

    title = "Bartlett's Theorem 17"
    legend = "Theorem 17"
    formula = (
        r"\frac{4(d+1)}{t} \log_2 \frac{8e}{u} + 2u \text{ if } \gamma t^3 < 8d",
        r"19 u \log_2 \frac{16e}{u} \text{ otherwise}, \quad u = (d^2 \gamma)^{1/3}",
    )
    citation = f"{BARTLETT}, Theorem 17."

    kind: str = "bartlett-consistent"

    def of_learner(self, situation: BoundContext) -> list[Assumption]:
        gamma, limit = situation.stream.gamma, 4 / (situation.dimension + 1) ** 2
        instead = "" if gamma is None else f"γ = {gamma:.4g} is not between 0 and {limit:.4g}."
        in_range = Assumption("γ is above 0 and below 4/(d + 1)²", 0 < (gamma or 0) < limit, instead)
        return [*super().of_learner(situation), in_range]

    def at(self, d: int, gamma: float, t: Any) -> Any:
        return drift.bartlett_consistent(d, gamma, t)

    def substituted(self, d: int, gamma: float, t: int) -> str:
        u = typeset((d * d * gamma) ** (1 / 3))
        if gamma * t**3 < 8 * d:
            return rf"\frac{{4 \cdot {d + 1}}}{{{typeset(t)}}} \log_2 \frac{{8e}}{{{u}}} + 2 \cdot {u}"
        return rf"19 \cdot {u} \cdot \log_2 \frac{{16e}}{{{u}}}"


class BartlettConsistentMin(_ConsistentBound):
    """The sum behind Theorem 17, at its best k: the error after k examples without drift, plus their drift."""

    title = "Theorem 17, best k"
    legend = "Theorem 17, best k"
    formula = (r"\min_{d + 2 \leq k \leq t} \; \frac{2(d+1)}{k-1} \log_2 \frac{4e(k-1)}{d} + \gamma \frac{k(k-1)}{2}",)
    citation = f"{BARTLETT}, Lemmas 12 and 16."

    kind: str = "bartlett-consistent-min"

    def at(self, d: int, gamma: float, t: Any) -> Any:
        return drift.bartlett_consistent_min(d, gamma, t)

    def substituted(self, d: int, gamma: float, t: int) -> str:
        k = int(drift.consistent_best_k(d, gamma, t))
        seen = typeset(k - 1)
        return rf"\frac{{2 \cdot {d + 1}}}{{{seen}}} \log_2 \frac{{4e \cdot {seen}}}{{{d}}} + {drift_cost(gamma, k)}"
