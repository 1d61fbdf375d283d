import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Flags, Floats, Schema
from driftlab.jit import kernel
from driftlab.learners.chunks.chunk import Chunk
from driftlab.learners.chunks.ensemble import Ensemble, top_indices
from driftlab.learners.chunks.ensemble_base import DITZLER, ChunkEnsemble, folds_parameter, size_parameter
from driftlab.learners.core.protocol import BuildContext

# Makes the minimum unique: experts that agree on every example share their weight.
_RIDGE = 1e-6


class BoundWeighted(ChunkEnsemble):
    """Chooses the weights that minimise a surrogate of the multiple-expert bound, which its authors left open.

    The first term is the squared loss of the vote on the latest chunk, with each class as a unit vector; for a
    single expert of weight 1 it is the error rate. The newest expert enters it by cross-validation. The second
    penalises each expert for the divergence between its own chunk and the inputs of the batch to be predicted,
    taken on the feature where it is largest. The third prunes: it drives weights to exactly 0.

    It needs a batch above 1.
    """

    title = "Bound-weighted vote"
    formula = (
        r"\min_{w \geq 0} \; \frac{1}{2m} \sum_i \| y_i - \sum_k w_k h_k(x_i) \|^2"
        r" + \sum_k w_k (\mu \frac{d_k}{2} + \lambda)",
    )
    citation = DITZLER
    look_ahead_reason = "it weights its experts by the inputs of the coming batch"
    revision = 2

    kind: str = "bound-weighted"
    divergence: float = parameter(0.1, "μ: the penalty on divergence. The bound itself has 1.", ge=0, le=100)
    l1: float = parameter(0.05, "λ: the L1 penalty. A higher one leaves fewer experts voting.", ge=0, le=1)
    size: int = size_parameter(25, "How many of the newest experts it chooses from.")
    folds: int = folds_parameter(5)

    def create_ensemble(self, context: BuildContext) -> "_BoundWeightedEnsemble":
        return _BoundWeightedEnsemble(self, context)


class _BoundWeightedEnsemble(Ensemble[BoundWeighted]):
    def __init__(self, learner: BoundWeighted, context: BuildContext) -> None:
        super().__init__(learner, context)
        self._sorted_inputs: list[Floats] = []
        self._agreement, self._accuracy = np.empty((0, 0)), np.empty(0)

    def warm_up(self, empty_x: Floats) -> None:
        super().warm_up(empty_x)
        divergence(sort_features(empty_x), sort_features(empty_x), self.context.schema)
        _minimise(np.ones((1, 1)), np.ones(1))

    def learn(self, chunk: Chunk) -> None:
        older = self.experts[max(len(self.experts) + 1 - self.learner.size, 0) :]
        held_out = self.cross_val_predict(chunk, self.learner.folds)
        predictions = np.vstack([self.member_predictions(older, chunk.x), held_out])
        self._agreement = np.array([chunk.mean(predictions == predicted) for predicted in predictions])
        self._accuracy = 1 - chunk.errors(predictions)
        self._sorted_inputs = [*self._sorted_inputs, sort_features(chunk.x)][-len(predictions) :]
        self.experts = [*older, self.fit_member(chunk)]
        self._update_weights(np.zeros(len(predictions)))

    def look_ahead(self, x: Floats, start: int) -> None:
        batch, schema = sort_features(x), self.context.schema
        self._update_weights(np.array([divergence(values, batch, schema) for values in self._sorted_inputs]))

    def memory_bytes(self) -> float:
        return super().memory_bytes() + self._agreement.nbytes + sum(values.nbytes for values in self._sorted_inputs)

    def _update_weights(self, divergences: Floats) -> None:
        gains = self._accuracy - self.learner.divergence * divergences / 2 - self.learner.l1
        # Equal experts must tie, whatever the solver's last bits are on this processor.
        weights = _minimise(self._agreement, gains).round(9)
        if not weights.any():
            weights[top_indices(gains, 1)] = 1
        self.set_members(self.experts, weights)


def _minimise(agreement: Floats, gains: Floats) -> Floats:
    """The non-negative w at which ½ w·agreement·w − gains·w is least."""
    from scipy.linalg import solve_triangular
    from scipy.optimize import nnls

    root = np.linalg.cholesky(agreement + _RIDGE * np.eye(len(gains)))
    return nnls(root.T, solve_triangular(root, gains, lower=True), maxiter=100 * len(gains))[0]


def sort_features(x: Floats) -> Floats:
    """Each feature's values, sorted, as [feature, rank]. A missing value counts as the largest."""
    return np.ascontiguousarray(np.sort(np.where(np.isnan(x), np.inf, x).T))


def divergence(first: Floats, second: Floats, schema: Schema) -> float:
    """From 0 to 2: twice the largest difference in mass on an interval, or a set of categories, of one feature.

    The samples come from ``sort_features``. On one numeric feature, this is the empirical HΔH divergence of the
    class of thresholds.
    """
    return 2 * _largest_difference(first, second, np.array([bool(feature.categories) for feature in schema.features]))


@kernel.EntryPoint
def _largest_difference(first: Floats, second: Floats, nominal: Flags) -> float:
    largest, first_count, second_count = 0.0, first.shape[1], second.shape[1]
    for feature in range(len(nominal)):
        left = right = 0
        gap = highest = lowest = gained = 0.0
        while left < first_count and right < second_count:
            value = min(first[feature, left], second[feature, right])
            while left < first_count and first[feature, left] == value:
                left += 1
            while right < second_count and second[feature, right] == value:
                right += 1
            before, gap = gap, left / first_count - right / second_count
            highest, lowest, gained = max(highest, gap), min(lowest, gap), gained + max(gap - before, 0.0)
        # What is left of one sample brings the gap back to 0.
        largest = max(largest, gained + max(-gap, 0.0) if nominal[feature] else highest - lowest)
    return largest
