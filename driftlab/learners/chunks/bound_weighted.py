from dataclasses import replace

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Flags, Floats, Schema
from driftlab.jit import kernel
from driftlab.learners.chunks.chunk import Chunk
from driftlab.learners.chunks.ensemble import Ensemble, strongest
from driftlab.learners.chunks.ensemble_base import DITZLER, ChunkEnsemble, folds_parameter, size_parameter
from driftlab.learners.core.base import LearnerFacts
from driftlab.learners.core.protocol import BuildContext

# Makes the minimum unique: experts that agree on every example share their weight.
_RIDGE = 1e-6


class BoundWeighted(ChunkEnsemble):
    """Chooses the weights that minimise a stand-in for the multiple-expert bound, which its authors left open.

    The first term is the squared loss of the vote on the latest chunk, with each class as a unit vector; for a
    lone expert of weight 1 it is the error rate. The newest expert enters it by cross-validation. The second
    charges each expert for the divergence between its own chunk and the inputs of the batch to be predicted,
    taken on the feature where it is largest. The third prunes: it drives weights to exactly 0.

    It needs a batch above 1.
    """

    title = "Bound-weighted vote"
    formula = (
        r"\min_{w \geq 0} \; \frac{1}{2m} \sum_i \| y_i - \sum_k w_k h_k(x_i) \|^2"
        r" + \sum_k w_k (\mu \frac{d_k}{2} + \lambda)",
    )
    citation = DITZLER
    revision = 2

    kind: str = "bound-weighted"
    divergence: float = parameter(0.1, "μ: the price of divergence. The bound itself has 1.", ge=0, le=100)
    l1: float = parameter(0.05, "λ: the price of weight. A higher one leaves fewer experts voting.", ge=0, le=1)
    size: int = size_parameter(25, "How many of the newest experts it chooses from.")
    folds: int = folds_parameter(5)

    def facts(self) -> LearnerFacts:
        return replace(super().facts(), looks_ahead=True)

    def check(self, context: BuildContext) -> None:
        super().check(context)
        self.require_batch(context, "it weighs its experts by the inputs of the coming batch")

    def ensemble(self, context: BuildContext) -> Ensemble:
        return _Penalised(self, context)


class _Penalised(Ensemble):
    def __init__(self, rule: BoundWeighted, context: BuildContext) -> None:
        super().__init__(rule.bank(context), context)
        self._rule, self._schema = rule, context.schema
        self._profiles: list[Floats] = []
        self._agreement, self._accuracy = np.empty((0, 0)), np.empty(0)

    def rehearse(self, nothing: Floats) -> None:
        super().rehearse(nothing)
        divergence(profile(nothing), profile(nothing), self._schema)
        _minimise(np.ones((1, 1)), np.ones(1))

    def learn(self, chunk: Chunk) -> None:
        elders = self.experts[max(len(self.experts) + 1 - self._rule.size, 0) :]
        opinions = np.vstack([self.opinions(elders, chunk.x), self.held_out(chunk, self._rule.folds)])
        self._agreement = np.array([chunk.mean(opinions == opinion) for opinion in opinions])
        self._accuracy = 1 - chunk.errors(opinions)
        self._profiles = [*self._profiles, profile(chunk.x)][-len(opinions) :]
        self.experts = [*elders, self.recruit(chunk)]
        self._reweigh(np.zeros(len(opinions)))

    def foresee(self, x: Floats, start: int) -> None:
        coming = profile(x)
        self._reweigh(np.array([divergence(own, coming, self._schema) for own in self._profiles]))

    def memory_bytes(self) -> float:
        return super().memory_bytes() + self._agreement.nbytes + sum(own.nbytes for own in self._profiles)

    def _reweigh(self, divergences: Floats) -> None:
        gains = self._accuracy - self._rule.divergence * divergences / 2 - self._rule.l1
        # Equal experts must tie, whatever the solver's last bits are on this processor.
        weights = _minimise(self._agreement, gains).round(9)
        if not weights.any():
            weights[strongest(gains, 1)] = 1
        self.seat(self.experts, weights)


def _minimise(agreement: Floats, gains: Floats) -> Floats:
    """The non-negative w at which ½ w·agreement·w − gains·w is least."""
    from scipy.linalg import solve_triangular
    from scipy.optimize import nnls

    root = np.linalg.cholesky(agreement + _RIDGE * np.eye(len(gains)))
    return nnls(root.T, solve_triangular(root, gains, lower=True), maxiter=100 * len(gains))[0]


# MERGED: How far apart two samples of inputs are, to a classifier that looks at one feature.


def profile(x: Floats) -> Floats:
    """Each feature's values in order, as [feature, rank]. A missing value counts as the largest."""
    return np.ascontiguousarray(np.sort(np.where(np.isnan(x), np.inf, x).T))


def divergence(one: Floats, other: Floats, schema: Schema) -> float:
    """From 0 to 2: twice the most that two profiles' masses differ on an interval, or on a set of categories.

    On one numeric feature, this is the empirical HΔH divergence of the class of thresholds.
    """
    return 2 * _widest_gap(one, other, np.array([bool(feature.categories) for feature in schema.features]))


@kernel.EntryPoint
def _widest_gap(one: Floats, other: Floats, nominal: Flags) -> float:
    widest, ones, others = 0.0, one.shape[1], other.shape[1]
    for feature in range(len(nominal)):
        left = right = 0
        gap = highest = lowest = gained = 0.0
        while left < ones and right < others:
            value = min(one[feature, left], other[feature, right])
            while left < ones and one[feature, left] == value:
                left += 1
            while right < others and other[feature, right] == value:
                right += 1
            before, gap = gap, left / ones - right / others
            highest, lowest, gained = max(highest, gap), min(lowest, gap), gained + max(gap - before, 0.0)
        # What is left of one sample brings the gap back to 0.
        widest = max(widest, gained + max(-gap, 0.0) if nominal[feature] else highest - lowest)
    return widest
