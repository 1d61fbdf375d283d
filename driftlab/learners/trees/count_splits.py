"""Splits and predictions from a CVFDT node's count table, which is indexed by [row, class].

A gain here is in bits times the node's weight, and a value at a threshold goes to the second branch.
"""

import math

from driftlab.core.schema import Floats, Integers
from driftlab.jit import kernel
from driftlab.learners.core.arrays import fill, normalise, total
from driftlab.learners.trees.binning import WIDTH, Bins, weighted_entropy
from driftlab.learners.trees.splits import Split


@kernel.noinline
def best_count_splits(bins: Bins, slot: int, table: Floats, sides: Floats) -> tuple[Split, float]:
    """Return the best split, and the best gain of any other feature. ``sides`` is two rows of scratch space."""
    best, second_gain = Split(0.0, -1, 0.0), 0.0
    for feature in range(len(bins.arities)):
        split = split_on(bins, slot, table, sides, feature, math.nan)
        second_gain = max(second_gain, min(split.gain, best.gain))
        if split.gain > best.gain:
            best = split
    return best, second_gain


@kernel.noinline
def split_on(bins: Bins, slot: int, table: Floats, sides: Floats, feature: int, threshold: float) -> Split:
    """Return a feature's split at a threshold, or its best split if that is NaN. Missing values gain nothing."""
    below, above, branches = sides[0], sides[1], 0.0
    fill(sides, 0.0)
    for row in range(bins.first_rows[feature], bins.first_rows[feature + 1] - 1):
        branches += weighted_entropy(table[row]) if bins.arities[feature] else 0.0
        for label in range(len(above)):
            above[label] += table[row, label]
    before = weighted_entropy(above)
    if bins.arities[feature]:
        return Split(before - branches, feature, math.nan)

    best, width = Split(0.0, feature, threshold), bins.extents[slot, WIDTH, feature]
    for number in range(bins.bins_in_use(slot, feature) - 1):
        row, edge = table[bins.first_rows[feature] + number], bins.bin_edge(slot, feature, number + 1)
        for label in range(len(row)):
            below[label] += row[label]
            above[label] -= row[label]
        # Once the bins have moved, a threshold may lie inside one.
        if abs(edge - threshold) <= width / 2 or (threshold != threshold and total(row) > 0):
            gain = before - weighted_entropy(below) - weighted_entropy(above)
            if gain > best.gain:
                best = Split(gain, feature, edge)
    return best


@kernel.noinline
def naive_bayes_votes(bins: Bins, slot: int, table: Floats, rows: Integers, votes: Floats) -> None:
    """Write each class's vote by naive Bayes, from a table whose last row has the totals.

    For smoothing, one extra example is spread over each feature's rows, and neighbouring bins are weighted ¼, ½, ¼.
    """
    for label in range(len(votes)):
        votes[label] = max(table[-1, label], 0.0)
    for feature in range(len(rows)):
        first, missing = bins.first_rows[feature], bins.first_rows[feature + 1] - 1
        row = below = above = rows[feature]
        if row == missing:
            continue
        if not bins.arities[feature]:
            below, above = max(row - 1, first), min(row + 1, first + bins.bins_in_use(slot, feature) - 1)
        extra = 1 / bins.known_values(slot, feature)
        for label in range(len(votes)):
            count = max(table[below, label] + 2 * table[row, label] + table[above, label], 0.0) / 4
            votes[label] *= (count + extra) / (max(table[-1, label] - table[missing, label], 0.0) + 1)
        if total(votes) < 1e-30:
            normalise(votes, votes)
