"""Stored examples, and the search for the nearest of them."""

import math
from typing import ClassVar, NamedTuple

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import UNLABELLED, Floats, Integers, Labels
from driftlab.jit import kernel
from driftlab.jit.simd import LANES, any_lane, broadcast, load, where
from driftlab.learners.core.arrays import argmax, extend_axis, fill, nonnegative, padded, zeros
from driftlab.learners.core.base import Learner, LearnerFacts
from driftlab.learners.core.protocol import UNLIMITED, BuildContext, StoredExamples
from driftlab.learners.neighbours.metric import Metric, calibrate, forget_scales, measure, metric

# A slot's counters: the examples learned, the first free place, and the lesson at which the scales are next taken.
UPDATES, END, _CALIBRATION = range(3)
# What is noted of an example beside its inputs. The mark is the learner's own.
WEIGHT, ARRIVAL, SCORE = range(3)

_FIRST_PLACES = 64
# The nearest neighbour's extra share of a vote, and each next one's half of that, settle a tie.
_TIE_BREAK = 1e-9


class NeighbourLearner(Learner):
    group: ClassVar[str] = "Neighbours"

    standardise: bool = parameter(
        True, "Measure each feature by its range and by how well it parts the classes, not in its own units."
    )

    def facts(self) -> LearnerFacts:
        return LearnerFacts(stores="examples")

    def store(self, context: BuildContext, places: int, neighbours: int) -> "NeighbourStore":
        first, features = min(places, _FIRST_PLACES), len(context.schema.features)
        return NeighbourStore(
            metric(context, self.standardise),
            points=zeros(context.slots, features, first),
            labels=zeros(context.slots, first, dtype=np.int16),
            attributes=zeros(context.slots, 3, first),
            squares=zeros(first),
            nearest_places=zeros(min(neighbours, places), dtype=np.int64),
            probe=zeros(features),
            ballot=zeros(context.classes),
            counters=zeros(context.slots, 3, dtype=np.int64),
            high_water=zeros(1, dtype=np.int64),
            most_places=places,
        )


@kernel.state
class NeighbourStore(NamedTuple):
    metric: Metric
    points: Floats
    """[slot, feature, place], so that distances are worked out for many places at once."""
    labels: Labels
    attributes: Floats
    """[slot, weight, birth or mark, place]"""
    squares: Floats
    """Scratch: the squared distance to each place."""
    nearest_places: Integers
    """Scratch: the places that the latest search found, nearest first."""
    probe: Floats
    """Scratch: one example's inputs."""
    ballot: Floats
    """Scratch: the votes for each class."""
    counters: Integers
    high_water: Integers
    """The most places that any slot has used."""
    most_places: int

    def reset(self, slot: int) -> None:
        fill(self.counters[slot], 0)
        forget_scales(self.metric, slot)

    def free_capacity(self) -> int:
        return UNLIMITED if len(self.squares) == self.most_places else len(self.squares) - self.high_water[0]

    def resized(self) -> "NeighbourStore":
        places = min(2 * len(self.squares), self.most_places)
        arrays = "points", "labels", "attributes", "squares"
        return self._replace(**{name: extend_axis(getattr(self, name), -1, places) for name in arrays})

    def examples_at(self, slot: int, places: Integers, total: int) -> StoredExamples:
        x, y = self.points[slot].T[places], self.labels[slot, places]
        return StoredExamples.unweighted(x, y, self.attributes[slot, ARRIVAL, places], total)

    def memory_bytes(self, slot: int) -> float:
        places = int(self.counters[slot, END])
        return self.metric.units[slot].nbytes + places * example_bytes(self.points.shape[1])


def example_bytes(features: int) -> int:
    return 8 * features + 26


@kernel.inlined
def distances(store: NeighbourStore, slot: int, x: Floats, start: int, end: int) -> None:
    """Work out ``squares`` from ``x`` to a run of places."""
    measure(store.metric, slot, x, store.points[slot], start, store.squares[start:end])


@kernel.inlined
def gather(store: NeighbourStore, slot: int, start: int, end: int, found: int, wanted: int) -> int:
    """Merge a surveyed run of places into the ``found`` nearest so far, and return how many there now are."""
    return _gather(store.squares, store.attributes[slot, ARRIVAL], start, end, store.nearest_places[:wanted], found)


@kernel.noinline
def _gather(squares: Floats, births: Floats, start: int, end: int, nearest: Integers, found: int) -> int:
    """Of two equally near examples the newer comes first, so that repeated inputs follow a change."""
    worst = squares[nearest[found - 1]] if found == len(nearest) else _reach(squares[start:end], len(nearest))
    while end > start:
        while end - start >= LANES and not any_lane(load(squares, end - LANES) <= worst):
            end -= LANES
        for _ in range(min(end - start, LANES)):
            end = nonnegative(end - 1)
            if squares[end] <= worst:
                found = _rank(squares, births, end, nearest, found)
                if found == len(nearest):
                    worst = squares[nonnegative(nearest[found - 1])]
    return found


@kernel.inlined
def _reach(squares: Floats, wanted: int) -> float:
    """A distance within which there are at least so many examples: the farthest of the nearest of as many groups."""
    stripes = padded(wanted) // LANES
    length, farthest = len(squares) // (stripes * LANES), broadcast(0.0)
    for stripe in range(stripes):
        least = broadcast(math.inf)
        for index in range(stripe * length, (stripe + 1) * length):
            quad = load(squares, index * LANES)
            least = where(quad < least, quad, least)
        farthest = where(least > farthest, least, farthest)
    return float(max(farthest[0], farthest[1], farthest[2], farthest[3]))


@kernel.inlined
def _rank(squares: Floats, births: Floats, place: int, nearest: Integers, found: int) -> int:
    """Put a place in order among the ``found`` nearest, and return how many there now are."""
    square, rank = squares[place], found
    while rank > 0:
        other = nonnegative(nearest[rank - 1])
        if squares[other] < square or (squares[other] == square and births[other] > births[place]):
            break
        if rank < len(nearest):
            nearest[rank] = other
        rank -= 1
    if rank < len(nearest):
        nearest[rank] = place
    return min(found + 1, len(nearest))


@kernel.inlined
def search(store: NeighbourStore, slot: int, x: Floats, wanted: int) -> int:
    """Find the nearest of all a slot's examples, and return how many were found."""
    distances(store, slot, x, 0, store.counters[slot, END])
    return gather(store, slot, 0, store.counters[slot, END], 0, wanted)


@kernel.inlined
def vote(store: NeighbourStore, slot: int, found: int) -> int:
    """Fill the ballot with the votes of the nearest examples, each counted by its weight, and return the winner."""
    fill(store.ballot, 0.0)
    bonus = _TIE_BREAK
    for rank in range(found):
        place = store.nearest_places[rank]
        store.ballot[store.labels[slot, place]] += store.attributes[slot, WEIGHT, place] * (1 + bonus)
        bonus /= 2
    return argmax(store.ballot)


@kernel.inlined
def push(store: NeighbourStore, slot: int, place: int, x: Floats, y: int, weight: float, mark: float) -> None:
    """Store an example over another, or in the first free place."""
    for feature in range(len(x)):
        store.points[slot, feature, place] = x[feature]
    store.labels[slot, place] = y
    store.attributes[slot, WEIGHT, place] = weight
    store.attributes[slot, ARRIVAL, place] = store.counters[slot, UPDATES]
    store.attributes[slot, SCORE, place] = mark
    store.counters[slot, END] = max(store.counters[slot, END], place + 1)
    store.high_water[0] = max(store.high_water[0], place + 1)


@kernel.inlined
def end_lesson(store: NeighbourStore, slot: int, gap: int, resumed: int) -> None:
    """Count an example. Whenever a quarter of those stored may be new, take the scales from them.

    The places from ``gap`` up to ``resumed`` are empty.
    """
    counters = store.counters[slot]
    counters[UPDATES] += 1
    if counters[UPDATES] >= counters[_CALIBRATION]:
        labels = store.labels[slot, : counters[END]]
        fill(labels[gap:resumed], UNLABELLED)
        calibrate(store.metric, slot, store.points[slot], labels)
        counters[_CALIBRATION] = counters[UPDATES] + (len(labels) - resumed + gap) // 4


@kernel.noinline
def relocate(store: NeighbourStore, slot: int, source: int, target: int) -> None:
    for feature in range(len(store.probe)):
        store.points[slot, feature, target] = store.points[slot, feature, source]
    for note in range(store.attributes.shape[1]):
        store.attributes[slot, note, target] = store.attributes[slot, note, source]
    store.labels[slot, target] = store.labels[slot, source]


@kernel.inlined
def survey_from(store: NeighbourStore, slot: int, place: int, start: int, end: int) -> None:
    for feature in range(len(store.probe)):
        store.probe[feature] = store.points[slot, feature, place]
    distances(store, slot, store.probe, start, end)


@kernel.noinline
def blend(store: NeighbourStore, slot: int, source: int, target: int, share: float) -> None:
    """Move an example a share of the way to another. It keeps its categories, and takes any value that it lacks."""
    for feature in range(len(store.probe)):
        value, other = store.points[slot, feature, target], store.points[slot, feature, source]
        if value != value:
            store.points[slot, feature, target] = other
        elif other == other and not store.metric.arities[feature]:
            store.points[slot, feature, target] = value + share * (other - value)
