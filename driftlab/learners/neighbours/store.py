"""Stored examples, and the search for the nearest of them."""

import math
from typing import Any, NamedTuple

from driftlab.core.schema import UNLABELLED, Floats, Integers, Label, Labels
from driftlab.jit import kernel
from driftlab.jit.simd import LANES, any_lane, broadcast, load, store, where
from driftlab.learners.core.arrays import argmax, extend_axis, fill, nonnegative, padded
from driftlab.learners.core.protocol import StoredExamples

# A slot's counters: the examples learned, the first free index, and the update at which the scales are next fitted.
UPDATES, END, _NEXT_FIT = range(3)
# An example's attributes: its weight, the update at which it arrived, and a score that each learner defines.
WEIGHT, ARRIVAL, SCORE = range(3)

# Ties are broken by adding this fraction to the nearest neighbour's vote, half of it to the next, and so on.
_TIE_BREAK = 1e-9


@kernel.state
class NeighbourStore(NamedTuple):
    metric: Any
    """A ``Metric``, or a ``TargetMetric`` for numeric targets."""
    points: Floats
    """[slot, feature, index], so that many distances are computed at once."""
    largest: Floats
    """[feature]: the largest magnitude that has been stored in any slot, or infinity after a missing value."""
    labels: Labels
    attributes: Floats
    """[slot, attribute, index]"""
    sq_distances: Floats
    """Scratch: the squared distance from the query to each example."""
    neighbours: Integers
    """Scratch: the indices that the latest search found, nearest first."""
    minima: Floats
    """Scratch for that search."""
    query: Floats
    """Scratch: the inputs of a stored example that is used as a query."""
    votes: Floats
    """Scratch: the votes for each class."""
    counters: Integers
    high_water: Integers
    """The most examples that any slot has held."""
    max_size: int

    def find_neighbours(self, slot: int, x: Floats, k: int) -> int:
        """Find the ``k`` nearest of all a slot's examples, and return how many were found."""
        self.measure_from(slot, x, 0, self.counters[slot, END])
        return self.select_nearest(slot, 0, self.counters[slot, END], 0, k)

    def vote(self, slot: int, count: int) -> Label:
        """Fill ``votes`` from the first ``count`` neighbours, each counted by its weight, and return the winner."""
        fill(self.votes, 0.0)
        bonus = _TIE_BREAK
        for rank in range(count):
            index = self.neighbours[rank]
            self.votes[self.labels[slot, index]] += self.attributes[slot, WEIGHT, index] * (1 + bonus)
            bonus /= 2
        return argmax(self.votes)

    def agrees(self, slot: int, index: int, y: Label) -> bool:
        return self.labels[slot, index] == y

    def merge_label(self, slot: int, source: int, target: int, fraction: float) -> None:
        """Move a label part of the way to one that agrees with it."""

    def measure_from(self, slot: int, x: Floats, start: int, end: int) -> None:
        """Compute ``sq_distances`` from ``x`` to a range of examples."""
        self.metric.compute_distances(slot, x, self.points[slot], self.largest, start, self.sq_distances[start:end])

    def measure_from_stored(self, slot: int, index: int, start: int, end: int) -> None:
        for feature in range(len(self.query)):
            self.query[feature] = self.points[slot, feature, index]
        self.measure_from(slot, self.query, start, end)

    def select_nearest(self, slot: int, start: int, end: int, count: int, k: int) -> int:
        """Merge a measured range into the ``count`` neighbours found so far, and return their new number."""
        nearest, arrivals = self.neighbours[:k], self.attributes[slot, ARRIVAL]
        return _select(self.sq_distances, arrivals, start, end, nearest, count, self.minima)

    def put_example(self, slot: int, index: int, x: Floats, y: Label, weight: float, score: float) -> None:
        """Store an example over another, or at the first free index."""
        for feature in range(len(x)):
            self.points[slot, feature, index] = value = x[feature]
            self.largest[feature] = max(self.largest[feature], abs(value) if value == value else math.inf)
        self.labels[slot, index] = y
        self.attributes[slot, WEIGHT, index] = weight
        self.attributes[slot, ARRIVAL, index] = self.counters[slot, UPDATES]
        self.attributes[slot, SCORE, index] = score
        self.counters[slot, END] = max(self.counters[slot, END], index + 1)
        self.high_water[0] = max(self.high_water[0], index + 1)

    def finish_update(self, slot: int, gap_start: int, gap_end: int) -> None:
        """Count an update, and refit the scales once a quarter of the examples may be new. The gap holds none."""
        counters = self.counters[slot]
        counters[UPDATES] += 1
        if counters[UPDATES] >= counters[_NEXT_FIT]:
            labels = self.labels[slot, : counters[END]]
            fill(labels[gap_start:gap_end], UNLABELLED)
            self.metric.fit_scales(slot, self.points[slot], labels)
            counters[_NEXT_FIT] = counters[UPDATES] + (len(labels) - gap_end + gap_start) // 4

    def reset(self, slot: int) -> None:
        fill(self.counters[slot], 0)
        self.metric.reset(slot)

    def resized(self) -> "NeighbourStore":
        capacity = min(2 * len(self.sq_distances), self.max_size)
        arrays = "points", "labels", "attributes", "sq_distances"
        return self._replace(**{name: extend_axis(getattr(self, name), -1, capacity) for name in arrays})

    def examples_at(self, slot: int, indices: Integers, total: int) -> StoredExamples:
        x, y = self.points[slot].T[indices], self.labels[slot, indices]
        return StoredExamples.unweighted(x, y, self.attributes[slot, ARRIVAL, indices], total)

    @kernel.noinline
    def move_example(self, slot: int, source: int, target: int) -> None:
        for feature in range(len(self.query)):
            self.points[slot, feature, target] = self.points[slot, feature, source]
        for attribute in range(self.attributes.shape[1]):
            self.attributes[slot, attribute, target] = self.attributes[slot, attribute, source]
        self.labels[slot, target] = self.labels[slot, source]

    @kernel.noinline
    def interpolate(self, slot: int, source: int, target: int, fraction: float) -> None:
        """Move the target part of the way to the source. It keeps its categories, and fills its missing values."""
        for feature in range(len(self.query)):
            value, other = self.points[slot, feature, target], self.points[slot, feature, source]
            if value != value:
                self.points[slot, feature, target] = other
            elif other == other and not self.metric.arities[feature]:
                self.points[slot, feature, target] = value + fraction * (other - value)


@kernel.noinline
def _select(
    distances: Floats, arrivals: Floats, start: int, end: int, nearest: Integers, count: int, minima: Floats
) -> int:
    """Of two equally near examples the newer comes first, so that predictions for repeated inputs follow a change."""
    k = len(nearest)
    limit = distances[nearest[count - 1]] if count == k else _kth_bound(distances[start:end], k, minima)
    while end > start:
        while end - start >= LANES and not any_lane(load(distances, end - LANES) <= limit):
            end -= LANES
        for _ in range(min(end - start, LANES)):
            end = nonnegative(end - 1)
            if distances[end] <= limit:
                count = insert_sorted(distances, arrivals, end, nearest, count)
                if count == k:
                    limit = distances[nonnegative(nearest[count - 1])]
    return count


@kernel.inlined
def _kth_bound(distances: Floats, k: int, minima: Floats) -> float:
    """Return a close upper bound on the k-th smallest distance: the k-th smallest of the minima of about 2k groups."""
    groups, bound = padded(2 * k), broadcast(math.inf)
    # Ranking the minima takes k² steps, which saves nothing unless the groups are of some size.
    if len(distances) < 4 * groups:
        return math.inf
    # The groups are interleaved, since examples that arrive together are often near each other.
    for group in range(0, groups, LANES):
        least = broadcast(math.inf)
        for row in range(len(distances) // groups):
            values = load(distances, row * groups + group)
            least = where(values < least, values, least)
        store(least, minima, group)
    for group in range(0, groups, LANES):
        candidates, ranks = load(minima, group), broadcast(0.0)
        for other in range(groups):
            ranks = ranks + where(candidates >= minima[other], 1.0, 0.0)
        bound = where((ranks >= k) & (candidates < bound), candidates, bound)
    return float(min(bound[0], bound[1], bound[2], bound[3]))


@kernel.inlined
def insert_sorted(distances: Floats, arrivals: Floats, index: int, nearest: Integers, count: int) -> int:
    """Insert an example among the ``count`` nearest, and return their new number."""
    distance, rank = distances[index], count
    while rank > 0:
        other = nonnegative(nearest[rank - 1])
        if distances[other] < distance or (distances[other] == distance and arrivals[other] > arrivals[index]):
            break
        if rank < len(nearest):
            nearest[rank] = other
        rank -= 1
    if rank < len(nearest):
        nearest[rank] = index
    return min(count + 1, len(nearest))
