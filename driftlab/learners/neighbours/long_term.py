"""The upkeep of SAM-kNN's long-term memory: cleaning out contradictions, and halving by clustering."""

import math

import numpy as np

from driftlab.core.schema import Integers
from driftlab.jit import kernel
from driftlab.learners.neighbours.store import (
    SCORE,
    UPDATES,
    WEIGHT,
    NeighbourStore,
    blend,
    gather,
    relocate,
    survey_from,
)
from driftlab.numeric import rng


@kernel.noinline
def agreement(store: NeighbourStore, slot: int, found: int, y: int) -> float:
    """The squared distance to the farthest of the neighbours just found that has class ``y``, or else 0."""
    radius = 0.0
    for rank in range(found):
        if store.labels[slot, store.nearest_places[rank]] == y:
            radius = store.squares[store.nearest_places[rank]]
    return radius


@kernel.noinline
def clean(store: NeighbourStore, slot: int, found: int, y: int, radius: float, end: int) -> int:
    """Drop the neighbours just found that contradict ``y`` within a radius. Return the new end of their run."""
    nearest = store.nearest_places
    for rank in range(found):
        place = nearest[rank]
        if store.labels[slot, place] != y and store.squares[place] <= radius:
            end -= 1
            relocate(store, slot, end, place)
            store.squares[place] = store.squares[end]
            for later in range(rank + 1, found):
                if nearest[later] == end:
                    nearest[later] = place
    return end


@kernel.noinline
def sift(store: NeighbourStore, slot: int, first: int, start: int, end: int, k: int) -> int:
    """Clean the places from ``first`` to ``start`` by each one from there to ``end``. Return where those left end."""
    left = start
    for place in range(start, end):
        y = int(store.labels[slot, place])
        survey_from(store, slot, place, start, end)
        found = gather(store, slot, start, place, gather(store, slot, place + 1, end, 0, k), k)
        radius = agreement(store, slot, found, y)
        survey_from(store, slot, place, first, left)
        left = clean(store, slot, gather(store, slot, first, left, 0, k), y, radius, left)
    return left


@kernel.noinline
def halve(store: NeighbourStore, slot: int, end: int, key: np.uint64, owners: Integers) -> int:
    """Replace each class among the first places by half as many cluster means, and return how many are left."""
    labels, weights, gaps = store.labels[slot], store.attributes[slot, WEIGHT], store.attributes[slot, SCORE]
    draws = store.counters[slot, UPDATES] * store.most_places
    for label in range(len(store.ballot)):
        members = 0
        for place in range(end):
            gaps[place] = 1.0 if labels[place] == label else 0.0
            members += int(labels[place] == label)
        spread = float(members)
        # k-means++: a seed is drawn with a chance in proportion to its squared distance from the earlier ones.
        for turn in range(max(members // 2, min(members, 1))):
            seed, left = -1, rng.uniform(key, draws) * spread
            draws += 1
            for place in range(end):
                if gaps[place] > 0 and left >= 0:
                    seed, left = place, left - gaps[place]
            if seed < 0:
                break
            survey_from(store, slot, seed, 0, end)
            store.squares[seed], spread = 0.0, 0.0
            for place in range(end):
                if store.squares[place] < (math.inf if turn == 0 and labels[place] == label else gaps[place]):
                    gaps[place], owners[place] = store.squares[place], seed
                spread += gaps[place]

    sizes = gaps
    for place in range(end):
        sizes[place] = 1.0
    for place in range(end):
        seed = owners[place]
        if seed != place:
            weights[seed] += weights[place]
            sizes[seed] += 1
            blend(store, slot, place, seed, weights[place] / weights[seed])
    kept = 0
    for place in range(end):
        if owners[place] == place:
            weights[place] /= sizes[place]
            relocate(store, slot, place, kept)
            kept += 1
    return kept
