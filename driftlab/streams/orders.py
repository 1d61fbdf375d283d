"""The order in which a table's rows are replayed."""

from collections.abc import Callable

import numpy as np

from driftlab.core.schema import UNLABELLED, Floats, Integers, Keys
from driftlab.numeric import rng
from driftlab.tables import Table

Order = Callable[[int, int], Integers]
"""Given a start and a count, the rows as [repeat, step]."""

_MOST_STORED = 1 << 24


def fixed(rows: Integers, repeats: int) -> Order:
    return lambda start, count: np.tile(rows[start : start + count], (repeats, 1))


def shuffled(keys: Keys, rows: int) -> Order:
    """The first repeats keep a whole permutation each. Past a limit on memory, the others work theirs out in parts."""
    stored = np.empty((min(max(_MOST_STORED // rows, 1), len(keys)), rows), np.min_scalar_type(rows))
    for key, order in zip(keys, stored, strict=False):
        order[:] = np.random.default_rng(int(key)).permutation(rows)

    def read(start: int, count: int) -> Integers:
        first, others = stored[:, start : start + count].astype(np.int64), keys[len(stored) :]
        return np.vstack([first, rng.permutation(others, rows, start, first.shape[1])]) if len(others) else first

    return read


def by_class(table: Table) -> Integers:
    return np.lexsort((table.y, table.y == UNLABELLED))


def easy_first(table: Table) -> Integers:
    """Each class from its most typical row to its least, the classes dealt out in proportion, and no label last.

    A row is the more typical, the nearer it is to its own class's mean than to any other's.
    """
    places = np.full(len(table.y), 2.0)
    members = [np.flatnonzero(table.y == label) for label in np.unique(table.y[table.y != UNLABELLED])]
    own, other = np.zeros(len(places)), np.full(len(places), np.inf)
    for rows in members:
        distances = _distances(table, rows)
        own[rows], distances[rows] = distances[rows], np.inf
        np.minimum(other, distances, out=other)
    hardness = own - other if len(members) > 1 else own
    for rows in members:
        places[rows[np.argsort(hardness[rows], kind="stable")]] = (np.arange(len(rows)) + 0.5) / len(rows)
    return np.argsort(places, kind="stable")


def standard_deviation(column: Floats) -> float:
    """The standard deviation of the values that are present."""
    present = column[~np.isnan(column)]
    return float(present.std()) if len(present) else 0.0


def _distances(table: Table, rows: Integers) -> Floats:
    """Every row's squared distance from the mean of some. Numbers are standardised, and categories are indicators."""
    total = np.zeros(len(table.y))
    for feature, column in zip(table.schema.features, table.x.T, strict=True):
        known, own = ~np.isnan(column), column[rows]
        own = own[~np.isnan(own)]
        if feature.categories and len(own):
            shares = np.bincount(own.astype(np.int64), minlength=len(feature.categories)) / len(own)
            total[known] += 1 - 2 * shares[column[known].astype(np.int64)] + (shares**2).sum()
        elif len(own) and (scale := standard_deviation(column)):
            total[known] += ((column[known] - own.mean()) / scale) ** 2
    return total
