import math
from typing import ClassVar, NamedTuple

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers, Keys
from driftlab.jit import kernel
from driftlab.jit.simd import LANES, gather, load, store, where
from driftlab.learners.basic.naive_bayes import NaiveBayesState
from driftlab.learners.core.arrays import append, argmax, extend_rows, fill, normalise, total, zeros
from driftlab.learners.core.base import Learner, LearnerFacts
from driftlab.learners.core.columns import COUNT
from driftlab.learners.core.known_classes import KnownClasses, known_classes
from driftlab.learners.core.protocol import BuildContext, LearnerState
from driftlab.learners.core.sampling import apply_mask, draw_feature_mask
from driftlab.learners.trees.gain_bounds import HIGHEST, LOWEST, PLANES, THRESHOLDS, bound_gains
from driftlab.learners.trees.nodes import FIRST_CHILD, Nodes, nodes
from driftlab.learners.trees.splits import best_splits, divide

# What a leaf counts: the weight seen since its last try at a split, and naive Bayes's lead over the majority.
_UNTRIED, _BAYES_LEAD = range(2)

GRACE_PERIOD_HELP = "How long a leaf waits between tries at a split."
DELTA_HELP = "δ: the chance allowed of splitting on the wrong feature."
TIE_HELP = "τ: gains closer than this count as a tie."
MEMORY_HELP = "The size at which a tree stops growing."


class Vfdt(Learner):
    """A decision tree that splits a leaf once the Hoeffding bound says that its best feature really is the best.

    It never revises a split, so it follows drift only by growing. A leaf predicts with naive Bayes or with its
    majority class, whichever has been right more often there (Holmes, Kirkby and Pfahringer 2005).

    Beyond the paper: a numeric feature is tried at 10 thresholds, with a Gaussian for each class. A missing
    value follows the heaviest branch. A feature of over 100 categories is tried only once there are 5 examples for
    each class in each category seen, and its gain is lowered by what chance alone could give. Categories that are not
    declared count as a leaf sees them, and it waits for 10 examples a category. At its memory cap the tree stops
    splitting and its leaves go on learning.
    """

    title = "Hoeffding tree (VFDT)"
    group = "Trees"
    formula: ClassVar[tuple[str, ...]] = (
        r"\epsilon = R \sqrt{\frac{\ln(1/\delta)}{2n}}, \quad R = \log_2 \text{classes}",
        r"\text{split if } G_1 - G_2 > \epsilon \text{ or } \epsilon < \tau",
    )
    citation = "Domingos and Hulten (2000), Mining high-speed data streams, KDD."

    kind: str = "vfdt"
    grace_period: int = parameter(200, GRACE_PERIOD_HELP, unit="examples", ge=1, le=10**9)
    delta: float = parameter(1e-7, DELTA_HELP, gt=0, lt=1)
    tie_threshold: float = parameter(0.05, TIE_HELP, unit="bits", ge=0)
    max_memory: float = parameter(32.0, MEMORY_HELP, unit="MiB", gt=0, le=4096)

    def facts(self) -> LearnerFacts:
        return LearnerFacts(stores="nodes")

    def build(self, context: BuildContext) -> LearnerState:
        return self.trees(context)

    def trees(self, context: BuildContext, subspace: int = 0) -> "VfdtState":
        """Unless ``subspace`` is 0, each leaf sees only that many features, drawn at random."""
        features = len(context.schema.features) if subspace else 0
        widest = max(2, *(len(feature.categories) for feature in context.schema.features))
        capacity = context.slots + widest + 62
        leaves = NaiveBayesState.empty(context.schema, capacity)
        return VfdtState(
            nodes(context.slots, capacity),
            leaves,
            known_classes(context),
            ranges=zeros(capacity, context.classes, 2, leaves.moments_by_class.shape[3]),
            counters=zeros(capacity, 2),
            branches=zeros(widest, context.classes),
            sieve=zeros(PLANES, THRESHOLDS, leaves.moments_by_class.shape[3]),
            veils=zeros(capacity, features),
            glimpse=zeros(features),
            seeds=context.keys.copy(),
            veils_drawn=zeros(context.slots, dtype=np.int64),
            subspace=subspace,
            grace_period=self.grace_period,
            bound_scale=math.sqrt(-math.log(self.delta) / 2),
            tie_threshold=self.tie_threshold,
            max_nodes=0,
        ).limited_to(self.max_memory * 2**20)


@kernel.state
class VfdtState(NamedTuple):
    nodes: Nodes
    leaves: NaiveBayesState
    """A slot for every node."""
    known: KnownClasses
    ranges: Floats
    """[node, class, lowest or highest, numeric feature]"""
    counters: Floats
    branches: Floats
    sieve: Floats
    veils: Floats
    """[node, feature]. A root has its own only once it is reseeded."""
    glimpse: Floats
    seeds: Keys
    veils_drawn: Integers
    subspace: int
    grace_period: int
    bound_scale: float
    tie_threshold: float
    max_nodes: int

    def predict(self, slot: int, x: Floats) -> int:
        leaf = self.nodes.descend(slot, x)
        if self.counters[leaf, _BAYES_LEAD] >= 0:
            return self.leaves.predict(leaf, self.glimpse if apply_mask(x, self.veils[leaf], self.glimpse) else x)
        return argmax(self.leaves.prior[leaf])

    def probabilities(self, slot: int, x: Floats, out: Floats) -> bool:
        leaf = self.nodes.descend(slot, x)
        if self.counters[leaf, _BAYES_LEAD] >= 0:
            seen = self.glimpse if apply_mask(x, self.veils[leaf], self.glimpse) else x
            return self.leaves.probabilities(leaf, seen, out)
        return normalise(self.leaves.prior[leaf], out)

    def step(self, slot: int, x: Floats, y: int, weight: float) -> int:
        return self.step_at(slot, self.nodes.descend(slot, x), x, y, weight)

    def step_at(self, slot: int, leaf: int, x: Floats, y: int, weight: float) -> int:
        seen = self.glimpse if apply_mask(x, self.veils[leaf], self.glimpse) else x
        bayes = self.leaves.predict(leaf, seen)
        guess = bayes if self.counters[leaf, _BAYES_LEAD] >= 0 else argmax(self.leaves.prior[leaf])
        _teach(self, slot, leaf, seen, y, weight, bayes)
        return guess

    def step_probabilities(self, slot: int, x: Floats, y: int, weight: float, out: Floats) -> None:
        leaf = self.nodes.descend(slot, x)
        seen = self.glimpse if apply_mask(x, self.veils[leaf], self.glimpse) else x
        self.leaves.probabilities(leaf, seen, out)
        bayes = argmax(out)
        if self.counters[leaf, _BAYES_LEAD] < 0:
            normalise(self.leaves.prior[leaf], out)
        if weight > 0:
            _teach(self, slot, leaf, seen, y, weight, bayes)
            # The next forecast will need it, and here nothing has to wait for it.
            self.leaves.refresh_log_constant(leaf, y)

    def reseed(self, slot: int, key: np.uint64) -> None:
        self.seeds[slot], self.veils_drawn[slot] = key, 0
        clear(self, slot, slot)

    def stored_count(self, slot: int) -> float:
        return float(self.nodes.sizes[slot])

    def note(self) -> str:
        full = (self.nodes.sizes + 2 > self.max_nodes).any()
        return "It stopped growing at its memory cap" if full else ""

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self.step(slot, x, y, weight)

    def reset(self, slot: int) -> None:
        self.nodes.fell(slot)
        self.known.reset(slot)
        clear(self, slot, slot)

    def list_breakpoints(self, slot: int, found: Floats, count: int) -> int:
        edge = -math.inf
        while edge < math.inf:
            leaf, edge = self.nodes.leaf_above(slot, edge)
            count = self.leaves.list_breakpoints(leaf, found, append(found, count, edge))
        return count

    def free_capacity(self) -> int:
        return self.nodes.spare() // len(self.branches)

    def resized(self) -> "VfdtState":
        capacity, used = 2 * len(self.counters), self.nodes.ever_issued()
        # The reserve for a wide split is large. Left uncopied, it takes no real memory until it is used.
        leaves = NaiveBayesState(self.leaves.columns, *(array[:used] for array in self.leaves[1:]))
        return self._replace(
            nodes=self.nodes.with_capacity(capacity),
            leaves=leaves.with_slots(capacity),
            ranges=extend_rows(self.ranges[:used], capacity),
            counters=extend_rows(self.counters[:used], capacity),
            veils=extend_rows(self.veils[:used], capacity),
        )

    def memory_bytes(self, slot: int) -> float:
        ranges = self.ranges[..., : len(self.leaves.columns.numeric)]
        arrays = self.nodes.links, self.nodes.thresholds, ranges, self.counters, self.veils
        node = self.leaves.memory_bytes(0) + sum(array[0].nbytes for array in arrays)
        return node * int(self.nodes.sizes[slot])

    def limited_to(self, size: float) -> "VfdtState":
        return self._replace(max_nodes=int(size // self.memory_bytes(0)))


@kernel.inlined
def _teach(trees: VfdtState, slot: int, leaf: int, x: Floats, y: int, weight: float, bayes: int) -> None:
    trees.counters[leaf, _BAYES_LEAD] += weight * (int(bayes == y) - int(argmax(trees.leaves.prior[leaf]) == y))
    ranges = trees.ranges[leaf, y]
    for feature in range(0, ranges.shape[1], LANES):
        values = gather(x, trees.leaves.columns.numeric, feature)
        first = load(trees.leaves.moments_by_class, leaf, y, COUNT, feature) == 0
        lowest, highest = load(ranges, LOWEST, feature), load(ranges, HIGHEST, feature)
        store(where(first | (values < lowest), values, lowest), ranges, LOWEST, feature)
        store(where(first | (values > highest), values, highest), ranges, HIGHEST, feature)
    trees.leaves.learn(leaf, x, y, weight)

    trees.counters[leaf, _UNTRIED] += weight
    if trees.counters[leaf, _UNTRIED] >= trees.grace_period:
        trees.counters[leaf, _UNTRIED] = 0.0
        _try_split(trees, slot, leaf)


@kernel.noinline
def _try_split(trees: VfdtState, slot: int, leaf: int) -> None:
    if trees.nodes.sizes[slot] + 2 > trees.max_nodes:
        return
    for label in range(trees.branches.shape[1]):
        if trees.leaves.prior[leaf, label] > 0:
            trees.known.add_class(slot, label)
    bound = trees.known.max_gain(slot) * trees.bound_scale / math.sqrt(total(trees.leaves.prior[leaf]))
    ceiling, floor = bound_gains(trees.leaves.moments_by_class[leaf], trees.ranges[leaf], trees.sieve)
    if ceiling - floor <= bound and bound >= trees.tie_threshold and not len(trees.leaves.columns.nominal):
        return
    best, runner_up = best_splits(trees.leaves, leaf, trees.ranges[leaf], trees.sieve, floor, trees.branches)
    if best.gain < 1e-9 or (best.gain - runner_up <= bound and bound >= trees.tie_threshold):
        return
    count = divide(trees.leaves, leaf, trees.ranges[leaf], best.feature, best.threshold, trees.branches)
    if trees.nodes.sizes[slot] + count > trees.max_nodes:
        return

    columns = trees.leaves.columns
    nominal = best.feature - len(columns.numeric)
    column = columns.nominal[nominal] if nominal >= 0 else columns.numeric[best.feature]
    trees.nodes.split(slot, leaf, column, best.threshold, count)
    child, heaviest = trees.nodes.links[leaf, FIRST_CHILD], -1.0
    undeclared = nominal >= 0 and not columns.declared_counts[nominal]
    first_draw = trees.veils_drawn[slot]
    for branch in range(count):
        drawn = trees.veils_drawn[slot]
        # How many branches are empty depends on the rows to come, so they reuse a draw and take none of their own.
        reuses = undeclared and total(trees.branches[branch]) == 0
        trees.veils_drawn[slot] = first_draw if reuses else drawn
        clear(trees, slot, child)
        if reuses:
            trees.veils_drawn[slot] = drawn
        for label in range(trees.branches.shape[1]):
            trees.leaves.set_prior(child, label, trees.branches[branch, label])
        if total(trees.branches[branch]) > heaviest:
            heaviest = total(trees.branches[branch])
            trees.nodes.send_missing(leaf, child)
        child = trees.nodes.after(child)


@kernel.noinline
def clear(trees: VfdtState, slot: int, node: int) -> None:
    """Make a leaf forget everything."""
    if trees.subspace:
        draw_feature_mask(trees.veils[node], trees.subspace, trees.seeds[slot], trees.veils_drawn[slot])
        trees.veils_drawn[slot] += 1
    trees.leaves.reset(node)
    fill(trees.counters[node], 0.0)
