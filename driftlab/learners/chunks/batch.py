"""Batch learners. A new one defines ``fit``, and is then a learner of its own and a base for every chunk ensemble."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from driftlab.core.schema import Floats, Labels
from driftlab.learners.chunks.base import ChunkLearner
from driftlab.learners.chunks.chunk import Chunk
from driftlab.learners.chunks.ensemble import Ensemble
from driftlab.learners.core.base import LearnerFacts
from driftlab.learners.core.protocol import BuildContext


class Hypothesis(Protocol):
    """A fitted model, which never changes."""

    @property
    def nbytes(self) -> int: ...

    def predict(self, x: Floats) -> Labels: ...

    def breakpoints(self) -> Floats | None:
        """On a stream of one feature, every input at which the prediction may change; None if they are unknown."""


class ModelBatch:
    """Several hypotheses that are asked together."""

    def __init__(self, hypotheses: Sequence[Any]) -> None:
        self._hypotheses = hypotheses

    def predict(self, x: Floats) -> Labels:
        """As [hypothesis, input]."""
        predictions = [hypothesis.predict(x) for hypothesis in self._hypotheses]
        return np.array(predictions, np.int16).reshape(len(predictions), len(x))


class BatchLearner(ChunkLearner):
    """On its own, it is fitted afresh on each chunk."""

    group = "Batch learners"
    refits_at_once = True

    def fit(self, x: Floats, y: Labels, weights: Floats, context: BuildContext, seed: int) -> Hypothesis:
        """There is at least one example, perhaps of one class only, and every weight is positive."""
        raise NotImplementedError

    def jury(self, hypotheses: Sequence[Any]) -> ModelBatch:
        """A learner overrides this where it can ask many hypotheses faster than one by one."""
        return ModelBatch(hypotheses)

    def facts(self) -> LearnerFacts:
        return replace(super().facts(), chunk_vote=True)

    def ensemble(self, context: BuildContext) -> Ensemble:
        return _Latest(BatchBank(self, context), context)


class BatchBank:
    compiled = True

    def __init__(self, learner: BatchLearner, context: BuildContext) -> None:
        self._learner, self._context = learner, context
        self._random = np.random.default_rng(int(context.keys[0]))
        self._hypotheses: dict[int, Hypothesis] = {}
        self._sitting: tuple[list[int], ModelBatch] | None = None

    def rehearse(self) -> None:
        x = np.zeros((2, len(self._context.schema.features)))
        y = np.array([0, self._context.classes - 1], np.int16)
        self._learner.jury([self._learner.fit(x, y, np.ones(2), self._context, 0)]).predict(x)

    def fit(self, place: int, chunk: Chunk) -> None:
        seed = int(self._random.integers(2**32))
        self._hypotheses[place] = self._learner.fit(chunk.x, chunk.y, chunk.weights, self._context, seed)

    def clear(self, place: int) -> None:
        del self._hypotheses[place]
        self._sitting = None

    def predict(self, places: list[int], x: Floats) -> Labels:
        if not self._sitting or self._sitting[0] != places:
            self._sitting = places, self._learner.jury([self._hypotheses[place] for place in places])
        return self._sitting[1].predict(x)

    def breakpoints(self, place: int) -> Floats | None:
        return self._hypotheses[place].breakpoints()

    def memory_bytes(self, place: int) -> float:
        return self._hypotheses[place].nbytes


class _Latest(Ensemble):
    def learn(self, chunk: Chunk) -> None:
        self.seat([self.recruit(chunk)], np.ones(1))
