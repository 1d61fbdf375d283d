"""Where an ensemble keeps the models that it has fitted, whatever kind of learner they are."""

import math
from dataclasses import replace
from typing import Protocol

import numpy as np

from driftlab.core.schema import Floats, Integers, Labels
from driftlab.jit import kernel
from driftlab.learners.chunks.chunk import Chunk
from driftlab.learners.core.base import Learner
from driftlab.learners.core.event_clock import event_clock
from driftlab.learners.core.protocol import BuildContext, LearnerState, finish, free_capacity, list_breakpoints, resized


class ModelStore(Protocol):
    """Numbered places, each empty or holding a model that never changes."""

    @property
    def compiled(self) -> bool:
        """False if a model is asked about each example in interpreted Python."""

    def rehearse(self) -> None:
        """Import and compile now what would otherwise hold up the first chunk."""

    def fit(self, place: int, chunk: Chunk) -> None:
        """Fill an empty place."""

    def clear(self, place: int) -> None: ...

    def predict(self, places: list[int], x: Floats) -> Labels:
        """As [place, input]."""

    def breakpoints(self, place: int) -> Floats | None:
        """On a stream of one feature, every input at which the prediction may change; None if they are unknown."""

    def memory_bytes(self, place: int) -> float: ...


class OnlineBank:
    """A per-example learner with a slot for each place. A slot learns its chunk in order and is then left alone."""

    def __init__(self, learner: Learner, context: BuildContext, places: int, chunk: int) -> None:
        self._state = learner.build(replace(context.for_members(places), batch=chunk, clock=event_clock()))
        self._context = context
        self.compiled = kernel.compilable(self._state)

    def rehearse(self) -> None:
        x, y = self._context.empty_block()
        _teach(self._state, 0, x[0], y[0], np.empty(0), 0)
        self.predict([], x[0])

    def fit(self, place: int, chunk: Chunk) -> None:
        done = 0
        while (done := _teach(self._state, place, chunk.x, chunk.y, chunk.weights, done)) < len(chunk.y):
            self._state = resized(self._state)
        finish(self._state, place)

    def clear(self, place: int) -> None:
        self._state.reset(place)

    def predict(self, places: list[int], x: Floats) -> Labels:
        predictions = np.empty((len(places), len(x)), np.int16)
        _consult(self._state, np.array(places, np.int64), x, predictions)
        return predictions

    def breakpoints(self, place: int) -> Floats | None:
        found = np.empty(_list_breakpoints(self._state, place, np.empty(0)))
        _list_breakpoints(self._state, place, found)
        return None if math.isnan(found.max(initial=0)) else found

    def memory_bytes(self, place: int) -> float:
        return self._state.memory_bytes(place)


@kernel.EntryPoint
def _teach(state: LearnerState, slot: int, x: Floats, y: Labels, weights: Floats, first: int) -> int:
    """Go on until the examples end or the state is full, and return how many it has learned."""
    for index in range(first, len(y)):
        if free_capacity(state) < 1:
            return index
        state.learn(slot, x[index], int(np.int64(y[index])), weights[index])
    return len(y)


@kernel.EntryPoint
def _consult(state: LearnerState, slots: Integers, x: Floats, predictions: Labels) -> None:
    for row in range(len(slots)):
        for index in range(len(x)):
            predictions[row, index] = state.predict(slots[row], x[index])


@kernel.EntryPoint
def _list_breakpoints(state: LearnerState, slot: int, found: Floats) -> int:
    return list_breakpoints(state, slot, found, 0)
