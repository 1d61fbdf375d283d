"""SAM-kNN's long-term memory: cleaning it of contradictions, and compressing it by clustering."""

import math

import numpy as np

from driftlab.core.schema import Integers
from driftlab.jit import kernel
from driftlab.learners.neighbours.store import SCORE, UPDATES, WEIGHT, NeighbourStore
from driftlab.numeric import rng


@kernel.noinline
def cleaning_radius(store: NeighbourStore, slot: int, count: int, y: int) -> float:
    """Return the squared distance to the farthest of the neighbours just found that has class ``y``, or else 0."""
    radius = 0.0
    for rank in range(count):
        if store.labels[slot, store.neighbours[rank]] == y:
            radius = store.sq_distances[store.neighbours[rank]]
    return radius


@kernel.noinline
def clean(store: NeighbourStore, slot: int, count: int, y: int, radius: float, end: int) -> int:
    """Drop the neighbours just found that contradict ``y`` within a radius. Return the new end of their range."""
    nearest = store.neighbours
    for rank in range(count):
        index = nearest[rank]
        if store.labels[slot, index] != y and store.sq_distances[index] <= radius:
            end -= 1
            store.move_example(slot, end, index)
            store.sq_distances[index] = store.sq_distances[end]
            for later in range(rank + 1, count):
                if nearest[later] == end:
                    nearest[later] = index
    return end


@kernel.noinline
def clean_against_window(store: NeighbourStore, slot: int, first: int, start: int, end: int, k: int) -> int:
    """Clean the range ``first:start`` against each example of the window ``start:end``, and return its new end."""
    left = start
    for index in range(start, end):
        y = int(store.labels[slot, index])
        store.measure_from_stored(slot, index, start, end)
        count = store.select_nearest(slot, start, index, store.select_nearest(slot, index + 1, end, 0, k), k)
        radius = cleaning_radius(store, slot, count, y)
        store.measure_from_stored(slot, index, first, left)
        left = clean(store, slot, store.select_nearest(slot, first, left, 0, k), y, radius, left)
    return left


@kernel.noinline
def compress_by_clustering(store: NeighbourStore, slot: int, end: int, key: np.uint64, cluster_of: Integers) -> int:
    """Replace each class among the first ``end`` examples by half as many cluster means, and return the new end."""
    labels, weights, distances = store.labels[slot], store.attributes[slot, WEIGHT], store.attributes[slot, SCORE]
    draws = store.counters[slot, UPDATES] * store.max_size
    for label in range(len(store.votes)):
        members = 0
        for index in range(end):
            distances[index] = 1.0 if labels[index] == label else 0.0
            members += int(labels[index] == label)
        distance_sum = float(members)
        # k-means++: a seed is drawn with probability proportional to its squared distance from the earlier ones.
        for cluster in range(max(members // 2, min(members, 1))):
            seed, left = -1, rng.uniform(key, draws) * distance_sum
            draws += 1
            for index in range(end):
                if distances[index] > 0 and left >= 0:
                    seed, left = index, left - distances[index]
            if seed < 0:
                break
            store.measure_from_stored(slot, seed, 0, end)
            store.sq_distances[seed], distance_sum = 0.0, 0.0
            for index in range(end):
                closest = math.inf if cluster == 0 and labels[index] == label else distances[index]
                if store.sq_distances[index] < closest:
                    distances[index], cluster_of[index] = store.sq_distances[index], seed
                distance_sum += distances[index]

    sizes = distances
    for index in range(end):
        sizes[index] = 1.0
    for index in range(end):
        seed = cluster_of[index]
        if seed != index:
            weights[seed] += weights[index]
            sizes[seed] += 1
            store.interpolate(slot, index, seed, weights[index] / weights[seed])
    kept = 0
    for index in range(end):
        if cluster_of[index] == index:
            weights[index] /= sizes[index]
            store.move_example(slot, index, kept)
            kept += 1
    return kept
