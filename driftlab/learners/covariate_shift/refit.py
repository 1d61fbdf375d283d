"""One model, refitted on the latest chunks for each coming batch."""

import functools
from typing import Any, TypeVar

import numpy as np

from driftlab.core.schema import Floats
from driftlab.learners.chunks.chunk import Chunk
from driftlab.learners.chunks.ensemble import Ensemble
from driftlab.learners.core.protocol import BuildContext

GROUP = "Covariate shift"

_Learner = TypeVar("_Learner", bound=Any)


class RefitEnsemble(Ensemble[_Learner]):
    """The learner's ``size`` is the number of chunks stored."""

    def __init__(self, learner: _Learner, context: BuildContext) -> None:
        super().__init__(learner, context)
        self._chunks: list[Chunk] = []
        self._has_looked_ahead = False

    def training_set(self, stored: Chunk, batch_x: Floats, start: int) -> Chunk:
        """The examples to fit on, given the inputs of the batch that begins at ``start``."""
        raise NotImplementedError

    def learn(self, chunk: Chunk) -> None:
        self._chunks = [*self._chunks, chunk][-self.learner.size :]
        if not self._has_looked_ahead:
            self.fit(self._stored())

    def look_ahead(self, x: Floats, start: int) -> None:
        self._has_looked_ahead = True
        self.fit(self.training_set(self._stored(), x, start))

    def fit(self, chunk: Chunk) -> None:
        self.set_members([self.fit_member(chunk)], np.ones(1))

    def memory_bytes(self) -> float:
        return super().memory_bytes() + sum(chunk.nbytes for chunk in self._chunks)

    def _stored(self) -> Chunk:
        return functools.reduce(Chunk.concatenate, self._chunks)
