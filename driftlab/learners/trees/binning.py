"""Equal-width bins from a numeric feature's minimum to its maximum, so that its units do not matter.

A count table has a row for each bin or category of each feature, and one for a missing value.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from driftlab.core.schema import Flags, Floats, Integers
from driftlab.jit import kernel
from driftlab.learners.core.arrays import append, fill, zeros
from driftlab.learners.core.protocol import BuildContext

# The minimum and maximum seen, and the bins as they were last fitted.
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
    """[slot]: whether a value outside the bins has arrived since they were fitted."""
    recounted: Integers
    """[slot]: the examples recounted so far, less the budget that updates have earned."""
    recount_rate: int
    free_recounts: int
    bin_count: int

    @classmethod
    def empty(cls, context: BuildContext, bin_count: int, recount_rate: int, free_recounts: int) -> Self:
        """The budget for refitting is ``free_recounts`` recounted examples, and ``recount_rate`` more per update."""
        features = context.schema.features
        arities = np.array([len(feature.categories) for feature in features], np.int64)
        rows = np.where(arities, arities, bin_count)
        first_rows = np.concatenate([[0], np.cumsum(rows + 1)]).astype(np.int64)
        extents = zeros(context.slots, 4, len(arities))
        extents[:, :WIDTH] = math.nan
        return cls(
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
            bin_count=bin_count,
        )

    def extend_range(self, slot: int, x: Floats, held: int) -> bool:
        """Extend the bins to an example. Return whether they moved, so that the ``held`` examples need a recount.

        A feature that keeps rising would move them at every step, so they move only when the budget covers the work.
        """
        self.observe(slot, x)
        self.recounted[slot] -= self.recount_rate
        if not self.outdated[slot] or self.recounted[slot] + held > self.free_recounts:
            return False
        self.recounted[slot] += held
        self.fit(slot)
        return True

    def bins_in_use(self, slot: int, feature: int) -> int:
        return self.bin_count if self.extents[slot, WIDTH, feature] else 1

    def bin_edge(self, slot: int, feature: int, number: int) -> float:
        """Return the lower edge of a bin."""
        return self.extents[slot, ORIGIN, feature] + number * self.extents[slot, WIDTH, feature]

    def known_values(self, slot: int, feature: int) -> int:
        """Return how many bins or categories a feature is known to have."""
        return self.declared_rows[feature] or max(self.seen_counts[slot, feature], 2)

    def reset(self, slot: int) -> None:
        self.clear_ranges(slot)
        self.recounted[slot] = 0

    def list_breakpoints(self, slot: int, out: Floats, count: int) -> int:
        for number in range(1, self.bins_in_use(slot, 0)):
            count = append(out, count, self.bin_edge(slot, 0, number))
        return count

    @kernel.noinline
    def clear_ranges(self, slot: int) -> None:
        fill(self.extents[slot], math.nan)
        fill(self.extents[slot, WIDTH], 0.0)
        fill(self.seen_rows[slot], False)
        fill(self.seen_counts[slot], 0)
        self.outdated[slot] = False

    @kernel.noinline
    def observe(self, slot: int, x: Floats) -> None:
        extents = self.extents[slot]
        for feature in range(len(x)):
            value = x[feature]
            if value != value:
                continue
            if self.arities[feature]:
                row = self.first_rows[feature] + int(value)
                self.seen_counts[slot, feature] += not self.seen_rows[slot, row]
                self.seen_rows[slot, row] = True
                continue
            if not value >= extents[_LOW, feature]:
                extents[_LOW, feature], self.outdated[slot] = value, True
            if not value <= extents[_HIGH, feature]:
                extents[_HIGH, feature], self.outdated[slot] = value, True

    @kernel.noinline
    def fit(self, slot: int) -> None:
        extents, self.outdated[slot] = self.extents[slot], False
        for feature in range(extents.shape[1]):
            low, high = extents[_LOW, feature], extents[_HIGH, feature]
            extents[ORIGIN, feature] = low
            extents[WIDTH, feature] = (high - low) * _MARGIN / self.bin_count if high > low else 0.0

    @kernel.noinline
    def encode(self, slot: int, x: Floats, rows: Integers) -> None:
        """Write each feature's row of a count table. A value outside the bins falls in the nearest one."""
        extents = self.extents[slot]
        for feature in range(len(x)):
            value, first = x[feature], self.first_rows[feature]
            offset, width = value - extents[ORIGIN, feature], extents[WIDTH, feature]
            if value == value and self.arities[feature]:
                rows[feature] = first + int(value)
            elif offset == offset:
                rows[feature] = first + (int(min(max(offset / width, 0.0), self.bin_count - 1.0)) if width else 0)
            else:
                rows[feature] = self.first_rows[feature + 1] - 1


@kernel.inlined
def weighted_entropy(weights: Floats) -> float:
    """Return the entropy in bits of a row of class weights, times their total."""
    total_weight = parts = 0.0
    present = 0
    for label in range(len(weights)):
        present += int(weights[label] > 0)
    # Most rows are empty or pure, and need no logarithm.
    for label in range(len(weights) if present > 1 else 0):
        if weights[label] > 0:
            total_weight += weights[label]
            parts += weights[label] * math.log2(weights[label])
    return total_weight * math.log2(total_weight) - parts if present > 1 else 0.0
