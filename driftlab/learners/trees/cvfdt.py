import math
from typing import NamedTuple

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers
from driftlab.jit import kernel
from driftlab.learners.core.arrays import append, argmax, extend_axis, fill, normalise, total, zeros
from driftlab.learners.core.base import Learner, LearnerFacts
from driftlab.learners.core.known_classes import KnownClasses, known_classes
from driftlab.learners.core.protocol import UNLIMITED, BuildContext
from driftlab.learners.trees.binning import Bins, cover, encode, fit_bins, forget_values, lattice, note_values
from driftlab.learners.trees.count_splits import Cut, bayes, best_cuts, cut_on
from driftlab.learners.trees.node_pool import CHILD, FEATURE, OWN_LINKS, ROOT, SIBLING, NodePool, allocate, boughs, free

# A node's alternate subtree, and the first lesson that it counted.
ALTERNATE, BORN, _LINKS = range(OWN_LINKS, OWN_LINKS + 3)
# A node's threshold, the weight since its split was last weighed, and naive Bayes's lead over the majority. At the
# top of an alternate: the weight of this trial, its extra mistakes in it, and the least share of those in any trial.
THRESHOLD, _UNTRIED, _BAYES_LEAD, _TRIED, _DEFICIT, _LEAST_DEFICIT, _GAUGES = range(7)
# A slot's counters: examples learned, the first lesson at which it may add nodes, and splits refused at the cap.
_LESSONS, _NEXT_GROWTH, _REFUSED = range(3)

_SETBACK = 0.01
_TRUSTED_A_CLASS = 10
# What moving the bins may cost, in examples counted again: for each example, and in all at first.
_RECOUNT_RATE, _FREE_RECOUNTS = 2, 2000


class Cvfdt(Learner):
    """A Hoeffding tree that is kept true to a window of the latest examples.

    Every node goes on counting, and an example that leaves the window is taken out of the counts again. Where another
    split has become better than a node's own, an alternate subtree starts to grow. It replaces the old one as soon as
    it wins a trial, and is dropped if it falls one point further behind than at its best.

    Beyond the paper: numeric features are binned as for ID5R, over the window, and split in two. Trials are
    test-then-train, so learning never pauses. A node has one alternate at most, which has none within it. The
    deepest node with 10 examples a class predicts, by naive Bayes or its majority, whichever has done better there.
    An example goes no deeper than a split on a value that it lacks. At its memory cap it stops adding nodes.
    """

    title = "Concept-adapting tree (CVFDT)"
    group = "Trees"
    formula = (
        r"\epsilon = R \sqrt{\frac{\ln(1/\delta)}{2n}}, \quad \Delta = G_{\text{best}} - G_{\text{present}}",
        r"\text{start an alternate if } \Delta > \epsilon \text{, or } \epsilon < \tau \text{ and } \Delta \ge \tau/2",
    )
    citation = "Hulten, Spencer and Domingos (2001), Mining time-changing data streams, KDD."
    revision = 2

    kind: str = "cvfdt"
    size: int = parameter(10_000, "The length of the window.", unit="examples", ge=1, le=10**7)
    grace_period: int = parameter(200, "How often a node weighs its split.", unit="examples", ge=1, le=10**9)
    trial: int = parameter(300, "How long each trial of an alternate lasts.", unit="examples", ge=1, le=10**9)
    delta: float = parameter(1e-4, "δ: the chance allowed of choosing the wrong split.", gt=0, lt=1)
    tie_threshold: float = parameter(0.05, "τ: gains closer than this count as a tie.", unit="bits", ge=0)
    bins: int = parameter(32, "The bins of a numeric feature.", ge=2, le=1000)
    max_memory: float = parameter(32.0, "The size at which the tree stops growing.", unit="MiB", gt=0, le=4096)

    def facts(self) -> LearnerFacts:
        return LearnerFacts(stores="nodes")

    def build(self, context: BuildContext) -> "CvfdtState":
        bins = lattice(context, self.bins, _RECOUNT_RATE, _FREE_RECOUNTS)
        rows, features, slots = int(bins.first_rows[-1]), len(context.schema.features), context.slots
        return CvfdtState(
            bins,
            known_classes(context),
            boughs(slots, 1, _LINKS),
            count_tables=zeros(slots, 1, rows + 1, context.classes),
            gauges=zeros(slots, 1, _GAUGES),
            raw_examples=zeros(slots, self.size, features + 2),
            query_rows=zeros(features, dtype=np.int64),
            cut_sides=zeros(2, context.classes),
            counters=zeros(slots, 3, dtype=np.int64),
            grace_period=self.grace_period,
            trial_length=self.trial,
            bound_scale=math.sqrt(-math.log(self.delta) / 2),
            tie_threshold=self.tie_threshold,
            widest_growth=max(2, int(bins.arities.max())) + 1,
            max_nodes=max(1, int(self.max_memory * 2**17 / ((rows + 1) * context.classes + _LINKS + _GAUGES))),
        ).resized()


@kernel.state
class CvfdtState(NamedTuple):
    lattice: Bins
    known: KnownClasses
    boughs: NodePool
    count_tables: Floats
    """[slot, node, row, class], with a last row of totals."""
    gauges: Floats
    raw_examples: Floats
    """[slot, lesson, feature], a ring, with the class and the weight last."""
    query_rows: Integers
    cut_sides: Floats
    counters: Integers
    grace_period: int
    trial_length: int
    bound_scale: float
    tie_threshold: float
    widest_growth: int
    """The most nodes that one lesson adds."""
    max_nodes: int

    def predict(self, slot: int, x: Floats) -> int:
        encode(self.lattice, slot, x, self.query_rows)
        return _answer(self, slot, _speaker(self, slot, ROOT, ROOT, x))

    def probabilities(self, slot: int, x: Floats, out: Floats) -> bool:
        encode(self.lattice, slot, x, self.query_rows)
        node = _speaker(self, slot, ROOT, ROOT, x)
        table = self.count_tables[slot, node]
        if self.gauges[slot, node, _BAYES_LEAD] > 0:
            bayes(self.lattice, slot, table, self.query_rows, out)
        else:
            for label in range(len(out)):
                out[label] = max(table[-1, label], 0.0)
        return normalise(out, out)

    def step(self, slot: int, x: Floats, y: int, weight: float) -> int:
        return _study(self, slot, x, y, weight)

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        _study(self, slot, x, y, weight)

    def reset(self, slot: int) -> None:
        self.lattice.reset(slot)
        self.known.reset(slot)
        self.boughs.reset(slot)
        fill(self.counters[slot], 0)
        fill(self.count_tables[slot, ROOT], 0.0)
        fill(self.gauges[slot, ROOT], 0.0)

    def list_breakpoints(self, slot: int, found: Floats, count: int) -> int:
        count = self.lattice.list_breakpoints(slot, found, count)
        for node in range(self.gauges.shape[1]):
            if self.boughs.links[slot, node, CHILD]:
                count = append(found, count, self.gauges[slot, node, THRESHOLD])
        return count

    def free_capacity(self) -> int:
        capacity = self.gauges.shape[1]
        return (
            UNLIMITED if capacity == self.max_nodes else (capacity - self.boughs.most_in_use[0]) // self.widest_growth
        )

    def resized(self) -> "CvfdtState":
        nodes = min(2 * self.gauges.shape[1] + self.widest_growth, self.max_nodes)
        return self._replace(
            boughs=self.boughs.with_capacity(nodes),
            count_tables=extend_axis(self.count_tables, 1, nodes),
            gauges=extend_axis(self.gauges, 1, nodes),
        )

    def stored_count(self, slot: int) -> float:
        return self.boughs.stored_count(slot)

    def memory_bytes(self, slot: int) -> float:
        node = sum(array[slot, 0].nbytes for array in (self.boughs.links, self.count_tables, self.gauges))
        return node * self.stored_count(slot) + self.raw_examples[slot, : self.counters[slot, _LESSONS]].nbytes

    def note(self) -> str:
        stopped = f"stopped growing at its memory cap of {self.max_nodes:,} nodes"
        return stopped if self.counters[:, _REFUSED].any() else ""


@kernel.inlined
def _branch(trees: CvfdtState, slot: int, node: int, x: Floats) -> int:
    """The child that an example goes to, or 0."""
    links, threshold = trees.boughs.links[slot], trees.gauges[slot, node, THRESHOLD]
    child, value = links[node, CHILD], x[links[node, FEATURE]]
    if not child or value != value:
        return 0
    for _ in range(int(value >= threshold) if threshold == threshold else int(value)):
        child = links[child, SIBLING]
    return child


@kernel.noinline
def _speaker(trees: CvfdtState, slot: int, top: int, speaker: int, x: Floats) -> int:
    """The deepest node below the top that has seen enough to predict, or else the given one."""
    node = _branch(trees, slot, top, x)
    while node:
        if total(trees.count_tables[slot, node, -1]) >= _TRUSTED_A_CLASS * trees.known.known_counts[slot]:
            speaker = node
        node = _branch(trees, slot, node, x)
    return speaker


@kernel.noinline
def _answer(trees: CvfdtState, slot: int, node: int) -> int:
    if trees.gauges[slot, node, _BAYES_LEAD] > 0:
        return _bayes_answer(trees, slot, node)
    return argmax(trees.count_tables[slot, node, -1])


@kernel.inlined
def _bayes_answer(trees: CvfdtState, slot: int, node: int) -> int:
    bayes(trees.lattice, slot, trees.count_tables[slot, node], trees.query_rows, trees.cut_sides[0])
    return argmax(trees.cut_sides[0])


@kernel.noinline
def _study(trees: CvfdtState, slot: int, x: Floats, y: int, weight: float) -> int:
    links = trees.boughs.links[slot]
    encode(trees.lattice, slot, x, trees.query_rows)
    speaker = _speaker(trees, slot, ROOT, ROOT, x)
    guess = _examine(trees, slot, speaker, y, weight)
    node = ROOT
    while True:
        alternate = links[node, ALTERNATE]
        if alternate:
            # Until its own nodes can speak, an alternate is taken to agree with the tree.
            rival = _speaker(trees, slot, alternate, ROOT, x)
            wrong = (_examine(trees, slot, rival, y, weight) if rival else guess) != y
            trees.gauges[slot, alternate, _DEFICIT] += weight * (int(wrong) - int(guess != y))
            trees.gauges[slot, alternate, _TRIED] += weight
        node = _branch(trees, slot, node, x)
        if not node:
            break

    _slide(trees, slot, x, y, weight)
    while True:
        if links[node, ALTERNATE]:
            _judge(trees, slot, node, links[node, ALTERNATE])
        leaf = links[node, ALTERNATE]
        while leaf and links[leaf, CHILD]:
            leaf = _branch(trees, slot, leaf, x)
        if leaf:
            _weigh(trees, slot, leaf, weight)
        child = _branch(trees, slot, node, x)
        _weigh(trees, slot, node, weight)
        if not child:
            return guess
        node = child


@kernel.noinline
def _examine(trees: CvfdtState, slot: int, node: int, y: int, weight: float) -> int:
    """A node's answer, after which its two ways of answering are scored."""
    gauges = trees.gauges[slot, node]
    by_bayes, majority = _bayes_answer(trees, slot, node), argmax(trees.count_tables[slot, node, -1])
    answer = by_bayes if gauges[_BAYES_LEAD] > 0 else majority
    gauges[_BAYES_LEAD] *= 1 - 1 / trees.raw_examples.shape[1]
    gauges[_BAYES_LEAD] += weight * (int(by_bayes == y) - int(majority == y))
    return answer


@kernel.inlined
def _slide(trees: CvfdtState, slot: int, x: Floats, y: int, weight: float) -> None:
    """Move the window on by an example, and the counts with it."""
    window, lesson = trees.raw_examples[slot], trees.counters[slot, _LESSONS]
    size, example = len(window), window[lesson % len(window)]
    if lesson >= size:
        _count(trees, slot, lesson - size, -1.0)
    for feature in range(len(x)):
        example[feature] = x[feature]
    example[-2], example[-1] = y, weight
    trees.counters[slot, _LESSONS] += 1
    trees.known.add_class(slot, y)
    first, stale = lesson, cover(trees.lattice, slot, x, min(lesson + 1, size))
    # Once a window, the bins let go of the values that have left it, and the counts of any rounding error.
    if lesson % size == size - 1:
        forget_values(trees.lattice, slot)
        for index in range(size):
            note_values(trees.lattice, slot, window[index, :-2])
        fit_bins(trees.lattice, slot)
        stale = True
    if stale:
        fill(trees.count_tables[slot, : trees.boughs.most_in_use[0]], 0.0)
        first = max(lesson + 1 - size, 0)
    for stored in range(first, lesson + 1):
        _count(trees, slot, stored, 1.0)


@kernel.noinline
def _count(trees: CvfdtState, slot: int, lesson: int, sign: float) -> None:
    """Add or remove an example of the window, at each node on its paths that is old enough to have met it."""
    links, example = trees.boughs.links[slot], trees.raw_examples[slot, lesson % trees.raw_examples.shape[1]]
    x, y, weight, rows = example[:-2], int(example[-2]), sign * example[-1], trees.query_rows
    encode(trees.lattice, slot, x, rows)
    trunk = node = ROOT
    while True:
        if links[node, BORN] <= lesson:
            table = trees.count_tables[slot, node]
            table[-1, y] += weight
            for feature in range(len(rows)):
                table[rows[feature], y] += weight
        node = links[node, ALTERNATE] if node == trunk else _branch(trees, slot, node, x)
        if not node:
            trunk = node = _branch(trees, slot, trunk, x)
            if not node:
                return


@kernel.noinline
def _weigh(trees: CvfdtState, slot: int, node: int, weight: float) -> None:
    """Once a grace period: split a leaf, or start an alternate to a split, if the Hoeffding bound says so."""
    links, gauges, table = trees.boughs.links[slot, node], trees.gauges[slot, node], trees.count_tables[slot, node]
    gauges[_UNTRIED] += weight
    # One growth a lesson, so that the room that a lesson needs is known. Any other waits for the next.
    waiting = trees.counters[slot, _LESSONS] < trees.counters[slot, _NEXT_GROWTH]
    if gauges[_UNTRIED] < trees.grace_period or links[ALTERNATE] or waiting or total(table[-1]) <= 0:
        return
    gauges[_UNTRIED], seen = 0.0, total(table[-1])
    best, rival = best_cuts(trees.lattice, slot, table, trees.cut_sides)
    if links[CHILD]:
        rival = cut_on(trees.lattice, slot, table, trees.cut_sides, links[FEATURE], gauges[THRESHOLD]).gain
    bound, lead = trees.known.max_gain(slot) * trees.bound_scale / math.sqrt(seen), (best.gain - rival) / seen
    tie = bound < trees.tie_threshold and (not links[CHILD] or lead >= trees.tie_threshold / 2)
    if best.gain > 1e-9 * seen and (lead > bound or tie):
        _split(trees, slot, node, best)


@kernel.inlined
def _split(trees: CvfdtState, slot: int, node: int, cut: Cut) -> None:
    links, branches = trees.boughs.links[slot], trees.lattice.arities[cut.feature] or 2
    if trees.stored_count(slot) + branches + int(links[node, CHILD] > 0) > trees.max_nodes:
        trees.counters[slot, _REFUSED] += 1
        return
    trees.counters[slot, _NEXT_GROWTH] = trees.counters[slot, _LESSONS] + 1
    if links[node, CHILD]:
        node = _add_node(trees, slot, node, ALTERNATE)
        trees.gauges[slot, node, _LEAST_DEFICIT] = math.inf
    links[node, FEATURE], trees.gauges[slot, node, THRESHOLD] = cut.feature, cut.threshold
    for _ in range(branches):
        _add_node(trees, slot, node, CHILD)


@kernel.noinline
def _add_node(trees: CvfdtState, slot: int, parent: int, link: int) -> int:
    node = allocate(trees.boughs, slot, parent, link)
    trees.boughs.links[slot, node, BORN] = trees.counters[slot, _LESSONS]
    fill(trees.count_tables[slot, node], 0.0)
    fill(trees.gauges[slot, node], 0.0)
    return node


@kernel.inlined
def _judge(trees: CvfdtState, slot: int, node: int, alternate: int) -> None:
    """At the end of a trial, promote the alternate, drop it, or let it try again."""
    links, gauges = trees.boughs.links[slot], trees.gauges[slot, alternate]
    if gauges[_TRIED] < trees.trial_length:
        return
    deficit = gauges[_DEFICIT] / gauges[_TRIED]
    gauges[_TRIED], gauges[_DEFICIT], gauges[_LEAST_DEFICIT] = 0.0, 0.0, min(gauges[_LEAST_DEFICIT], deficit)
    if deficit < 0:
        # The node keeps its own counts, which are of the same examples and go further back.
        links[node, CHILD], links[alternate, CHILD] = links[alternate, CHILD], links[node, CHILD]
        links[node, FEATURE], trees.gauges[slot, node, THRESHOLD] = links[alternate, FEATURE], gauges[THRESHOLD]
    if deficit < 0 or deficit >= gauges[_LEAST_DEFICIT] + _SETBACK:
        while links[node, ALTERNATE]:
            inner = links[free(trees.boughs, slot, node, ALTERNATE), ALTERNATE]
            if inner:
                links[inner, SIBLING], links[node, ALTERNATE] = links[node, ALTERNATE], inner
