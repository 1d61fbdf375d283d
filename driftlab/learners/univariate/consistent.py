import math
from typing import NamedTuple

from driftlab.core.component import parameter
from driftlab.core.schema import Floats
from driftlab.jit import kernel
from driftlab.learners.core.arrays import append, zeros
from driftlab.learners.core.base import LearnerFacts
from driftlab.learners.core.protocol import BuildContext, StoredExamples
from driftlab.learners.univariate.base import MAX_WINDOW, UnivariateLearner
from driftlab.learners.univariate.treap import LEFT, RIGHT, Treap, between, insert, remove, treaps


class Consistent(UnivariateLearner):
    """Predicts with a function of its class that fits every stored example, changing halfway between neighbours.

    Beyond the paper: when noise or a moving target leaves no such function, it forgets its oldest examples until
    there is one.
    """

    title = "Consistent hypothesis"
    formula = (r"h(x_i) = y_i \text{ for all } i",)
    citation = "Bartlett (1992), Learning with a slowly changing distribution, COLT, Theorem 17."

    kind: str = "consistent"
    size: int = parameter(10**6, "The most that it keeps.", unit="examples", ge=1, le=MAX_WINDOW)

    def facts(self) -> LearnerFacts:
        return LearnerFacts(stores="examples", window=self.size, dimension=self.d, consistent=True, in_class=True)

    def build(self, context: BuildContext) -> "NeighbourLabelState":
        return neighbours(context, self.size, nearest=True, most_changes=self.dimension(context))


# MERGED: Predicting the label of a stored neighbour, with the exact risk in logarithmic time.

# A node's own label, then its subtree's end inputs, their labels, the length predicted 1 between them, and how
# often the label changes there.
_LABEL, _LOW, _HIGH, _FIRST, _LAST, _ONES, _CHANGES = range(7)


@kernel.state
class NeighbourLabelState(NamedTuple):
    tree: Treap
    cells: Floats
    """[slot, node, summary]"""
    nearest: bool
    """Whether a label reaches halfway to its neighbours, or only rightwards and all the way."""
    most_changes: float
    """The oldest examples are forgotten until the labels, read from a 0 at the far left, change no more often."""

    def predict(self, slot: int, x: Floats) -> int:
        below = above = 0
        node, inputs = self.tree.root(slot), self.tree.inputs[slot]
        while node:
            if inputs[node] <= x[0]:
                below, node = node, self.tree.links[slot, node, RIGHT]
            else:
                above, node = node, self.tree.links[slot, node, LEFT]
        if self.nearest and above and (not below or x[0] >= between(inputs[below], inputs[above])):
            below = above
        return int(self.cells[slot, below, _LABEL])

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        if x[0] != x[0]:
            return
        if self.tree.held(slot) == self.tree.size:
            _forget_oldest(self, slot)
        twin = self.tree.find(slot, x[0])
        if twin:
            remove(self, slot, twin)
        node = self.tree.enlist(slot, x[0])
        self.cells[slot, node, _LABEL] = y
        insert(self, slot, node)
        while self.changes(slot) > self.most_changes:
            _forget_oldest(self, slot)

    def reset(self, slot: int) -> None:
        self.tree.reset(slot)

    def changes(self, slot: int) -> float:
        whole = self.cells[slot, self.tree.root(slot)]
        return whole[_FIRST] + whole[_CHANGES]

    def cut(self, low: float, high: float) -> float:
        """Where the prediction passes from one stored input's label to the next one's."""
        return between(low, high) if self.nearest else high

    def ones_in_gap(self, low: float, low_label: float, high: float, high_label: float) -> float:
        cut = self.cut(low, high)
        return low_label * (cut - low) + high_label * (high - cut)

    def summarise(self, slot: int, node: int) -> None:
        cells, x = self.cells[slot], self.tree.inputs[slot, node]
        left, right = self.tree.links[slot, node, LEFT], self.tree.links[slot, node, RIGHT]
        label = first = last = cells[node, _LABEL]
        low, high, ones, changes = x, x, 0.0, 0.0
        if left:
            low, first = cells[left, _LOW], cells[left, _FIRST]
            ones += cells[left, _ONES] + self.ones_in_gap(cells[left, _HIGH], cells[left, _LAST], x, label)
            changes += cells[left, _CHANGES] + (cells[left, _LAST] != label)
        if right:
            high, last = cells[right, _HIGH], cells[right, _LAST]
            ones += cells[right, _ONES] + self.ones_in_gap(x, label, cells[right, _LOW], cells[right, _FIRST])
            changes += cells[right, _CHANGES] + (cells[right, _FIRST] != label)
        cells[node, _LOW], cells[node, _HIGH], cells[node, _FIRST], cells[node, _LAST] = low, high, first, last
        cells[node, _ONES], cells[node, _CHANGES] = ones, changes

    def list_breakpoints(self, slot: int, found: Floats, count: int) -> int:
        whole = self.cells[slot, self.tree.root(slot)]
        for rank in range(int(whole[_CHANGES])):
            count = append(found, count, _change(self, slot, rank))
        return append(found, count, whole[_LOW]) if whole[_FIRST] else count

    def measure_positive(self, slot: int, edges: Floats, lengths: Floats) -> bool:
        if self.changes(slot) <= len(edges):
            return False
        for index in range(len(edges)):
            lengths[index] = _ones_up_to(self, slot, edges[index])
        return True

    def stored_count(self, slot: int) -> float:
        return float(self.tree.held(slot))

    def free_capacity(self) -> int:
        return self.tree.free_capacity()

    def resized(self) -> "NeighbourLabelState":
        return self._replace(tree=self.tree.resized(), cells=self.tree.widen(self.cells))

    def stored_examples(self, slot: int, limit: int) -> StoredExamples:
        return self.tree.labelled_examples(slot, limit, self.cells[slot, :, _LABEL])

    def memory_bytes(self, slot: int) -> float:
        return self.tree.bytes_with(slot, (self.cells,))


def neighbours(context: BuildContext, size: int, nearest: bool, most_changes: float = math.inf) -> "NeighbourLabelState":
    tree = treaps(context, size)
    return NeighbourLabelState(tree, zeros(*tree.inputs.shape, 7), nearest, float(most_changes))


@kernel.inlined
def _forget_oldest(state: NeighbourLabelState, slot: int) -> None:
    node = state.tree.retire(slot)
    if state.tree.find(slot, state.tree.inputs[slot, node]) == node:
        remove(state, slot, node)


@kernel.inlined
def _change(state: NeighbourLabelState, slot: int, rank: float) -> float:
    """Where the label changes, after as many earlier changes as ``rank``."""
    cells, node = state.cells[slot], state.tree.root(slot)
    while True:
        x, label = state.tree.inputs[slot, node], cells[node, _LABEL]
        left, right = state.tree.links[slot, node, LEFT], state.tree.links[slot, node, RIGHT]
        if rank < cells[left, _CHANGES]:
            node = left
            continue
        rank -= cells[left, _CHANGES] + (left != 0 and cells[left, _LAST] != label)
        if rank < 0:
            return state.cut(cells[left, _HIGH], x)
        rank -= cells[right, _FIRST] != label
        if rank < 0:
            return state.cut(x, cells[right, _LOW])
        node = right


@kernel.inlined
def _ones_up_to(state: NeighbourLabelState, slot: int, edge: float) -> float:
    """The length predicted 1 from the lowest stored input to an edge; negative if the edge comes first."""
    cells, inputs, node = state.cells[slot], state.tree.inputs[slot], state.tree.root(slot)
    ones, below, above = 0.0, 0, 0
    while node:
        left = state.tree.links[slot, node, LEFT]
        if inputs[node] > edge:
            above, node = node, left
            continue
        x, label = inputs[node], cells[node, _LABEL]
        if left:
            ones += cells[left, _ONES] + state.ones_in_gap(cells[left, _HIGH], cells[left, _LAST], x, label)
            x, label = cells[left, _LOW], cells[left, _FIRST]
        if below:
            ones += state.ones_in_gap(inputs[below], cells[below, _LABEL], x, label)
        below, node = node, state.tree.links[slot, node, RIGHT]
    if not below:
        return (edge - inputs[above]) * cells[above, _LABEL] * state.nearest
    cut = min(state.cut(inputs[below], inputs[above]), edge) if above else edge
    return ones + cells[below, _LABEL] * (cut - inputs[below]) + cells[above, _LABEL] * (edge - cut)
