"""Choosing the two features that say most about the class."""

from itertools import combinations

import numpy as np

from driftlab.core.schema import UNLABELLED, Feature, Floats, Integers, Labels

_BINS, _MOST_CATEGORIES = 4, 12
_CANDIDATES = 12


def telling_pair(x: Floats, y: Labels, stretches: Integers, features: tuple[Feature, ...]) -> tuple[int, ...]:
    """By mutual information within stretches of the run, since a rule and its reverse would cancel in the whole.

    Pairs are scored jointly, which finds two features that say nothing singly, as on a checkerboard.
    """
    if len(features) <= 2:
        return tuple(range(len(features)))
    known = y != UNLABELLED
    if not known.any():
        return 0, 1
    x, y, stretches = x[known], y[known], stretches[known]
    bins = [_binned(column, feature) for column, feature in zip(x.T, features, strict=True)]
    singly = np.array([_information(cells, y, stretches) for cells in bins])
    # The first features always take part, in case none stands out by itself.
    candidates = sorted({*np.argsort(-singly, kind="stable")[:_CANDIDATES].tolist(), *range(min(4, len(features)))})
    varied = [index for index in candidates if np.ptp(bins[index])]
    return max(
        combinations(varied if len(varied) > 1 else candidates, 2),
        key=lambda pair: _information(bins[pair[0]] * (_MOST_CATEGORIES + 1) + bins[pair[1]], y, stretches),
    )


def _binned(column: Floats, feature: Feature) -> Integers:
    """A missing value has bin 0."""
    present = ~np.isnan(column)
    bins = np.zeros(len(column), np.int64)
    if feature.categories:
        bins[present] = 1 + column[present] % _MOST_CATEGORIES
    elif present.any():
        cuts = np.quantile(column[present], np.arange(1, _BINS) / _BINS)
        bins[present] = 1 + np.searchsorted(cuts, column[present])
    return bins


def _information(cells: Integers, y: Labels, stretches: Integers) -> float:
    """Less what the same cells seem to say of labels that are out of step with them, as many cells always do."""
    groups = stretches * (cells.max() + 1) + cells
    shuffled = y[np.lexsort((np.arange(len(y)) * 0.6180339887 % 1, stretches))]
    classes = int(y.max()) + 1
    return _disorder(groups * classes + shuffled) - _disorder(groups * classes + y)


def _disorder(codes: Integers) -> float:
    counts = np.unique(codes, return_counts=True)[1]
    return float(-(counts * np.log(counts)).sum())
