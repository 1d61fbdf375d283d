import numpy as np

from driftlab.learners.chunks.chunk import Chunk
from driftlab.learners.chunks.ensemble import Ensemble, strongest
from driftlab.learners.chunks.ensemble_base import ChunkEnsemble, folds_parameter, size_parameter
from driftlab.learners.core.protocol import BuildContext


class Awe(ChunkEnsemble):
    """Keeps the experts that do best on the latest chunk, each weighted by how far it beats guessing.

    The newest expert is judged by cross-validation. One that does no better than guessing has no weight.

    The paper takes the squared error of predicted probabilities. Experts here name a class, so theirs is the
    error rate, and it is set against a guesser that names a class too, drawn by the class shares p.
    """

    title = "Accuracy-weighted ensemble"
    formula = (r"w_k = \max(0, \; \sum_c p_c (1 - p_c) - e_k)",)
    citation = "Wang, Fan, Yu and Han (2003), Mining concept-drifting data streams using ensemble classifiers, KDD."
    revision = 2

    kind: str = "awe"
    size: int = size_parameter(15)
    folds: int = folds_parameter(5)

    def ensemble(self, context: BuildContext) -> Ensemble:
        return _Fittest(self, context)


class _Fittest(Ensemble):
    def __init__(self, rule: Awe, context: BuildContext) -> None:
        super().__init__(rule.bank(context), context)
        self._rule = rule

    def learn(self, chunk: Chunk) -> None:
        errors = chunk.errors(np.vstack([self.opinions(self.experts, chunk.x), self.held_out(chunk, self._rule.folds)]))
        experts = [*self.experts, self.recruit(chunk)]
        kept = strongest(-errors, self._rule.size)
        shares, errors = chunk.class_shares(self.classes), errors[kept]
        weights = np.maximum((shares * (1 - shares)).sum() - errors, 0)
        # Nobody beats guessing on a chunk of one class. The best then vote alone.
        self.seat([experts[seat] for seat in kept], weights if weights.any() else 1.0 * (errors == errors.min()))
