import math
from typing import NamedTuple, Self

from driftlab.core.component import parameter
from driftlab.core.schema import Floats
from driftlab.jit import kernel
from driftlab.learners.core.arrays import append
from driftlab.learners.core.base import LearnerFacts
from driftlab.learners.core.protocol import BuildContext
from driftlab.learners.univariate.base import MAX_WINDOW, UnivariateLearner
from driftlab.learners.univariate.treap import LABEL, LEFT, RIGHT, Treap, TreapStorage, midpoint

# After a node's label comes its subtree's summary: the lowest and highest input, their labels, the length between
# them that is predicted 1, and the number of label changes.
_LOW, _HIGH, _FIRST, _LAST, _ONES, _CHANGES, _STATS = range(1, 8)


class Consistent(UnivariateLearner):
    """Predicts with a hypothesis of its class that fits every stored example, changing halfway between neighbours.

    Beyond the paper: when noise or a moving target leaves no such hypothesis, it forgets its oldest examples until
    there is one.
    """

    title = "Consistent hypothesis"
    formula = (r"h(x_i) = y_i \text{ for all } i",)
    citation = "Bartlett (1992), Learning with a slowly changing distribution, COLT, Theorem 17."

    kind: str = "consistent"
    size: int = parameter(10**6, "The most examples that it keeps.", unit="examples", ge=1, le=MAX_WINDOW)

    def facts(self) -> LearnerFacts:
        return LearnerFacts(stores="examples", window=self.size, dimension=self.d, consistent=True, in_class=True)

    def build(self, context: BuildContext) -> "NeighbourLabelState":
        return NeighbourLabelState.empty(context, self.size, nearest=True, max_changes=self.dimension(context))


class _NeighbourLabelFields(NamedTuple):
    tree: Treap
    nearest: bool
    """Whether it predicts the nearest example's label, or else that of the nearest at or left of the query."""
    max_changes: float
    """The oldest examples are forgotten until the labels, read from a 0 at the far left, change no more often."""


@kernel.state
class NeighbourLabelState(_NeighbourLabelFields, TreapStorage):
    """Predicts the label of an adjacent stored example. Subtree summaries give the exact risk in logarithmic time."""

    @classmethod
    def empty(cls, context: BuildContext, size: int, nearest: bool, max_changes: float = math.inf) -> Self:
        return cls(Treap.empty(context, size, _STATS), nearest, float(max_changes))

    def predict(self, slot: int, x: Floats) -> int:
        below = above = 0
        node, inputs = self.tree.root(slot), self.tree.inputs[slot]
        while node:
            if inputs[node] <= x[0]:
                below, node = node, self.tree.links[slot, node, RIGHT]
            else:
                above, node = node, self.tree.links[slot, node, LEFT]
        if self.nearest and above and (not below or x[0] >= midpoint(inputs[below], inputs[above])):
            below = above
        return int(self.tree.stats[slot, below, LABEL])

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        if x[0] != x[0]:
            return
        if self.tree.held(slot) == self.tree.size:
            self._forget_oldest(slot)
        duplicate = self.tree.find(slot, x[0])
        if duplicate:
            self.remove(slot, duplicate)
        node = self.tree.add_newest(slot, x[0])
        self.tree.stats[slot, node, LABEL] = y
        self.insert(slot, node)
        while self.changes(slot) > self.max_changes:
            self._forget_oldest(slot)

    def changes(self, slot: int) -> float:
        root = self.tree.stats[slot, self.tree.root(slot)]
        return root[_FIRST] + root[_CHANGES]

    def cut(self, low: float, high: float) -> float:
        """Return where the prediction changes from one stored input's label to the next one's."""
        return midpoint(low, high) if self.nearest else high

    def ones_in_gap(self, low: float, low_label: float, high: float, high_label: float) -> float:
        cut = self.cut(low, high)
        return low_label * (cut - low) + high_label * (high - cut)

    def _forget_oldest(self, slot: int) -> None:
        node = self.tree.drop_oldest(slot)
        if self.tree.find(slot, self.tree.inputs[slot, node]) == node:
            self.remove(slot, node)

    def summarise(self, slot: int, node: int) -> None:
        stats, x = self.tree.stats[slot], self.tree.inputs[slot, node]
        left, right = self.tree.links[slot, node, LEFT], self.tree.links[slot, node, RIGHT]
        label = first = last = stats[node, LABEL]
        low, high, ones, changes = x, x, 0.0, 0.0
        if left:
            low, first = stats[left, _LOW], stats[left, _FIRST]
            ones += stats[left, _ONES] + self.ones_in_gap(stats[left, _HIGH], stats[left, _LAST], x, label)
            changes += stats[left, _CHANGES] + (stats[left, _LAST] != label)
        if right:
            high, last = stats[right, _HIGH], stats[right, _LAST]
            ones += stats[right, _ONES] + self.ones_in_gap(x, label, stats[right, _LOW], stats[right, _FIRST])
            changes += stats[right, _CHANGES] + (stats[right, _FIRST] != label)
        stats[node, _LOW], stats[node, _HIGH], stats[node, _FIRST], stats[node, _LAST] = low, high, first, last
        stats[node, _ONES], stats[node, _CHANGES] = ones, changes

    def list_breakpoints(self, slot: int, out: Floats, count: int) -> int:
        root = self.tree.stats[slot, self.tree.root(slot)]
        for rank in range(int(root[_CHANGES])):
            count = append(out, count, self._find_change(slot, rank))
        return append(out, count, root[_LOW]) if root[_FIRST] else count

    def measure_positive(self, slot: int, edges: Floats, lengths: Floats) -> bool:
        if self.changes(slot) <= len(edges):
            return False
        for index in range(len(edges)):
            lengths[index] = self._ones_up_to(slot, edges[index])
        return True

    def _find_change(self, slot: int, rank: float) -> float:
        """Return the position of label change number ``rank``, counted from 0."""
        stats, node = self.tree.stats[slot], self.tree.root(slot)
        while True:
            x, label = self.tree.inputs[slot, node], stats[node, LABEL]
            left, right = self.tree.links[slot, node, LEFT], self.tree.links[slot, node, RIGHT]
            if rank < stats[left, _CHANGES]:
                node = left
                continue
            rank -= stats[left, _CHANGES] + (left != 0 and stats[left, _LAST] != label)
            if rank < 0:
                return self.cut(stats[left, _HIGH], x)
            rank -= stats[right, _FIRST] != label
            if rank < 0:
                return self.cut(x, stats[right, _LOW])
            node = right

    def _ones_up_to(self, slot: int, edge: float) -> float:
        """Return the length predicted 1 from the lowest stored input to an edge; negative if the edge comes first."""
        stats, inputs, node = self.tree.stats[slot], self.tree.inputs[slot], self.tree.root(slot)
        ones, below, above = 0.0, 0, 0
        while node:
            left = self.tree.links[slot, node, LEFT]
            if inputs[node] > edge:
                above, node = node, left
                continue
            x, label = inputs[node], stats[node, LABEL]
            if left:
                ones += stats[left, _ONES] + self.ones_in_gap(stats[left, _HIGH], stats[left, _LAST], x, label)
                x, label = stats[left, _LOW], stats[left, _FIRST]
            if below:
                ones += self.ones_in_gap(inputs[below], stats[below, LABEL], x, label)
            below, node = node, self.tree.links[slot, node, RIGHT]
        if not below:
            return (edge - inputs[above]) * stats[above, LABEL] * self.nearest
        cut = min(self.cut(inputs[below], inputs[above]), edge) if above else edge
        return ones + stats[below, LABEL] * (cut - inputs[below]) + stats[above, LABEL] * (edge - cut)
