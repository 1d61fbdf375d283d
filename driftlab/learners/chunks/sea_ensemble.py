from dataclasses import replace

import numpy as np

from driftlab.core.schema import Floats, Labels
from driftlab.learners.chunks.chunk import Chunk
from driftlab.learners.chunks.ensemble import Ensemble, top_indices
from driftlab.learners.chunks.ensemble_base import ChunkEnsemble, size_parameter
from driftlab.learners.core.base import LearnerFacts
from driftlab.learners.core.protocol import BuildContext


class SeaEnsemble(ChunkEnsemble):
    """An equal vote, which a new expert joins only if it does well on the chunk after its own.

    It replaces the member of least quality if its own is higher. Quality rewards being right where the vote is
    close, and all but ignores examples on which the vote is sure. P₁ and P₂ are the two largest fractions of the
    vote, and the other two are the fractions of the true class and of the expert's prediction.

    Beyond the paper: until the ensemble is full, a new expert joins at once.
    """

    title = "Streaming ensemble (SEA)"
    formula = (
        r"+\,(1 - |P_1 - P_2|) \text{ if it and the vote are right}",
        r"+\,(1 - |P_1 - P_y|) \text{ if only it is right}",
        r"-\,(1 - |P_y - P_{h(x)}|) \text{ if it is wrong}",
    )
    citation = "Street and Kim (2001), A streaming ensemble algorithm (SEA) for large-scale classification, KDD."
    revision = 2

    kind: str = "sea-ensemble"
    size: int = size_parameter(25, "The most experts that vote. One more waits with no weight.")

    def facts(self) -> LearnerFacts:
        return replace(super().facts(), max_members=self.size + 1)

    def create_ensemble(self, context: BuildContext) -> "_SeaEnsemble":
        return _SeaEnsemble(self, context)


class _SeaEnsemble(Ensemble[SeaEnsemble]):
    def learn(self, chunk: Chunk) -> None:
        members = self.experts
        if len(members) > self.learner.size:
            quality = self._quality(self.member_predictions(members, chunk.x), chunk)
            kept = top_indices(quality[:-1], self.learner.size - 1)
            candidate_joins = quality[-1] > quality[:-1].min()
            members = [members[index] for index in (*kept, -1)] if candidate_joins else members[:-1]
        experts = [*members, self.fit_member(chunk)]
        self.set_members(experts, (np.arange(len(experts)) < self.learner.size).astype(np.float64))

    def _quality(self, predictions: Labels, chunk: Chunk) -> Floats:
        """Each expert's quality times the number of voters, so that it is a sum of whole numbers and a tie is exact."""
        rows = np.arange(len(chunk.y))
        votes = self.vote_totals(predictions[:-1], np.ones(len(predictions) - 1))
        second, first = np.sort(votes, axis=1)[:, -2:].T
        true = votes[rows, chunk.y]
        reward = self.learner.size - (first - np.where(votes.argmax(axis=1) == chunk.y, second, true))
        penalty = self.learner.size - abs(true - votes[rows, predictions])
        return chunk.mean(np.where(predictions == chunk.y, reward, -penalty))
