"""The latest examples of every slot, in rings that grow as they fill."""

from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Floats, Integers
from driftlab.jit import kernel
from driftlab.learners.core.arrays import widened, zeros
from driftlab.learners.core.protocol import UNLIMITED, BuildContext

LARGEST_SHELF = 10**6
_FIRST_CAPACITY = 128


@kernel.state
class RingBuffer(NamedTuple):
    """A slot's examples are numbered from 0 as they arrive, and it holds those from ``kept_from`` on."""

    inputs: Floats
    """[slot, place, feature]"""
    labels: Integers
    weights: Floats
    kept_from: Integers
    arrived: Integers
    fullest: Integers
    """The most examples that have arrived in any slot."""
    size: int
    """The most that a slot holds. With 0, examples are only counted."""

    def held(self, slot: int) -> int:
        return self.arrived[slot] - self.kept_from[slot]

    def place_of_example(self, number: int) -> int:
        return number % self.size

    def shelve(self, slot: int, x: Floats, y: int, weight: float) -> None:
        """Add an example, in place of the oldest if the ring is full."""
        if self.size:
            place = self.place_of_example(self.arrived[slot])
            for feature in range(len(x)):
                self.inputs[slot, place, feature] = x[feature]
            self.labels[slot, place], self.weights[slot, place] = y, weight
        self.arrived[slot] += 1
        self.kept_from[slot] = max(self.kept_from[slot], self.arrived[slot] - self.size)
        self.fullest[0] = max(self.fullest[0], self.arrived[slot])

    def reset(self, slot: int) -> None:
        self.kept_from[slot] = self.arrived[slot] = 0

    def free_capacity(self) -> int:
        capacity = self.labels.shape[1]
        return UNLIMITED if capacity == self.size else capacity - self.fullest[0]

    def resized(self) -> "RingBuffer":
        capacity = min(2 * self.labels.shape[1], self.size)
        if capacity == self.labels.shape[1]:
            return self
        inputs, labels, weights = (widened(array, 1, capacity) for array in (self.inputs, self.labels, self.weights))
        return self._replace(inputs=inputs, labels=labels, weights=weights)

    def memory_bytes(self, slot: int) -> float:
        return int(self.held(slot)) * 8 * (self.inputs.shape[2] + 2)


def shelf(setup: BuildContext, size: int) -> RingBuffer:
    shape = setup.slots, min(size, _FIRST_CAPACITY)
    return RingBuffer(
        inputs=zeros(*shape, len(setup.schema.features)),
        labels=zeros(*shape, dtype=np.int64),
        weights=zeros(*shape),
        kept_from=zeros(setup.slots, dtype=np.int64),
        arrived=zeros(setup.slots, dtype=np.int64),
        fullest=zeros(1, dtype=np.int64),
        size=size,
    )
