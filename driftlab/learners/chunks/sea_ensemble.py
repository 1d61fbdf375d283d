from dataclasses import replace

import numpy as np

from driftlab.core.schema import Floats, Labels
from driftlab.learners.chunks.chunk import Chunk
from driftlab.learners.chunks.ensemble import Ensemble, strongest
from driftlab.learners.chunks.ensemble_base import ChunkEnsemble, size_parameter
from driftlab.learners.core.base import LearnerFacts
from driftlab.learners.core.protocol import BuildContext


class SeaEnsemble(ChunkEnsemble):
    """An equal vote, in which a new expert must earn its seat on the chunk after its own.

    It replaces the member of least quality if its own is higher. Quality rewards being right where the vote is
    close, and all but ignores examples on which the vote is sure. P₁ and P₂ are the two largest shares of the
    vote, and the other two are the shares of the true class and of the expert's prediction.

    Beyond the paper: while a seat is free, a new expert takes it at once.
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

    def ensemble(self, context: BuildContext) -> Ensemble:
        return _Contest(self, context)


class _Contest(Ensemble):
    def __init__(self, rule: SeaEnsemble, context: BuildContext) -> None:
        super().__init__(rule.bank(context), context)
        self._size = rule.size

    def learn(self, chunk: Chunk) -> None:
        members = self.experts
        if len(members) > self._size:
            quality = self._quality(self.opinions(members, chunk.x), chunk)
            kept = strongest(quality[:-1], self._size - 1)
            members = (
                [*(members[seat] for seat in kept), members[-1]] if quality[-1] > quality[:-1].min() else members[:-1]
            )
        experts = [*members, self.recruit(chunk)]
        self.seat(experts, (np.arange(len(experts)) < self._size).astype(np.float64))

    def _quality(self, opinions: Labels, chunk: Chunk) -> Floats:
        """Times the number of voters, so that it is a sum of whole numbers and a tie is exact."""
        rows = np.arange(len(chunk.y))
        votes = np.zeros((len(rows), self.classes + 1), np.int64)
        for opinion in opinions[:-1]:
            votes[rows, opinion] += 1
        second, first = np.sort(votes, axis=1)[:, -2:].T
        true = votes[rows, chunk.y]
        reward = self._size - (first - np.where(votes.argmax(axis=1) == chunk.y, second, true))
        return chunk.mean(np.where(opinions == chunk.y, reward, abs(true - votes[rows, opinions]) - self._size))
