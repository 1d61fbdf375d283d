"""Three upper bounds for the one-inclusion strategy, from the published one to the tightest."""

from typing import Any

from driftlab.bounds.base import Assumption, BoundContext, typeset
from driftlab.bounds.fixed_target import FixedTargetBound, drift_cost
from driftlab.theory import drift
from driftlab.theory.drift import BARTLETT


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
