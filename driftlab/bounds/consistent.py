"""Two upper bounds for any learner that fits its stored examples."""

from typing import Any

from driftlab.bounds.base import Assumption, BoundContext, typeset
from driftlab.bounds.fixed_target import FixedTargetBound, drift_cost
from driftlab.theory import drift
from driftlab.theory.drift import BARTLETT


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
