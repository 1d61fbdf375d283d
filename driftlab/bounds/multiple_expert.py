import math
import time
from collections import defaultdict
from typing import Literal

import numpy as np

from driftlab.bounds.base import Applicability, Assumption, Bound, BoundContext, GuaranteeType, typeset
from driftlab.bounds.monitor import BlockRecord, BoundMonitor, BoundValue, PeriodTerms
from driftlab.bounds.terms.evaluate import TermEvaluator, Terms
from driftlab.bounds.violation import share_above
from driftlab.core.component import parameter
from driftlab.core.schema import Integers
from driftlab.learners.chunks.block_learner import ChunkBlockLearner, VotingPeriod
from driftlab.learners.core.protocol import BlockLearner
from driftlab.streams.base import Source
from driftlab.theory.concentration import hoeffding

_MOST_ROUNDS = 500
_ROUNDING = 1e-9
_ESTIMATED = (
    "It estimates a bound on {}, and is no guarantee: λ and the divergence come from nearest-neighbour classifiers, "
    "after the fact, and the VC dimension is assumed."
)


class MultipleExpert(Bound):
    """What a chunk ensemble's loss on the next batch is owed to: its experts' own error, real drift and virtual drift.

    For each expert, λ is the least error that one function of its class can have on its chunk's law and the next
    batch's, added up; and the divergence is how well two such functions can tell the inputs apart. It is drawn on
    the terms panel. The weights are clipped at 0 and scaled to sum to 1.

    It bounds the loss averaged by weight. A vote can err twice as often, so the vote is set against twice the bound,
    and only where no weight was negative.

    It is proved on intervals with experts from that class, such as erm, where the terms are exact. Anywhere else
    they are estimated, from at most 250 examples of each chunk.
    """

    title = "Multiple experts"
    formula = (
        r"\sum_k w_k R_T(h_k) \leq \sum_k w_k \left( e_k + \lambda_k + \frac{\operatorname{div}_k}{2} \right) + s",
    )
    citation = (
        "Ditzler, Rosen and Polikar (2014), IJCNN, with the terms of Ben-David et al. (2010), Machine Learning 79."
    )
    guarantee = GuaranteeType.SURE
    quantity = "the experts' risk on the next batch, averaged by weight"

    kind: str = "multiple-expert"
    terms: Literal["exact", "sampled"] = parameter(
        "exact",
        "Where the law is known, exact terms need no sampling term s. Sampled ones use the training errors and the "
        "samples' divergence, and pay s for that.",
    )
    delta: float = parameter(0.05, "δ: the chance that the sampling term allows of being wrong.", gt=0, lt=1)
    d: int | None = parameter(
        None, "The VC dimension that an estimated sampling term assumes.", unset="features + 1", ge=1, le=10**6
    )

    def assumptions(self, situation: BoundContext) -> list[Assumption]:
        learner = situation.learner
        wait = learner.chunk_length(situation.batch, situation.length) + situation.delay
        return [
            Assumption(
                "The learner is a weighted vote of experts, each fitted on one chunk",
                learner.chunk_vote,
                "This learner is not a vote of experts that are each fitted on one chunk.",
            ),
            Assumption(
                "The run goes on after its first chunk",
                not learner.chunk_vote or wait + -wait % situation.batch < (situation.length or math.inf),
                "The run ends before there is an expert.",
            ),
        ]

    def applicability(self, situation: BoundContext) -> Applicability:
        status, reason, assumptions, *_ = super().applicability(situation)
        assumptions += _exactness(situation)
        if self.terms == "sampled":
            assumptions += (Assumption("Its samples are fair: no label budget thins them", situation.budget == 1),)
        sense = GuaranteeType.SURE if self.terms == "exact" else GuaranteeType.PROBABLE
        if status == "not-applicable":
            return Applicability(status, reason, assumptions, sense)
        if all(assumption.holds for assumption in assumptions):
            return Applicability("proved", f"It bounds {self.quantity}, {sense.value}.", assumptions, sense)
        return Applicability("estimated", _ESTIMATED.format(self.quantity), assumptions, GuaranteeType.PROBABLE)

    def create_monitor(self, situation: BoundContext, steps: Integers) -> "_Rounds":
        return _Rounds(self, situation)

    def worked_formula(self, situation: BoundContext, reading: BoundValue) -> tuple[str, ...]:
        symbols = "e", r"\lambda", r"\operatorname{div} / 2", "s"
        numbers = [typeset(round(value, 9)) for value in reading.terms.values()]
        pairs = [f"{symbol} = {number}" for symbol, number in zip(symbols, numbers, strict=True)]
        return r", \quad ".join(pairs[:2]), r", \quad ".join(pairs[2:]), rf"\text{{sum}} = {typeset(reading.value)}"


def _exactness(situation: BoundContext) -> tuple[Assumption, Assumption]:
    experts, stream = situation.learner.base or situation.learner, situation.stream
    return (
        Assumption("Its terms can be exact: the stream is intervals", bool(stream.dimension) and not stream.forces),
        Assumption("Its terms can be exact: the experts are unions of intervals, as erm's are", experts.in_class),
    )


class _Rounds(BoundMonitor):
    def __init__(self, bound: MultipleExpert, situation: BoundContext) -> None:
        self._bound, self._situation = bound, situation
        self._proved = bound.applicability(situation).status == "proved"
        self._sure = self._proved and bound.terms == "exact"
        self._pending: dict[tuple[int, int], list[Terms]] = defaultdict(list)
        self._rounds: list[PeriodTerms] = []
        self._violated = False

    def attach(self, model: BlockLearner, source: Source) -> None:
        assert isinstance(model, ChunkBlockLearner)
        learner, stream = self._situation.learner, self._situation.stream
        d = self._bound.d or len(source.schema.features) + 1
        if self._proved:
            d = (learner.base or learner).dimension or stream.dimension or 0
        truth, delta = source.truth if self._proved else None, None if self._sure else self._bound.delta
        self._appraiser = TermEvaluator(source.schema, truth, d, delta, min(max(learner.max_members, 1), 2000))
        self._length = source.length
        model.add_observer(self._appraise)

    def _appraise(self, period: VotingPeriod) -> None:
        # A long run is appraised only at evenly spread periods, the last among them.
        if period.start * _MOST_ROUNDS // self._length < period.stop * _MOST_ROUNDS // self._length:
            began = time.thread_time()
            self._pending[period.start, period.stop].append(self._appraiser.appraise(period))
            self.seconds += time.thread_time() - began

    def observe(self, evidence: BlockRecord) -> None:
        for (start, stop), repeats in self._pending.items():
            self._rounds.append(_averaged(start, stop, repeats, self._bound.exaggeration))
            self._violated |= self._crossed(repeats, stop - start)
        self._pending.clear()

    def current_value(self) -> BoundValue:
        if not self._rounds:
            return BoundValue(violated=False)
        last = self._rounds[-1]
        value = float(last.terms.sum())
        names = "source_error", "lambda", "half_divergence", "sampling"
        return BoundValue(
            value,
            last.risk if self._proved else last.loss,
            self._violated,
            vacuous=value >= self._situation.guessing_error if value == value else None,
            step=last.stop,
            terms=dict(zip(names, last.terms.tolist(), strict=True)),
            rounds=tuple(self._rounds),
        )

    def _crossed(self, repeats: list[Terms], examples: int) -> bool:
        limits = np.array([one.bound for one in repeats]) / self._bound.exaggeration + _ROUNDING
        losses = np.array([(one.risk, one.vote_risk) if self._proved else (one.loss, one.vote_loss) for one in repeats])
        chance, unclipped = self._bound.delta, np.array([not one.clipped for one in repeats])
        if not self._proved:
            # A measured loss may be above the risk by luck.
            losses, chance = losses - hoeffding(examples, chance), min(2 * chance, 1)
        crossed = (losses[:, 0] > limits) | (unclipped & (losses[:, 1] > 2 * limits))
        return bool(crossed.any()) if self._sure else share_above(crossed[:, None], chance, _MOST_ROUNDS)


def _averaged(start: int, stop: int, repeats: list[Terms], exaggeration: float) -> PeriodTerms:
    """Experts of different repeats count as one if they were fitted on the same stretch of the stream."""
    origins, ranks = np.unique(np.vstack([one.origins for one in repeats]), axis=0, return_inverse=True)
    shares = np.zeros((len(origins), 4))
    np.add.at(shares, ranks.ravel(), np.vstack([one.shares for one in repeats]) / len(repeats))
    means = np.mean([(one.sampling, one.loss, one.vote_loss, one.risk, one.vote_risk) for one in repeats], axis=0)
    terms = np.append(shares[:, 1:].sum(axis=0), means[0]) / exaggeration
    return PeriodTerms(start, stop, terms, origins, shares, any(one.clipped for one in repeats), *means[1:].tolist())
