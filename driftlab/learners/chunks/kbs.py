from typing import NamedTuple

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Labels
from driftlab.learners.chunks.chunk import Chunk
from driftlab.learners.chunks.ensemble import Ensemble, Expert, strongest
from driftlab.learners.chunks.ensemble_base import ChunkEnsemble, folds_parameter, size_parameter
from driftlab.learners.core.protocol import BuildContext

# This many imagined examples, in which prediction and label are independent, keep every lift above 0.
_SMOOTHING = 4.0
# The prior of a class that the latest chunk lacks, which keeps the log loss finite.
_ABSENT_SHARE = 1e-12


class Kbs(ChunkEnsemble):
    """Boosting for drift: each expert is fitted on what those before it leave unexplained.

    On every chunk the experts are taken in order. Each one's lift is measured afresh, and each example's weight
    is divided by it, which makes that expert's prediction independent of the label. What is left during a
    gradual change is the new concept, so it is learned before the change ends. The lifts multiply the prior.

    Two variants are kept: one refits the last expert with the new chunk added, the other adds an expert. The next
    chunk decides between them, and the kind that won last predicts. The weight shown is the information between
    an expert's prediction and the label, in nats.

    Beyond the paper: the variants are compared by log loss, which notices a new concept before it changes any
    prediction. Lifts are smoothed, a new expert's come from cross-validation, and in a full ensemble the least
    informative expert leaves.
    """

    title = "Knowledge-based sampling (KBS)"
    plain_vote = False
    formula = (
        r"\text{lift}_k(p, y) = \frac{P(p, y)}{P(p) \, P(y)}",
        r"D_{k+1}(x, y) = \frac{D_k(x, y)}{\text{lift}_k(h_k(x), y)}",
        r"\hat{y} = \operatorname{argmax}_c \; P(c) \prod_k \text{lift}_k(h_k(x), c)",
    )
    citation = (
        "Scholz and Klinkenberg (2007), Boosting classifiers for drifting concepts, Intelligent Data Analysis 11."
    )
    revision = 2

    kind: str = "kbs"
    size: int = size_parameter(10)
    span: int = parameter(8, "The most chunks that one expert is fitted on.", unit="chunks", ge=1, le=1000)
    folds: int = folds_parameter(3)

    def ensemble(self, context: BuildContext) -> Ensemble:
        return _Boosted(self, context)


class _Stage(NamedTuple):
    expert: Expert
    log_lifts: Floats
    """[prediction, class]"""
    information: float


class _Variant(NamedTuple):
    stages: list[_Stage]
    cache: Chunk
    """What its last expert was fitted on, before reweighting."""


class _Boosted(Ensemble):
    def __init__(self, rule: Kbs, context: BuildContext) -> None:
        super().__init__(rule.bank(context), context)
        self._rule = rule
        # The one that refits comes first, so that it wins a tie.
        self._variants: list[_Variant] = []
        self._stages: list[_Stage] = []
        self._log_prior = np.zeros(context.classes)

    def learn(self, chunk: Chunk) -> None:
        winner = 0
        if self._variants:
            winner = int(np.argmin([self._log_loss(each.stages, chunk) for each in self._variants]))
            experts = [stage.expert for stage in self._variants[winner].stages]
            cache = self._variants[winner].cache
            self.seat(experts, np.ones(len(experts)))
            self._variants = [self._refitted(experts, cache, chunk), self._lengthened(experts, chunk)]
        else:
            self._variants = [self._lengthened([], chunk)]
        self._log_prior = np.log(np.maximum(chunk.class_shares(self.classes), _ABSENT_SHARE))
        self._stages = self._variants[winner].stages
        everyone = [stage.expert for variant in self._variants for stage in variant.stages]
        weights = np.array([stage.information for stage in self._stages])
        self.seat([stage.expert for stage in self._stages], weights, everyone)

    def decide(self, x: Floats) -> Labels:
        return self._scores(self._stages, x).argmax(axis=1).astype(np.int16)

    def voters(self) -> list[Expert]:
        return self.experts

    def memory_bytes(self) -> float:
        lifts = sum(stage.log_lifts.nbytes for variant in self._variants for stage in variant.stages)
        return super().memory_bytes() + lifts + sum(variant.cache.nbytes for variant in self._variants)

    def _scores(self, stages: list[_Stage], x: Floats) -> Floats:
        scores = np.tile(self._log_prior, (len(x), 1))
        for stage, opinions in zip(stages, self.opinions([stage.expert for stage in stages], x), strict=True):
            scores += stage.log_lifts[opinions]
        return scores

    def _log_loss(self, stages: list[_Stage], chunk: Chunk) -> float:
        scores = self._scores(stages, chunk.x)
        return float(chunk.mean(np.logaddexp.reduce(scores, axis=1) - scores[np.arange(len(scores)), chunk.y]))

    def _refitted(self, experts: list[Expert], cache: Chunk, chunk: Chunk) -> _Variant:
        cache = cache.followed_by(chunk)
        cache = cache.rows(np.arange(len(cache.y))[-self._rule.span * (chunk.stop - chunk.start) :])
        return self._grown(experts[:-1], cache, chunk, experts[-1].number)

    def _lengthened(self, experts: list[Expert], chunk: Chunk) -> _Variant:
        number = experts[-1].number + 1 if experts else 1
        if len(experts) == self._rule.size:
            information = np.array([stage.information for stage in self._explain(experts, chunk)[0]])
            experts = [experts[seat] for seat in strongest(information, len(experts) - 1)]
        return self._grown(experts, chunk, chunk, number)

    def _grown(self, experts: list[Expert], cache: Chunk, chunk: Chunk, number: int) -> _Variant:
        """The experts, then a new one fitted on the cache. All lifts are those on the chunk, which ends the cache."""
        unexplained = self._explain(experts, cache)[1]
        opinions = self.held_out(unexplained, self._rule.folds)[-len(chunk.y) :]
        stages, rest = self._explain(experts, chunk)
        return _Variant([*stages, self._stage(self.recruit(unexplained, number), opinions, rest)], cache)

    def _explain(self, experts: list[Expert], chunk: Chunk) -> tuple[list[_Stage], Chunk]:
        """Each expert's lifts in turn, and the chunk weighted so that none of them tells anything of its labels."""
        stages = []
        for expert, opinions in zip(experts, self.opinions(experts, chunk.x), strict=True):
            stages.append(self._stage(expert, opinions, chunk))
            weights = chunk.weights * np.exp(-stages[-1].log_lifts[opinions, chunk.y])
            chunk = chunk._replace(weights=weights * (chunk.weights.sum() / weights.sum()))
        return stages, chunk

    def _stage(self, expert: Expert, opinions: Labels, chunk: Chunk) -> _Stage:
        cells = opinions.astype(np.int64) * self.classes + chunk.y
        joint = np.bincount(cells, chunk.weights / chunk.weights.sum(), self.classes**2).reshape(self.classes, -1)
        independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
        lifts = np.divide(joint, independent, out=np.ones_like(joint), where=independent > 0)
        log_lifts = np.log((len(chunk.y) * lifts + _SMOOTHING) / (len(chunk.y) + _SMOOTHING))
        return _Stage(expert, log_lifts, max(float((joint * log_lifts).sum()), 0))
