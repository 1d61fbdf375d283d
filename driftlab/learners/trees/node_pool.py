"""The branching of trees that lose whole subtrees, each slot with a pool of nodes of its own."""

from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Integers
from driftlab.jit import kernel
from driftlab.learners.core.arrays import extend_axis, fill, zeros

ROOT = 0
# A node's links, after which its tree may keep more. The root is nobody's child, so 0 can stand for "none".
CHILD, SIBLING, FEATURE, OWN_LINKS = range(4)
# A slot's counters: the nodes beside the root that were ever handed out, that are in use, and the first returned.
_ISSUED, _IN_USE, _RETURNED = range(3)


@kernel.state
class NodePool(NamedTuple):
    links: Integers
    """[slot, node, link]"""
    stock: Integers
    most_in_use: Integers
    """The most nodes that any slot has had."""

    def reset(self, slot: int) -> None:
        fill(self.stock[slot], 0)
        fill(self.links[slot, ROOT], 0)

    def stored_count(self, slot: int) -> float:
        return float(self.stock[slot, _IN_USE] + 1)

    def with_capacity(self, capacity: int) -> "NodePool":
        return self._replace(links=extend_axis(self.links, 1, capacity))


def boughs(slots: int, capacity: int, links: int) -> NodePool:
    return NodePool(
        zeros(slots, capacity, links, dtype=np.int64), zeros(slots, 3, dtype=np.int64), np.ones(1, np.int64)
    )


@kernel.noinline
def allocate(boughs: NodePool, slot: int, parent: int, link: int) -> int:
    """Put a blank node at the head of the siblings that one of a parent's links leads to."""
    links, stock = boughs.links[slot], boughs.stock[slot]
    node = stock[_RETURNED]
    if node:
        stock[_RETURNED] = links[node, SIBLING]
    else:
        node = stock[_ISSUED] = stock[_ISSUED] + 1
    stock[_IN_USE] += 1
    boughs.most_in_use[0] = max(boughs.most_in_use[0], stock[_IN_USE] + 1)
    fill(links[node], 0)
    links[node, SIBLING], links[parent, link] = links[parent, link], node
    return node


@kernel.noinline
def free(boughs: NodePool, slot: int, parent: int, link: int) -> int:
    """Return to the pool one leaf from below one of a parent's links, and say which; 0 if there are no more.

    The leaf can be read until the next ``allocate``. The rest are left out of order, to be plucked as well.
    """
    links, stock = boughs.links[slot], boughs.stock[slot]
    node = links[parent, link]
    if node:
        # Lifting a child above its parent visits a whole subtree without a stack.
        while links[node, CHILD]:
            child = links[node, CHILD]
            links[node, CHILD], links[child, SIBLING] = links[child, SIBLING], node
            node = child
        links[parent, link], links[node, SIBLING], stock[_RETURNED] = links[node, SIBLING], stock[_RETURNED], node
        stock[_IN_USE] -= 1
    return node
