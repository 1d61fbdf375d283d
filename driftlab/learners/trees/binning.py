"""Bins of equal width from the least value of a numeric feature to its greatest, so that its units do not matter.

A table of counts has a row for each bin or category of each feature, and one for a missing value.
"""

import math
from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Flags, Floats, Integers
from driftlab.jit import kernel
from driftlab.learners.core.arrays import append, fill, zeros
from driftlab.learners.core.protocol import BuildContext

# The least and the greatest value seen, and the bins as they were last fitted.
_LOW, _HIGH, ORIGIN, WIDTH = range(4)
# Bins are a little too wide, so that rounding does not decide the side of an edge for values on a regular grid.
_MARGIN = 1 + 1e-5


@kernel.state
class Bins(NamedTuple):
    arities: Integers
    """Each feature's number of categories, 0 if it is numeric."""
    first_rows: Integers
    """Where each feature starts in a table, and where the last ends. Its last row is for missing values."""
    extents: Floats
    """[slot, low, high, origin or width, feature]. The origin is NaN until there has been a value."""
    declared_rows: Integers
    """Each feature's bins or declared categories. 0 if its categories count only once they are seen."""
    seen_rows: Flags
    """[slot, row], for those categories."""
    seen_counts: Integers
    """[slot, feature]"""
    outdated: Flags
    """[slot]: whether a value beyond the bins has come since they were fitted."""
    recounted: Integers
    """[slot]: the examples that have been counted again, less the allowance of those learned."""
    recount_rate: int
    free_recounts: int
    bin_count: int

    def reset(self, slot: int) -> None:
        forget_values(self, slot)
        self.recounted[slot] = 0

    def list_breakpoints(self, slot: int, found: Floats, count: int) -> int:
        for number in range(1, bins_in_use(self, slot, 0)):
            count = append(found, count, bin_edge(self, slot, 0, number))
        return count


def lattice(context: BuildContext, bins: int, recount_rate: int, free_recounts: int) -> Bins:
    """Refitting may have ``free_recounts`` examples counted again, and ``recount_rate`` more for each one learned."""
    features = context.schema.features
    arities = np.array([len(feature.categories) for feature in features], np.int64)
    rows = np.where(arities, arities, bins)
    first_rows = np.concatenate([[0], np.cumsum(rows + 1)]).astype(np.int64)
    extents = zeros(context.slots, 4, len(arities))
    extents[:, :WIDTH] = math.nan
    return Bins(
        arities,
        first_rows,
        extents,
        declared_rows=rows * np.array([feature.declared for feature in features]),
        seen_rows=zeros(context.slots, first_rows[-1], dtype=np.bool_),
        seen_counts=zeros(context.slots, len(arities), dtype=np.int64),
        outdated=zeros(context.slots, dtype=np.bool_),
        recounted=zeros(context.slots, dtype=np.int64),
        recount_rate=recount_rate,
        free_recounts=free_recounts,
        bin_count=bins,
    )


@kernel.noinline
def forget_values(lattice: Bins, slot: int) -> None:
    fill(lattice.extents[slot], math.nan)
    fill(lattice.extents[slot, WIDTH], 0.0)
    fill(lattice.seen_rows[slot], False)
    fill(lattice.seen_counts[slot], 0)
    lattice.outdated[slot] = False


@kernel.noinline
def note_values(lattice: Bins, slot: int, x: Floats) -> None:
    extents = lattice.extents[slot]
    for feature in range(len(x)):
        value = x[feature]
        if value != value:
            continue
        if lattice.arities[feature]:
            row = lattice.first_rows[feature] + int(value)
            lattice.seen_counts[slot, feature] += not lattice.seen_rows[slot, row]
            lattice.seen_rows[slot, row] = True
            continue
        if not value >= extents[_LOW, feature]:
            extents[_LOW, feature], lattice.outdated[slot] = value, True
        if not value <= extents[_HIGH, feature]:
            extents[_HIGH, feature], lattice.outdated[slot] = value, True


@kernel.noinline
def fit_bins(lattice: Bins, slot: int) -> None:
    extents, lattice.outdated[slot] = lattice.extents[slot], False
    for feature in range(extents.shape[1]):
        low, high = extents[_LOW, feature], extents[_HIGH, feature]
        extents[ORIGIN, feature] = low
        extents[WIDTH, feature] = (high - low) * _MARGIN / lattice.bin_count if high > low else 0.0


@kernel.inlined
def cover(lattice: Bins, slot: int, x: Floats, held: int) -> bool:
    """Stretch the bins over an example. True if they have moved, and the ``held`` examples must be counted again.

    A feature that keeps rising would move them at every step, so that waits until the allowance covers the work.
    """
    note_values(lattice, slot, x)
    lattice.recounted[slot] -= lattice.recount_rate
    if not lattice.outdated[slot] or lattice.recounted[slot] + held > lattice.free_recounts:
        return False
    lattice.recounted[slot] += held
    fit_bins(lattice, slot)
    return True


@kernel.inlined
def bins_in_use(lattice: Bins, slot: int, feature: int) -> int:
    return lattice.bin_count if lattice.extents[slot, WIDTH, feature] else 1


@kernel.inlined
def bin_edge(lattice: Bins, slot: int, feature: int, number: int) -> float:
    """Where a bin starts."""
    return lattice.extents[slot, ORIGIN, feature] + number * lattice.extents[slot, WIDTH, feature]


@kernel.inlined
def known_rows(lattice: Bins, slot: int, feature: int) -> int:
    """How many bins or categories a feature is known to have."""
    return lattice.declared_rows[feature] or max(lattice.seen_counts[slot, feature], 2)


@kernel.noinline
def encode(lattice: Bins, slot: int, x: Floats, rows: Integers) -> None:
    """Write each feature's row. A value beyond the bins counts as in the nearest."""
    extents = lattice.extents[slot]
    for feature in range(len(x)):
        value, first = x[feature], lattice.first_rows[feature]
        offset, width = value - extents[ORIGIN, feature], extents[WIDTH, feature]
        if value == value and lattice.arities[feature]:
            rows[feature] = first + int(value)
        elif offset == offset:
            rows[feature] = first + (int(min(max(offset / width, 0.0), lattice.bin_count - 1.0)) if width else 0)
        else:
            rows[feature] = lattice.first_rows[feature + 1] - 1


@kernel.inlined
def weighted_entropy(weights: Floats) -> float:
    """The entropy in bits of the classes in a row, times their total weight."""
    whole = parts = 0.0
    present = 0
    for label in range(len(weights)):
        present += int(weights[label] > 0)
    # Most rows are empty or pure, and need no logarithm.
    for label in range(len(weights) if present > 1 else 0):
        if weights[label] > 0:
            whole += weights[label]
            parts += weights[label] * math.log2(weights[label])
    return whole * math.log2(whole) - parts if present > 1 else 0.0
