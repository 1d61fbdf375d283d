"""The branching of many decision trees, in one pool of nodes."""

import math
from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Floats, Integers
from driftlab.jit import kernel
from driftlab.jit.simd import where
from driftlab.learners.core.arrays import extend_rows, nonnegative, zeros

# A node's links. Node 0 is a root and so nobody's child: 0 can stand for "none".
FIRST_CHILD, _SIBLING, _IF_MISSING, _COLUMN = range(4)
# The pool's counters: nodes ever handed out, the head of the list of those returned, and its length.
_ISSUED, _RETURNED, _RETURNED_COUNT = range(3)


@kernel.state
class Nodes(NamedTuple):
    """The root of a slot's tree is the node with the slot's own number."""

    links: Integers
    thresholds: Floats
    """NaN at a nominal split, which has a child for each category."""
    sizes: Integers
    pool: Integers

    def descend(self, slot: int, x: Floats) -> int:
        """The leaf that ``x`` falls in, starting from a root or from any other node."""
        node = nonnegative(slot)
        while self.links[node, FIRST_CHILD]:
            node = self.child_for(node, x)
        return node

    def child_for(self, node: int, x: Floats) -> int:
        child = nonnegative(self.links[node, FIRST_CHILD])
        value, threshold = x[nonnegative(self.links[node, _COLUMN])], self.thresholds[node]
        if value != value:
            child = self.links[node, _IF_MISSING]
        elif threshold == threshold:
            child = where(value > threshold, self.links[child, _SIBLING], child)
        else:
            for _ in range(int(value)):
                child = self.links[child, _SIBLING]
        return nonnegative(child)

    def leaf_above(self, slot: int, low: float) -> tuple[int, float]:
        """With one numeric feature: the leaf that holds the inputs just above ``low``, and where it ends."""
        node, high = slot, math.inf
        while self.links[node, FIRST_CHILD]:
            child = self.links[node, FIRST_CHILD]
            if self.thresholds[node] <= low:
                child = self.links[child, _SIBLING]
            else:
                high = min(high, self.thresholds[node])
            node = child
        return node, high

    def split(self, slot: int, leaf: int, column: int, threshold: float, children: int) -> None:
        for _ in range(children):
            child = self.issue_node(slot)
            self.links[child, _SIBLING] = self.links[leaf, FIRST_CHILD]
            self.links[leaf, FIRST_CHILD] = child
        self.links[leaf, _COLUMN] = column
        self.thresholds[leaf] = threshold

    def issue_node(self, slot: int) -> int:
        """A new leaf, as yet nobody's child."""
        node = self.pool[_RETURNED]
        if node:
            self.pool[_RETURNED] = self.links[node, _SIBLING]
            self.pool[_RETURNED_COUNT] -= 1
        else:
            node = self.pool[_ISSUED]
            self.pool[_ISSUED] += 1
        self.links[node, FIRST_CHILD] = self.links[node, _SIBLING] = 0
        self.sizes[slot] += 1
        return node

    def relink(self, parent: int, old: int, new: int) -> None:
        """Put ``new`` in the place of a child. 0 for ``old`` adds a last child, and 0 for ``new`` removes that one."""
        holder, link = parent, FIRST_CHILD
        while self.links[holder, link] != old:
            holder, link = self.links[holder, link], _SIBLING
        self.links[holder, link] = new
        if new:
            self.links[new, _SIBLING] = self.links[old, _SIBLING] if old else 0
        if old and self.links[parent, _IF_MISSING] == old:
            self.links[parent, _IF_MISSING] = new

    def send_missing(self, node: int, child: int) -> None:
        self.links[node, _IF_MISSING] = child

    def after(self, child: int) -> int:
        return self.links[child, _SIBLING]

    def fell(self, slot: int) -> None:
        """Return all of a tree but its root to the pool."""
        self.cut_back(slot, slot)

    def cut_back(self, slot: int, top: int) -> None:
        """Return all that is below a node to the pool."""
        while self.links[top, FIRST_CHILD]:
            node = self.links[top, FIRST_CHILD]
            child = self.links[node, FIRST_CHILD]
            # Lifting each grandchild to the top visits the whole tree without a stack.
            if child:
                self.links[node, FIRST_CHILD] = self.links[child, _SIBLING]
                self.links[child, _SIBLING] = node
                self.links[top, FIRST_CHILD] = child
            else:
                self.links[top, FIRST_CHILD] = self.links[node, _SIBLING]
                self.return_node(slot, node)

    def return_node(self, slot: int, leaf: int) -> None:
        self.links[leaf, _SIBLING] = self.pool[_RETURNED]
        self.pool[_RETURNED] = leaf
        self.pool[_RETURNED_COUNT] += 1
        self.sizes[slot] -= 1

    def ever_issued(self) -> int:
        return int(self.pool[_ISSUED])

    def spare(self) -> int:
        return len(self.links) - self.pool[_ISSUED] + self.pool[_RETURNED_COUNT]

    def with_capacity(self, capacity: int) -> "Nodes":
        return self._replace(links=extend_rows(self.links, capacity), thresholds=extend_rows(self.thresholds, capacity))


def nodes(slots: int, capacity: int) -> Nodes:
    return Nodes(
        links=zeros(capacity, 4, dtype=np.int64),
        thresholds=zeros(capacity),
        sizes=np.ones(slots, np.int64),
        pool=np.array([slots, 0, 0], np.int64),
    )
