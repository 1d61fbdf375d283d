"""Splits and predictions from a node's table of counts, given as [row, class]."""

import math
from typing import NamedTuple

from driftlab.core.schema import Floats, Integers
from driftlab.jit import kernel
from driftlab.learners.core.arrays import fill, normalise, total
from driftlab.learners.trees.binning import WIDTH, Bins, bin_edge, bins_in_use, known_rows, weighted_entropy


class Cut(NamedTuple):
    gain: float
    """In bits, times the weight of the node."""
    feature: int
    threshold: float
    """Of a numeric feature: the least value that goes to the second branch."""


@kernel.noinline
def best_cuts(lattice: Bins, slot: int, table: Floats, sides: Floats) -> tuple[Cut, float]:
    """The best split, and the gain of the best on any other feature. ``sides`` is scratch space of two rows."""
    best, runner_up = Cut(0.0, -1, 0.0), 0.0
    for feature in range(len(lattice.arities)):
        cut = cut_on(lattice, slot, table, sides, feature, math.nan)
        runner_up = max(runner_up, min(cut.gain, best.gain))
        if cut.gain > best.gain:
            best = cut
    return best, runner_up


@kernel.noinline
def cut_on(lattice: Bins, slot: int, table: Floats, sides: Floats, feature: int, threshold: float) -> Cut:
    """A feature's split at a threshold, or if that is NaN its best. Missing values gain nothing."""
    below, above, branches = sides[0], sides[1], 0.0
    fill(sides, 0.0)
    for row in range(lattice.first_rows[feature], lattice.first_rows[feature + 1] - 1):
        branches += weighted_entropy(table[row]) if lattice.arities[feature] else 0.0
        for label in range(len(above)):
            above[label] += table[row, label]
    before = weighted_entropy(above)
    if lattice.arities[feature]:
        return Cut(before - branches, feature, math.nan)

    best, width = Cut(0.0, feature, threshold), lattice.extents[slot, WIDTH, feature]
    for number in range(bins_in_use(lattice, slot, feature) - 1):
        row, edge = table[lattice.first_rows[feature] + number], bin_edge(lattice, slot, feature, number + 1)
        for label in range(len(row)):
            below[label] += row[label]
            above[label] -= row[label]
        # Once the bins have moved, a threshold may lie inside one.
        if abs(edge - threshold) <= width / 2 or (threshold != threshold and total(row) > 0):
            gain = before - weighted_entropy(below) - weighted_entropy(above)
            if gain > best.gain:
                best = Cut(gain, feature, edge)
    return best


@kernel.noinline
def bayes(lattice: Bins, slot: int, table: Floats, rows: Integers, votes: Floats) -> None:
    """Write each class's vote by naive Bayes, from a table whose last row has the totals.

    One more example is spread over each feature's rows, and a bin lends a quarter of its count to each neighbour.
    """
    for label in range(len(votes)):
        votes[label] = max(table[-1, label], 0.0)
    for feature in range(len(rows)):
        first, missing = lattice.first_rows[feature], lattice.first_rows[feature + 1] - 1
        row = below = above = rows[feature]
        if row == missing:
            continue
        if not lattice.arities[feature]:
            below, above = max(row - 1, first), min(row + 1, first + bins_in_use(lattice, slot, feature) - 1)
        extra = 1 / known_rows(lattice, slot, feature)
        for label in range(len(votes)):
            count = max(table[below, label] + 2 * table[row, label] + table[above, label], 0.0) / 4
            votes[label] *= (count + extra) / (max(table[-1, label] - table[missing, label], 0.0) + 1)
        if total(votes) < 1e-30:
            normalise(votes, votes)
