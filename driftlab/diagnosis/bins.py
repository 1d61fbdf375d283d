"""Columns as a few bins each, for the tests and for the histograms."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftlab.core.schema import UNLABELLED, Feature, Flags, Floats, Labels

BINS = 16
MISSING = BINS
"""The bin after the last."""

Codes = NDArray[np.int8]

_BARS = 20
_OUTLYING = 0.005


class Histogram(NamedTuple):
    edges: tuple[float, ...]
    """Of a numeric feature's bars. The outer two also hold all that lies beyond them."""
    names: tuple[str, ...]
    """Of the bars of a nominal feature, or of a numeric one with few values."""
    before: tuple[float, ...]
    """The share of the period's examples in each bar."""
    after: tuple[float, ...]
    missing: tuple[float, float]
    """The share with no value, before and after."""


def label_column(y: Labels) -> Floats:
    return np.where(y == UNLABELLED, np.nan, y)


def binned(values: Floats, nominal: bool) -> Codes:
    """Quantiles of both periods together, or the commonest categories with all others in the last bin."""
    codes, present = np.full(len(values), MISSING, np.int8), ~np.isnan(values)
    distinct, inverse, counts = np.unique(values[present], return_inverse=True, return_counts=True)
    if len(distinct) <= BINS:
        codes[present] = inverse
    elif nominal:
        codes[present] = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), BINS - 1)[inverse]
    else:
        codes[present] = ((counts.cumsum() - counts / 2) * BINS / len(inverse)).astype(np.int8)[inverse]
    return codes


def histogram(values: Floats, feature: Feature, late: Flags) -> Histogram:
    present = ~np.isnan(values)
    known, distinct = values[present], np.unique(values[present])
    edges, names = np.empty(0), list[str]()
    if feature.categories or len(distinct) <= BINS:
        bars = binned(known, nominal=True).astype(np.int64)
        held = (np.unique(known[bars == bar]) for bar in range(min(len(distinct), BINS)))
        digits = _digits(distinct[:BINS])
        names = [_name(one[0], feature, digits) if len(one) == 1 else f"{len(one):,} others" for one in held]
    else:
        edges = _edges(known, distinct)
        bars = np.searchsorted(edges[1:-1], known, side="right")
    before, after = (
        tuple((np.bincount(bars[side[present]], minlength=max(len(names), len(edges) - 1)) / side.sum()).tolist())
        for side in (~late, late)
    )
    missing = float(np.mean(~present[~late])), float(np.mean(~present[late]))
    return Histogram(tuple(edges.tolist()), tuple(names), before, after, missing)


def _edges(known: Floats, distinct: Floats) -> Floats:
    low, high = np.quantile(known, (_OUTLYING, 1 - _OUTLYING), method="nearest")
    low, high = (low, high) if low < high else distinct[[0, -1]]
    gaps = np.diff(distinct[(distinct >= low) & (distinct <= high)])
    if gaps.max() > 1.01 * gaps.min():
        return np.linspace(low, high, _BARS + 1)
    # Evenly spaced values, such as ages, get as many to each bar, or else the bars would make a comb.
    each = len(gaps) // _BARS + 1
    return low + gaps.mean() * (each * np.arange(len(gaps) // each + 2) - 0.5)


def _digits(distinct: Floats) -> int:
    """Enough to tell these values apart."""
    return next(count for count in range(6, 18) if len({f"{one:.{count}g}" for one in distinct}) == len(distinct))


def _name(value: float, feature: Feature, digits: int) -> str:
    return feature.categories[int(value)] if feature.categories else f"{value:.{digits}g}"
