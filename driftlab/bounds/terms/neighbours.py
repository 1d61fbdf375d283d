"""Estimates of λ and of the divergence between two chunks, from the nearest neighbours in their union.

Each example is classified by its neighbours, itself left out: by label for λ, and by chunk for the divergence.
"""

import math

import numpy as np
from numpy.typing import NDArray

from driftlab.core.schema import Flags, Floats, Integers, Labels, Schema
from driftlab.jit import kernel
from driftlab.learners.core.arrays import argmax, fill

_MOST_EXAMPLES = 250
_NEIGHBOURS = 9
_Singles = NDArray[np.float32]


def estimates(source: tuple[Floats, Labels], target: tuple[Floats, Labels], schema: Schema) -> tuple[float, float]:
    """λ and half the divergence. Both chunks are thinned evenly to one size, so that guessing the chunk errs half."""
    count = min(len(source[1]), len(target[1]), _MOST_EXAMPLES)
    chosen = [(x, y, np.arange(count) * len(y) // count) for x, y in (source, target)]
    x, y = np.vstack([x[rows] for x, _, rows in chosen]), np.concatenate([y[rows] for _, y, rows in chosen])
    nominal = np.array([bool(feature.categories) for feature in schema.features])
    present = np.maximum((~np.isnan(x)).sum(axis=0), 1)
    centred = np.nan_to_num(x - np.nansum(x, axis=0) / present)
    spread = np.sqrt((centred**2).sum(axis=0) / present)
    # A missing number is the mean, and a missing category one more category.
    x = np.where(nominal, np.nan_to_num(x, nan=-1), centred / np.where(spread == 0, 1, spread))
    # An odd number, so that the vote between the chunks cannot tie.
    nearest = np.zeros((2 * count, min(_NEIGHBOURS, (count - 1) | 1)), np.int64)
    guesses = np.empty_like(y)
    scratch = np.empty(2 * count, np.float32), np.empty(nearest.shape[1], np.float32), np.empty(len(schema.classes))
    _classify(np.ascontiguousarray(x.T, np.float32), y, nominal, nearest, guesses, *scratch)
    told_apart = ((nearest >= count).mean(axis=1) > 0.5) == (np.arange(2 * count) >= count)
    return 2 * float(np.mean(guesses != y)), max(0.0, 2 * float(told_apart.mean()) - 1)


@kernel.EntryPoint
def _classify(
    columns: _Singles,
    y: Labels,
    nominal: Flags,
    nearest: Integers,
    guesses: Labels,
    distances: _Singles,
    least: _Singles,
    votes: Floats,
) -> None:
    for example in range(len(y)):
        for other in range(len(y)):
            distances[other] = 0
        for feature in range(len(columns)):
            own, column = columns[feature, example], columns[feature]
            if nominal[feature]:
                # As far apart as two standardised values are on average.
                for other in range(len(y)):
                    distances[other] += np.float32(2) * (own != column[other])
            else:
                for other in range(len(y)):
                    distances[other] += (own - column[other]) * (own - column[other])
        distances[example] = math.inf
        fill(least, math.inf)
        farthest = least[0]
        for other in range(len(y)):
            if distances[other] < farthest:
                place = len(least) - 1
                while place and distances[other] < least[place - 1]:
                    least[place], nearest[example, place] = least[place - 1], nearest[example, place - 1]
                    place -= 1
                least[place], nearest[example, place] = distances[other], other
                farthest = least[-1]
        fill(votes, 0.0)
        for place in range(len(least)):
            votes[y[nearest[example, place]]] += 1
        guesses[example] = argmax(votes)
