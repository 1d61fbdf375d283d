from typing import NamedTuple

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers
from driftlab.jit import kernel
from driftlab.learners.core.arrays import argmax, extend_axis, fill, normalise, zeros
from driftlab.learners.core.base import Learner, LearnerFacts
from driftlab.learners.core.protocol import UNLIMITED, BuildContext
from driftlab.learners.trees.binning import Bins, cover, encode, lattice, weighted_entropy
from driftlab.learners.trees.node_pool import CHILD, FEATURE, OWN_LINKS, ROOT, SIBLING, NodePool, allocate, boughs, free

# A node's row of its parent's feature, its count of examples, the first of a leaf's, its table, and the next node
# that waits to be split. Examples and tables are numbered from 1; table 0 is scratch space.
_ROW, _COUNT, _FIRST, _TABLE, _WAITING, _LINKS = range(OWN_LINKS, OWN_LINKS + 6)
# After an example's rows come its class and the next example of its leaf.
_LABEL, _NEXT = -2, -1
# A slot's counters: examples stored, examples turned away, tables ever handed out, and the first one returned.
_STORED, _REFUSED, _ISSUED, _RETURNED = range(4)

# A smaller subtree keeps no table, and is grown again whenever an example reaches it.
_TABLE_FROM, _EXAMPLES_A_TABLE = 24, 16
_FIRST_EXAMPLES = 64
_TIE = 1e-9
# What moving the bins may cost: the examples sorted down again for each one learned, and the values in all at first.
_RECOUNT_RATE, _FREE_VALUES = 64, 2_000_000


class Id5r(Learner):
    """A decision tree that is, after every example, the tree that batch ID3 would grow from all of them so far.

    Each node counts its examples by feature, value and class, and the tree is restructured wherever another feature
    has become the most informative. It neither prunes nor forgets, and the order of the examples does not matter.
    Of equally good features the first wins. A feature with one value at a node is not considered there.

    Beyond the paper: a subtree is restructured by sorting its examples down it again, not by transposing it, which
    gives the same tree. A numeric feature has bins of equal width from its least value so far to its greatest. Where
    those change at nearly every step, the bins follow with a short lag. A missing value is a value of its own. At its
    memory cap it stops learning.
    """

    title = "Incremental ID3 (ID5R)"
    group = "Trees"
    formula = (r"\text{split on } \operatorname{argmin}_j \sum_v \frac{n_{jv}}{n} H(y \mid x_j = v)",)
    citation = "Utgoff (1989), Incremental induction of decision trees, Machine Learning."
    revision = 2

    kind: str = "id5r"
    bins: int = parameter(10, "The bins of a numeric feature.", ge=2, le=1000)
    max_memory: float = parameter(64.0, "The size at which it stops learning.", unit="MiB", gt=0, le=4096)

    def facts(self) -> LearnerFacts:
        return LearnerFacts(stores="nodes")

    def build(self, context: BuildContext) -> "Id5rState":
        features = len(context.schema.features)
        bins = lattice(context, self.bins, _RECOUNT_RATE, _FREE_VALUES // features)
        rows, slots = int(bins.first_rows[-1]), context.slots
        # Every split has two branches or more, so there are fewer than two nodes an example.
        each = 8 * (2 * features + 3 + 2 * (_LINKS + context.classes) + rows * context.classes / _EXAMPLES_A_TABLE)
        return Id5rState(
            bins,
            boughs(slots, 1, _LINKS),
            class_totals=zeros(slots, 1, context.classes),
            count_tables=zeros(slots, 1, rows, context.classes),
            next_tables=zeros(slots, 1, dtype=np.int64),
            raw_examples=zeros(slots, 1, features + 1),
            coded_examples=zeros(slots, 1, features + 2, dtype=np.int64),
            query_rows=zeros(features, dtype=np.int64),
            child_by_row=zeros(rows, dtype=np.int64),
            counters=zeros(slots, 4, dtype=np.int64),
            high_water=zeros(1, dtype=np.int64),
            most_examples=max(1, int(self.max_memory * 2**20 / each)),
        ).resized()


@kernel.state
class Id5rState(NamedTuple):
    lattice: Bins
    boughs: NodePool
    class_totals: Floats
    """[slot, node, class]"""
    count_tables: Floats
    """[slot, table, row, class]. A table only saves work: a node that finds none to spare does without."""
    next_tables: Integers
    raw_examples: Floats
    """[slot, example, feature], and last the weight."""
    coded_examples: Integers
    query_rows: Integers
    child_by_row: Integers
    counters: Integers
    high_water: Integers
    most_examples: int

    def predict(self, slot: int, x: Floats) -> int:
        return argmax(self.class_totals[slot, _descend(self, slot, x)])

    def probabilities(self, slot: int, x: Floats, out: Floats) -> bool:
        return normalise(self.class_totals[slot, _descend(self, slot, x)], out)

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        if self.counters[slot, _STORED] == self.most_examples:
            self.counters[slot, _REFUSED] += 1
        else:
            _insert(self, slot, x, y, weight)

    def reset(self, slot: int) -> None:
        self.lattice.reset(slot)
        self.boughs.reset(slot)
        fill(self.counters[slot], 0)
        fill(self.class_totals[slot, ROOT], 0.0)

    def list_breakpoints(self, slot: int, found: Floats, count: int) -> int:
        return self.lattice.list_breakpoints(slot, found, count)

    def free_capacity(self) -> int:
        capacity = self.raw_examples.shape[1] - 1
        return UNLIMITED if capacity == self.most_examples else capacity - self.high_water[0]

    def resized(self) -> "Id5rState":
        examples = min(max(2 * self.raw_examples.shape[1], _FIRST_EXAMPLES), self.most_examples)
        tables = examples // _EXAMPLES_A_TABLE + 1
        return self._replace(
            boughs=self.boughs.with_capacity(2 * examples),
            class_totals=extend_axis(self.class_totals, 1, 2 * examples),
            count_tables=extend_axis(self.count_tables, 1, tables),
            next_tables=extend_axis(self.next_tables, 1, tables),
            raw_examples=extend_axis(self.raw_examples, 1, examples + 1),
            coded_examples=extend_axis(self.coded_examples, 1, examples + 1),
        )

    def stored_count(self, slot: int) -> float:
        return self.boughs.stored_count(slot)

    def memory_bytes(self, slot: int) -> float:
        node = self.boughs.links[slot, 0].nbytes + self.class_totals[slot, 0].nbytes
        example = self.raw_examples[slot, 0].nbytes + self.coded_examples[slot, 0].nbytes
        tables = self.count_tables[slot, 0].nbytes * int(self.counters[slot, _ISSUED])
        return node * self.stored_count(slot) + example * int(self.counters[slot, _STORED]) + tables

    def note(self) -> str:
        stopped = f"stopped growing at its memory cap of {self.most_examples:,} examples"
        return stopped if self.counters[:, _REFUSED].any() else ""


@kernel.inlined
def _branch(links: Integers, node: int, rows: Integers) -> int:
    """The child that an example goes to, or 0."""
    child = links[node, CHILD]
    while child and links[child, _ROW] != rows[links[node, FEATURE]]:
        child = links[child, SIBLING]
    return child


@kernel.noinline
def _descend(trees: Id5rState, slot: int, x: Floats) -> int:
    encode(trees.lattice, slot, x, trees.query_rows)
    node = ROOT
    while True:
        child = _branch(trees.boughs.links[slot], node, trees.query_rows)
        if not child:
            return node
        node = child


@kernel.noinline
def _insert(trees: Id5rState, slot: int, x: Floats, y: int, weight: float) -> None:
    links, raw, coded = trees.boughs.links[slot], trees.raw_examples[slot], trees.coded_examples[slot]
    example = trees.counters[slot, _STORED] = trees.counters[slot, _STORED] + 1
    trees.high_water[0] = max(trees.high_water[0], example)
    for feature in range(len(x)):
        raw[example, feature] = x[feature]
    raw[example, -1], coded[example, _LABEL] = weight, y
    rebinned = cover(trees.lattice, slot, x, example)
    for stored in range(1 if rebinned else example, example + 1):
        encode(trees.lattice, slot, raw[stored, :-1], coded[stored])

    node = ROOT
    while links[node, _TABLE] and not rebinned:
        table = trees.count_tables[slot, links[node, _TABLE]]
        _tally(table, coded[example], weight)
        if _best_feature(trees.lattice, table) != links[node, FEATURE]:
            break
        links[node, _COUNT] += 1
        trees.class_totals[slot, node, y] += weight
        node = _branch(links, node, coded[example]) or _add_leaf(
            trees, slot, node, coded[example, links[node, FEATURE]]
        )

    # A leaf stays one if all its examples are still of one class, or still alike in every feature.
    settled, mixed = not links[node, CHILD] and not rebinned, weighted_entropy(trees.class_totals[slot, node]) > 0
    for feature in range(len(x) if mixed and settled else 0):
        settled &= coded[example, feature] == coded[links[node, _FIRST], feature]
    settled &= mixed or not links[node, _COUNT] or trees.class_totals[slot, node, y] > 0
    _collapse(trees, slot, node)
    _hold(trees, slot, node, example)
    if not settled:
        _expand(trees, slot, node)


@kernel.inlined
def _tally(table: Floats, example: Integers, weight: float) -> None:
    for feature in range(len(example) + _LABEL):
        table[example[feature], example[_LABEL]] += weight


@kernel.noinline
def _best_feature(lattice: Bins, table: Floats) -> int:
    """The one that leaves the least entropy, or -1 if each has a single value."""
    best, least = -1, np.inf
    for feature in range(len(lattice.arities)):
        left, weight, values = 0.0, 0.0, 0
        for row in range(lattice.first_rows[feature], lattice.first_rows[feature + 1]):
            before = weight
            for label in range(table.shape[1]):
                weight += table[row, label]
            if weight > before:
                left, values = left + weighted_entropy(table[row]), values + 1
        if values > 1 and left / weight < least - _TIE:
            best, least = feature, left / weight
    return best


@kernel.noinline
def _add_leaf(trees: Id5rState, slot: int, parent: int, row: int) -> int:
    leaf = allocate(trees.boughs, slot, parent, CHILD)
    trees.boughs.links[slot, leaf, _ROW] = row
    fill(trees.class_totals[slot, leaf], 0.0)
    return leaf


@kernel.inlined
def _hold(trees: Id5rState, slot: int, leaf: int, example: int) -> None:
    links, coded = trees.boughs.links[slot, leaf], trees.coded_examples[slot, example]
    coded[_NEXT], links[_FIRST] = links[_FIRST], example
    links[_COUNT] += 1
    trees.class_totals[slot, leaf, coded[_LABEL]] += trees.raw_examples[slot, example, -1]


@kernel.inlined
def _collapse(trees: Id5rState, slot: int, top: int) -> None:
    """Make a subtree into one leaf with all its examples."""
    links, coded, counters = trees.boughs.links[slot], trees.coded_examples[slot], trees.counters[slot]
    node = top
    while True:
        table = links[node, _TABLE]
        if table:
            trees.next_tables[slot, table], counters[_RETURNED], links[node, _TABLE] = counters[_RETURNED], table, 0
        node = free(trees.boughs, slot, top, CHILD)
        if not node:
            return
        while links[node, _FIRST]:
            example = links[node, _FIRST]
            links[node, _FIRST] = coded[example, _NEXT]
            coded[example, _NEXT], links[top, _FIRST] = links[top, _FIRST], example


@kernel.inlined
def _expand(trees: Id5rState, slot: int, top: int) -> None:
    """Batch ID3, from a leaf."""
    links, coded, children = trees.boughs.links[slot], trees.coded_examples[slot], trees.child_by_row
    waiting, links[top, _WAITING] = top, -1
    while waiting >= 0:
        node, waiting = waiting, links[waiting, _WAITING]
        if not weighted_entropy(trees.class_totals[slot, node]) > 0:
            continue
        number = _spare_table(trees, slot) if links[node, _COUNT] >= _TABLE_FROM else 0
        table, example = trees.count_tables[slot, number], links[node, _FIRST]
        fill(table, 0.0)
        while example:
            _tally(table, coded[example], trees.raw_examples[slot, example, -1])
            example = coded[example, _NEXT]
        feature = _best_feature(trees.lattice, table)
        if feature < 0:
            continue
        if number:
            _take_table(trees, slot, number)
        links[node, FEATURE], links[node, _TABLE] = feature, number
        fill(children[trees.lattice.first_rows[feature] : trees.lattice.first_rows[feature + 1]], 0)
        while links[node, _FIRST]:
            example = links[node, _FIRST]
            row, links[node, _FIRST] = coded[example, feature], coded[example, _NEXT]
            if not children[row]:
                children[row] = _add_leaf(trees, slot, node, row)
                links[children[row], _WAITING], waiting = waiting, children[row]
            _hold(trees, slot, children[row], example)


@kernel.inlined
def _spare_table(trees: Id5rState, slot: int) -> int:
    counters = trees.counters[slot]
    affordable = counters[_ISSUED] < counters[_STORED] // _EXAMPLES_A_TABLE
    return counters[_RETURNED] or (counters[_ISSUED] + 1 if affordable else 0)


@kernel.inlined
def _take_table(trees: Id5rState, slot: int, number: int) -> None:
    if number == trees.counters[slot, _RETURNED]:
        trees.counters[slot, _RETURNED] = trees.next_tables[slot, number]
    else:
        trees.counters[slot, _ISSUED] = number
