"""One model, fitted afresh on the latest chunks for each coming batch."""

import functools

import numpy as np

from driftlab.core.schema import Floats
from driftlab.learners.chunks.chunk import Chunk
from driftlab.learners.chunks.ensemble import Ensemble
from driftlab.learners.chunks.model_store import ModelStore
from driftlab.learners.core.protocol import BuildContext

GROUP = "Covariate shift"


class Refitted(Ensemble):
    def __init__(self, bank: ModelStore, context: BuildContext, size: int) -> None:
        super().__init__(bank, context)
        self._size = size
        self._chunks: list[Chunk] = []
        self._sees_ahead = False

    def adapted(self, stored: Chunk, coming: Floats, start: int) -> Chunk:
        """What to fit on, given the inputs of the batch that begins at ``start``."""
        raise NotImplementedError

    def learn(self, chunk: Chunk) -> None:
        self._chunks = [*self._chunks, chunk][-self._size :]
        if not self._sees_ahead:
            self.fit(self._stored())

    def foresee(self, x: Floats, start: int) -> None:
        self._sees_ahead = True
        self.fit(self.adapted(self._stored(), x, start))

    def fit(self, chunk: Chunk) -> None:
        self.seat([self.recruit(chunk)], np.ones(1))

    def memory_bytes(self) -> float:
        return super().memory_bytes() + sum(chunk.nbytes for chunk in self._chunks)

    def _stored(self) -> Chunk:
        return functools.reduce(Chunk.followed_by, self._chunks)
