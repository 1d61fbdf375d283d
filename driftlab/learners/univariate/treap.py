"""The latest examples of each slot, in order of their input, with a summary of every subtree.

A treap is a search tree that random priorities keep at logarithmic depth (Seidel and Aragon 1996). Its owner keeps
the summaries, and has a method ``summarise(slot, node)`` that computes one from those of the node's children.
"""

from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from driftlab.core.schema import Floats, Integers
from driftlab.jit import kernel
from driftlab.learners.core.arrays import extend_axis, thinned_range, zeros
from driftlab.learners.core.protocol import UNLIMITED, BuildContext, StoredExamples
from driftlab.numeric import rng

LEFT, RIGHT, _PARENT = range(3)
_ROOT, _ARRIVED, _DROPPED = range(3)
_INITIAL_CAPACITY = 64
_PRIORITY_KEY = np.uint64(0)


@kernel.state
class Treap(NamedTuple):
    """Example number n of a slot has node ``n % size + 1``, and node 0 stands for none.

    Of the examples that share an input, only the newest is in the tree.
    """

    links: NDArray[np.int32]
    """[slot, node, left, right or parent]"""
    inputs: Floats
    counters: Integers
    high_water: Integers
    """The highest node that any slot has used."""
    size: int

    @classmethod
    def empty(cls, context: BuildContext, size: int) -> Self:
        size = min(size, context.length or size)
        shape = context.slots, min(size, _INITIAL_CAPACITY) + 1
        counters = zeros(context.slots, 3, dtype=np.int64)
        return cls(zeros(*shape, 3, dtype=np.int32), zeros(*shape), counters, np.zeros(1, np.int64), size)

    def root(self, slot: int) -> int:
        return self.counters[slot, _ROOT]

    def held(self, slot: int) -> int:
        return self.counters[slot, _ARRIVED] - self.counters[slot, _DROPPED]

    def used(self, slot: int) -> int:
        return min(self.counters[slot, _ARRIVED], self.size)

    def find(self, slot: int, x: float) -> int:
        node = self.root(slot)
        while node and self.inputs[slot, node] != x:
            node = self.links[slot, node, int(x > self.inputs[slot, node])]
        return node

    def add_newest(self, slot: int, x: float) -> int:
        """Return the node of a new example, for its owner to fill in and ``insert``."""
        node = self.counters[slot, _ARRIVED] % self.size + 1
        self.counters[slot, _ARRIVED] += 1
        self.inputs[slot, node] = x
        self.high_water[0] = max(self.high_water[0], node)
        return node

    def drop_oldest(self, slot: int) -> int:
        """Return the node of the oldest example, for its owner to ``remove``."""
        self.counters[slot, _DROPPED] += 1
        return (self.counters[slot, _DROPPED] - 1) % self.size + 1

    def set_child(self, slot: int, node: int, parent: int, side: int) -> None:
        if parent:
            self.links[slot, parent, side] = node
        else:
            self.counters[slot, _ROOT] = node
        if node:
            self.links[slot, node, _PARENT] = parent

    def rotate_up(self, slot: int, node: int) -> None:
        """Rotate a node above its parent."""
        links = self.links[slot]
        parent = links[node, _PARENT]
        side, grandparent = int(links[parent, RIGHT] == node), links[parent, _PARENT]
        self.set_child(slot, links[node, 1 - side], parent, side)
        self.set_child(slot, node, grandparent, int(links[grandparent, RIGHT] == parent))
        self.set_child(slot, parent, node, 1 - side)

    def reset(self, slot: int) -> None:
        self.counters[slot, _ROOT] = self.counters[slot, _ARRIVED] = self.counters[slot, _DROPPED] = 0

    def labelled_examples(self, slot: int, limit: int, labels: Floats) -> StoredExamples:
        """Return the owner's ``stored_examples``, given the label of each node."""
        updates = thinned_range(self.counters[slot, _DROPPED], self.counters[slot, _ARRIVED], limit)
        nodes = updates % self.size + 1
        return StoredExamples.unweighted(self.inputs[slot, nodes, None], labels[nodes], updates, self.held(slot))

    def free_capacity(self) -> int:
        capacity = self.inputs.shape[1] - 1
        return UNLIMITED if capacity >= self.size else capacity - self.high_water[0]

    def extend(self, array: Any) -> Any:
        """Copy an array of [slot, node, ...], with room for more nodes."""
        return extend_axis(array, 1, min(4 * array.shape[1], self.size + 1))

    def resized(self) -> "Treap":
        return self._replace(links=self.extend(self.links), inputs=self.extend(self.inputs))

    def bytes_with(self, slot: int, arrays: tuple[Any, ...]) -> float:
        arrays += self.links, self.inputs
        return (int(self.held(slot)) + 1) * sum(array[0, 0].nbytes for array in arrays)


class Owner(Protocol):
    @property
    def tree(self) -> Treap: ...

    def summarise(self, slot: int, node: int) -> None: ...


@kernel.noinline
def insert(owner: Owner, slot: int, node: int) -> None:
    tree = owner.tree
    parent, side, below = 0, 0, tree.root(slot)
    while below:
        parent, side = below, int(tree.inputs[slot, node] > tree.inputs[slot, below])
        below = tree.links[slot, parent, side]
    tree.links[slot, node, LEFT] = tree.links[slot, node, RIGHT] = 0
    tree.set_child(slot, node, parent, side)
    while parent and _priority(node) > _priority(parent):
        tree.rotate_up(slot, node)
        owner.summarise(slot, parent)
        parent = tree.links[slot, node, _PARENT]
    summarise_upwards(owner, slot, node)


@kernel.noinline
def remove(owner: Owner, slot: int, node: int) -> None:
    links = owner.tree.links[slot]
    while links[node, LEFT] and links[node, RIGHT]:
        side = int(_priority(links[node, RIGHT]) > _priority(links[node, LEFT]))
        owner.tree.rotate_up(slot, links[node, side])
    parent = links[node, _PARENT]
    owner.tree.set_child(slot, links[node, LEFT] + links[node, RIGHT], parent, int(links[parent, RIGHT] == node))
    summarise_upwards(owner, slot, parent)


@kernel.inlined
def summarise_upwards(owner: Owner, slot: int, node: int) -> None:
    while node:
        owner.summarise(slot, node)
        node = owner.tree.links[slot, node, _PARENT]


@kernel.inlined
def midpoint(low: float, high: float) -> float:
    """Return the point halfway, but above ``low`` even where no float lies between the two."""
    middle = (low + high) / 2
    return middle if middle > low else high


@kernel.inlined
def _priority(node: int) -> float:
    return rng.uniform(_PRIORITY_KEY, node)
