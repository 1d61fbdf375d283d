"""Empirical risk minimisation over unions of intervals, on a sliding window or with fading weights."""

import math
from typing import NamedTuple, Self

from driftlab.core.component import parameter
from driftlab.core.schema import Floats
from driftlab.jit import kernel
from driftlab.learners.core.arrays import append, fill, zeros
from driftlab.learners.core.base import Hint, HintContext, LearnerFacts, MemoryNeed
from driftlab.learners.core.protocol import BuildContext, StoredExamples
from driftlab.learners.univariate.base import MAX_WINDOW, UnivariateLearner
from driftlab.learners.univariate.treap import LABEL, LEFT, RIGHT, Treap, TreapStorage, midpoint
from driftlab.theory.drift import window_drift_best_k

_HALF_LIVES_KEPT = 40
# After a node's label come its example's weight, the weights of label 0 and label 1 at its input, and the costs.
_WEIGHT, _LABEL_WEIGHTS, _COSTS = 1, 2, 4
# A slot's sums: the weight stored, and the factor on the next example's weight.
_STORED, _SCALE = range(2)
_MAX_SCALE = 1e100


class WindowErm(UnivariateLearner):
    """Predicts with a hypothesis of its class that makes the fewest errors on a sliding window of examples.

    The minimum is exact, with noise or without. A long window averages noise away, and a short one follows drift.
    """

    title = "Window ERM"
    formula = (r"h_t = \operatorname{argmin}_h \sum_{i = t - k}^{t - 1} [h(x_i) \neq y_i]",)
    citation = "Helmbold and Long (1994), Machine Learning 14; Bartlett (1992), COLT, Theorem 20."

    kind: str = "window-erm"
    size: int = parameter(100, "k: the length of the window.", unit="examples", ge=1, le=MAX_WINDOW)

    def facts(self) -> LearnerFacts:
        return LearnerFacts(
            stores="examples", window=self.size, dimension=self.d, consistent=True, in_class=True, minimises_error=True
        )

    def hints(self, stream: HintContext) -> dict[str, Hint]:
        d, longest = self.d or stream.dimension, min((stream.length or 0) - 1, MAX_WINDOW)
        if stream.gamma is None or d is None or longest < d:
            return {}
        best = int(window_drift_best_k(d, stream.gamma, stream.delta, longest))
        text = f"The bound is least at {best:,}" + (", the whole run" if best == longest else "")
        help = (
            f"The window that minimises the window-drift bound at d = {d}, γ = {stream.gamma:.3g} and "
            f"δ = {stream.delta:g}. It is no recommendation: the window that does best is often far shorter."
        )
        return {"size": Hint(best, text, help)}

    def memory_need(self, length: int, batch: int, features: int) -> MemoryNeed:
        return MemoryNeed(examples=self.size)

    def build(self, context: BuildContext) -> "ErmState":
        return ErmState.empty(context, self.dimension(context), self.size)


class WeightedErm(UnivariateLearner):
    """Predicts with a hypothesis of its class that has the lowest weighted error, where older examples count less.

    The minimum is exact. An example is dropped after 40 half-lives, when its weight is below 10⁻¹² of a new one's.
    """

    title = "Weighted ERM"
    formula = (r"h_t = \operatorname{argmin}_h \sum_{i < t} 2^{(i - t) / \tau} \, [h(x_i) \neq y_i]",)

    kind: str = "weighted-erm"
    half_life: float = parameter(
        30.0, "τ: the age at which an example counts half.", unit="examples", ge=0.1, le=MAX_WINDOW // _HALF_LIVES_KEPT
    )

    @property
    def _size(self) -> int:
        return math.ceil(_HALF_LIVES_KEPT * self.half_life)

    def facts(self) -> LearnerFacts:
        return LearnerFacts(stores="examples", window=self._size, dimension=self.d, consistent=True, in_class=True)

    def build(self, context: BuildContext) -> "ErmState":
        return ErmState.empty(context, self.dimension(context), self._size, 2 ** (1 / self.half_life))


class _ErmFields(NamedTuple):
    tree: Treap
    cuts: Floats
    """[slot, change]: the current hypothesis."""
    sums: Floats
    growth: float
    """Each example's weight over that of the one before. This avoids fading all the older ones."""


@kernel.state
class ErmState(_ErmFields, TreapStorage):
    """Keeps an exact minimiser up to date in O(d² log n) per example, by dynamic programming over a treap.

    A hypothesis is a count of its changes so far, which rises from 0 to d along the line, and whose parity is the
    label. Each subtree stores its least cost for each label on entering it, and each number of changes within it.
    """

    @classmethod
    def empty(cls, context: BuildContext, d: int, size: int, growth: float = 1.0) -> Self:
        cuts, sums = zeros(context.slots, d), zeros(context.slots, 2)
        cuts[:], sums[:, _SCALE] = math.inf, 1
        return cls(Treap.empty(context, size, _cost_column(0, d + 1)), cuts, sums, growth)

    def predict(self, slot: int, x: Floats) -> int:
        passed = 0
        for change in range(self.cuts.shape[1]):
            passed += self.cuts[slot, change] <= x[0]
        return int(passed & 1)

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        if x[0] == x[0]:
            self._store(slot, x[0], y, weight)
            for change in range(self.cuts.shape[1]):
                self.cuts[slot, change] = self._find_cut(slot, change)

    def reset(self, slot: int) -> None:
        fill(self.tree.counters[slot], 0)
        fill(self.cuts[slot], math.inf)
        self.sums[slot, _STORED], self.sums[slot, _SCALE] = 0.0, 1.0

    def split_cost(self, slot: int, node: int, label: int, before: int, after: int) -> float:
        """Return a subtree's least cost, given the numbers of changes before and after its root."""
        stats, own = self.tree.stats[slot], (label + before) & 1
        left_cost = stats[self.tree.links[slot, node, LEFT], _cost_column(label, before)]
        right_cost = stats[self.tree.links[slot, node, RIGHT], _cost_column(own, after)]
        return left_cost + stats[node, _LABEL_WEIGHTS + 1 - own] + right_cost

    def summarise(self, slot: int, node: int) -> None:
        for label in range(2):
            for changes in range(self.cuts.shape[1] + 1):
                least = math.inf
                for before in range(changes + 1):
                    least = min(least, self.split_cost(slot, node, label, before, changes - before))
                self.tree.stats[slot, node, _cost_column(label, changes)] = least

    def list_breakpoints(self, slot: int, out: Floats, count: int) -> int:
        for change in range(self.cuts.shape[1]):
            count = append(out, count, self.cuts[slot, change])
        return count

    def training_error(self, slot: int) -> float:
        root, stored = self.tree.stats[slot, self.tree.root(slot)], self.sums[slot, _STORED]
        return root[_cost_column(0, self.cuts.shape[1])] / stored if stored > 0 else math.nan

    def stored_examples(self, slot: int, limit: int) -> StoredExamples:
        stored = super().stored_examples(slot, limit)
        return stored._replace(weights=self.growth ** (stored.updates - stored.updates.max(initial=0.0)))

    @kernel.noinline
    def _store(self, slot: int, x: float, y: int, weight: float) -> None:
        tree, stats, sums = self.tree, self.tree.stats[slot], self.sums[slot]
        if tree.held(slot) == tree.size:
            oldest = tree.drop_oldest(slot)
            sums[_STORED] -= stats[oldest, _WEIGHT]
            node, column = tree.find(slot, tree.inputs[slot, oldest]), _LABEL_WEIGHTS + int(stats[oldest, LABEL])
            if node == oldest:
                self.remove(slot, node)
            else:
                stats[node, column] = max(stats[node, column] - stats[oldest, _WEIGHT], 0.0)
                self.summarise_upwards(slot, node)

        # No boundary can separate equal inputs, so the newest takes over the weights of the others.
        duplicate = tree.find(slot, x)
        if duplicate:
            self.remove(slot, duplicate)
        node = tree.add_newest(slot, x)
        for column in range(_LABEL_WEIGHTS, _COSTS):
            stats[node, column] = stats[duplicate, column]
        stats[node, LABEL], stats[node, _WEIGHT] = y, weight * sums[_SCALE]
        stats[node, _LABEL_WEIGHTS + y] += stats[node, _WEIGHT]
        sums[_STORED] += stats[node, _WEIGHT]
        self.insert(slot, node)

        sums[_SCALE] *= self.growth
        if sums[_SCALE] > _MAX_SCALE:
            sums[_STORED], sums[_SCALE] = sums[_STORED] / _MAX_SCALE, sums[_SCALE] / _MAX_SCALE
            for node in range(1, tree.used(slot) + 1):
                for column in range(_WEIGHT, stats.shape[1]):
                    stats[node, column] /= _MAX_SCALE

    @kernel.noinline
    def _find_cut(self, slot: int, change: int) -> float:
        """Return where the best hypothesis makes one of its changes. Ties go to the hypothesis that changes latest."""
        entering, leaving, low, high = 0, self.cuts.shape[1], -math.inf, math.inf
        node = self.tree.root(slot)
        while node:
            own, least = entering, math.inf
            for count in range(entering, leaving + 1):
                cost = self.split_cost(slot, node, entering & 1, count - entering, leaving - count)
                if cost < least:
                    own, least = count, cost
            if change < own:
                leaving, high, node = own, self.tree.inputs[slot, node], self.tree.links[slot, node, LEFT]
            else:
                entering, low, node = own, self.tree.inputs[slot, node], self.tree.links[slot, node, RIGHT]
        return low if low == -math.inf else midpoint(low, high)


@kernel.inlined
def _cost_column(label: int, changes: int) -> int:
    """Return where a node keeps its subtree's least cost, given the label on entering it and the changes within it."""
    return _COSTS + 2 * changes + label
