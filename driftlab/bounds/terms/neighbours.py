"""Estimates of λ and of the divergence between two chunks, from the nearest neighbours in their union.

Each example is classified by its neighbours, itself left out: by label for λ, and by chunk for the divergence.
"""

import math

import numpy as np
from numpy.typing import NDArray

from driftlab.core.schema import Flags, Floats, Integers, Labels, Schema
from driftlab.jit import kernel
from driftlab.learners.core.arrays import argmax, fill

_MAX_EXAMPLES = 250
_NEIGHBOURS = 9
_Floats32 = NDArray[np.float32]


def estimate_terms(source: tuple[Floats, Labels], target: tuple[Floats, Labels], schema: Schema) -> tuple[float, float]:
    """λ and half the divergence. Both chunks are subsampled to one size, so that guessing the chunk has error 1/2."""
    count = min(len(source[1]), len(target[1]), _MAX_EXAMPLES)
    chosen = [(x, y, np.arange(count) * len(y) // count) for x, y in (source, target)]
    x, y = np.vstack([x[rows] for x, _, rows in chosen]), np.concatenate([y[rows] for _, y, rows in chosen])
    nominal = np.array([bool(feature.categories) for feature in schema.features])
    present = np.maximum((~np.isnan(x)).sum(axis=0), 1)
    centred = np.nan_to_num(x - np.nansum(x, axis=0) / present)
    deviation = np.sqrt((centred**2).sum(axis=0) / present)
    # A missing number is the mean, and a missing category one more category.
    x = np.where(nominal, np.nan_to_num(x, nan=-1), centred / np.where(deviation == 0, 1, deviation))
    # An odd number, so that the vote between the chunks cannot tie.
    nearest = np.zeros((2 * count, min(_NEIGHBOURS, (count - 1) | 1)), np.int64)
    predictions = np.empty_like(y)
    scratch = np.empty(2 * count, np.float32), np.empty(nearest.shape[1], np.float32), np.empty(len(schema.classes))
    _classify(np.ascontiguousarray(x.T, np.float32), y, nominal, nearest, predictions, *scratch)
    chunk_is_right = ((nearest >= count).mean(axis=1) > 0.5) == (np.arange(2 * count) >= count)
    return 2 * float(np.mean(predictions != y)), max(0.0, 2 * float(chunk_is_right.mean()) - 1)


@kernel.EntryPoint
def _classify(
    columns: _Floats32,
    y: Labels,
    nominal: Flags,
    nearest: Integers,
    predictions: Labels,
    distances: _Floats32,
    smallest: _Floats32,
    votes: Floats,
) -> None:
    for example in range(len(y)):
        for other in range(len(y)):
            distances[other] = 0
        for feature in range(len(columns)):
            value, column = columns[feature, example], columns[feature]
            if nominal[feature]:
                # As far apart as two standardised values are on average.
                for other in range(len(y)):
                    distances[other] += np.float32(2) * (value != column[other])
            else:
                for other in range(len(y)):
                    distances[other] += (value - column[other]) * (value - column[other])
        distances[example] = math.inf
        fill(smallest, math.inf)
        farthest = smallest[0]
        for other in range(len(y)):
            if distances[other] < farthest:
                rank = len(smallest) - 1
                while rank and distances[other] < smallest[rank - 1]:
                    smallest[rank], nearest[example, rank] = smallest[rank - 1], nearest[example, rank - 1]
                    rank -= 1
                smallest[rank], nearest[example, rank] = distances[other], other
                farthest = smallest[-1]
        fill(votes, 0.0)
        for rank in range(len(smallest)):
            votes[y[nearest[example, rank]]] += 1
        predictions[example] = argmax(votes)
