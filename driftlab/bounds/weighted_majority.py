import math

import numpy as np

from driftlab.bounds.assumptions import prompt_labels
from driftlab.bounds.base import (
    Assumption,
    BlockRecord,
    Bound,
    BoundContext,
    BoundMonitor,
    BoundValue,
    GuaranteeType,
    Overlay,
    given,
    typeset,
)
from driftlab.core.schema import Integers
from driftlab.numeric.running_sums import divide_or_nan, steps_in_block, with_last_point
from driftlab.theory.experts import weighted_majority


class WeightedMajorityBound(Bound):
    """The most mistakes that a weighted majority of N experts can make, when its best expert has made L.

    It assumes nothing about the data. It is checked at every step of every repeat, and is drawn on the regret
    panel, less L, and on the cumulative error, over the number of examples.
    """

    title = "Mistake bound"
    formula = (r"M \leq \frac{\ln N + L \ln(1/\beta)}{\ln(2/(1+\beta))}",)
    citation = "Littlestone and Warmuth (1994), Information and Computation 108."
    sense = GuaranteeType.SURE
    quantity = "the total number of mistakes"
    is_rate = False

    kind: str = "weighted-majority"

    def assumptions(self, situation: BoundContext) -> list[Assumption]:
        return [
            Assumption(
                "The learner is a weighted majority of a fixed list of experts",
                situation.learner.vote_penalty is not None,
                "This learner is not a weighted majority of a fixed list of experts.",
            ),
            prompt_labels(situation),
        ]

    def watch(self, situation: BoundContext, steps: Integers) -> "_Mistakes":
        return _Mistakes(situation, steps[1:], self.exaggeration)

    def worked(self, situation: BoundContext, reading: BoundValue) -> tuple[str, ...]:
        experts, best, beta = len(situation.learner.experts), reading.terms["L"], situation.learner.vote_penalty
        top, penalty = rf"\ln {experts} + {typeset(best)} \ln(1/{typeset(beta)})", typeset(beta)
        return given(
            N=experts, L=best, beta=beta
        ), rf"\frac{{{top}}}{{\ln(2/(1+{penalty}))}} = {typeset(reading.value)}"


class _Mistakes(BoundMonitor):
    def __init__(self, situation: BoundContext, steps: Integers, exaggeration: float) -> None:
        self._chance, self._exaggeration = situation.chance, exaggeration
        self._beta = situation.learner.vote_penalty or math.nan
        self._steps = steps
        self._experts = np.zeros((len(situation.learner.experts), situation.repeats, 1), np.int64)
        self._own = np.zeros((situation.repeats, 1), np.int64)
        self._scored = np.zeros((situation.repeats, 1), np.int64)
        self._regret, self._rate = np.empty(len(steps)), np.empty(len(steps))
        self._done = 0
        self._last_regret = self._last_rate = 0.0
        self._latest = BoundValue(violated=False)

    def observe(self, evidence: BlockRecord) -> None:
        assert evidence.expert_mistakes is not None
        self._experts = self._experts[..., -1:] + evidence.expert_mistakes.cumsum(axis=-1)
        self._own = self._own[:, -1:] + evidence.mistakes.cumsum(axis=-1)
        self._scored = self._scored[:, -1:] + evidence.scored.cumsum(axis=-1)
        best = self._experts.min(axis=0)
        limit = weighted_majority(len(self._experts), best, self._beta) / self._exaggeration
        violated = bool(self._latest.violated or (self._own > limit).any())
        value = float(limit[:, -1].mean())
        self._latest = BoundValue(
            value,
            float(self._own[:, -1].mean()),
            violated,
            vacuous=bool(value >= self._chance * self._scored[:, -1].mean()),
            step=evidence.start + best.shape[1],
            terms={"L": float(best[:, -1].mean())},
        )

        new = steps_in_block(self._steps, evidence.start, best.shape[1])
        columns = self._steps[new] - evidence.start - 1
        self._regret[new] = (limit[:, columns] - best[:, columns]).mean(axis=0)
        self._rate[new] = divide_or_nan(limit[:, columns], self._scored[:, columns]).mean(axis=0)
        self._done = new.stop
        self._last_regret = (limit[:, -1] - best[:, -1]).mean()
        self._last_rate = divide_or_nan(limit[:, -1], self._scored[:, -1]).mean()

    def reading(self) -> BoundValue:
        done, step, label = slice(self._done), self._latest.step or 0, "mistake bound"
        regret = with_last_point(step, self._last_regret, self._steps[done], self._regret[done])
        rate = with_last_point(step, self._last_rate, self._steps[done], self._rate[done])
        return self._latest._replace(overlays=(Overlay("regret", label, *regret), Overlay("cumulative", label, *rate)))
