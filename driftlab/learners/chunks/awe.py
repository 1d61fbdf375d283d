import numpy as np

from driftlab.learners.chunks.chunk import Chunk
from driftlab.learners.chunks.ensemble import Ensemble, top_indices
from driftlab.learners.chunks.ensemble_base import ChunkEnsemble, folds_parameter, size_parameter
from driftlab.learners.core.protocol import BuildContext


class Awe(ChunkEnsemble):
    """Keeps the experts that do best on the latest chunk, each weighted by how far it beats guessing.

    The newest expert is scored by cross-validation. One that does no better than guessing has no weight.

    The paper takes the squared error of predicted probabilities. Experts here predict a class, so theirs is the
    error rate, and it is compared with that of guessing a class at random by the class frequencies p.
    """

    title = "Accuracy-weighted ensemble"
    formula = (r"w_k = \max(0, \; \sum_c p_c (1 - p_c) - e_k)",)
    citation = "Wang, Fan, Yu and Han (2003), Mining concept-drifting data streams using ensemble classifiers, KDD."
    revision = 2

    kind: str = "awe"
    size: int = size_parameter(15)
    folds: int = folds_parameter(5)

    def create_ensemble(self, context: BuildContext) -> "_AweEnsemble":
        return _AweEnsemble(self, context)


class _AweEnsemble(Ensemble[Awe]):
    def learn(self, chunk: Chunk) -> None:
        held_out = self.cross_val_predict(chunk, self.learner.folds)
        errors = chunk.errors(np.vstack([self.member_predictions(self.experts, chunk.x), held_out]))
        experts = [*self.experts, self.fit_member(chunk)]
        kept = top_indices(-errors, self.learner.size)
        frequencies, errors = chunk.class_frequencies(self.context.classes), errors[kept]
        weights = np.maximum((frequencies * (1 - frequencies)).sum() - errors, 0)
        if not weights.any():
            # No expert beats guessing on a chunk of one class. The best then vote alone.
            weights = 1.0 * (errors == errors.min())
        self.set_members([experts[index] for index in kept], weights)
