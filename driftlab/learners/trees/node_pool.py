"""Allocating and freeing tree nodes, which are rows of an array of links.

A node links to its first child and to its next sibling. Node 0 is a root and so never a child: 0 stands for "none".
Freed nodes form a list through their sibling links.
"""

from typing import NamedTuple, Self

import numpy as np

from driftlab.core.schema import Integers
from driftlab.jit import kernel
from driftlab.learners.core.arrays import extend_axis, fill, zeros

ROOT = 0
# A node's links. A tree may add its own, from ``EXTRA_LINKS`` on.
FIRST_CHILD, SIBLING, FEATURE, EXTRA_LINKS = range(4)
# A pool's counters: the highest node ever allocated, the nodes in use (not counting roots), and the first free one.
LAST_ALLOCATED, IN_USE, _FREE_LIST = range(3)


@kernel.noinline
def allocate(links: Integers, counters: Integers, parent: int, link: int) -> int:
    """Insert a blank node at the head of the siblings that one of a node's links leads to, and return it."""
    node = counters[_FREE_LIST]
    if node:
        counters[_FREE_LIST] = links[node, SIBLING]
    else:
        node = counters[LAST_ALLOCATED] = counters[LAST_ALLOCATED] + 1
    counters[IN_USE] += 1
    fill(links[node], 0)
    links[node, SIBLING], links[parent, link] = links[parent, link], node
    return node


@kernel.noinline
def free(links: Integers, counters: Integers, parent: int, link: int) -> int:
    """Free one leaf of the subtrees that one of a node's links leads to, and return it; 0 if there are no more.

    The leaf can be read until the next ``allocate``. The other nodes are left out of order, and must be freed too.
    """
    node = links[parent, link]
    if node:
        # Rotating a child above its parent visits a whole subtree without a stack.
        while links[node, FIRST_CHILD]:
            child = links[node, FIRST_CHILD]
            links[node, FIRST_CHILD], links[child, SIBLING] = links[child, SIBLING], node
            node = child
        links[parent, link] = links[node, SIBLING]
        links[node, SIBLING], counters[_FREE_LIST] = counters[_FREE_LIST], node
        counters[IN_USE] -= 1
    return node


@kernel.state
class NodePool(NamedTuple):
    """A separate pool of nodes for each slot."""

    links: Integers
    """[slot, node, link]"""
    counters: Integers
    high_water: Integers
    """The most nodes that any slot has had."""

    @classmethod
    def empty(cls, slots: int, links: int) -> Self:
        return cls(zeros(slots, 1, links, dtype=np.int64), zeros(slots, 3, dtype=np.int64), np.ones(1, np.int64))

    def allocate(self, slot: int, parent: int, link: int) -> int:
        node = allocate(self.links[slot], self.counters[slot], parent, link)
        self.high_water[0] = max(self.high_water[0], self.size(slot))
        return node

    def free(self, slot: int, parent: int, link: int) -> int:
        return free(self.links[slot], self.counters[slot], parent, link)

    def size(self, slot: int) -> int:
        return self.counters[slot, IN_USE] + 1

    def reset(self, slot: int) -> None:
        fill(self.counters[slot], 0)
        fill(self.links[slot, ROOT], 0)

    def with_capacity(self, capacity: int) -> "NodePool":
        return self._replace(links=extend_axis(self.links, 1, capacity))
