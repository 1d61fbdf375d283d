"""Change points inside the periods, told apart from the wandering of a stationary column.

A stationary column does again whatever it did once. So a column may have two change points at most, which is a jump,
two jumps or an excursion, and they count only if they dwarf all else that it does.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from driftlab.core.progress import ProgressCallback
from driftlab.core.schema import Floats, Integers
from driftlab.diagnosis.bins import BINS, MISSING, Codes
from driftlab.diagnosis.block_length import Cuts, autocorrelation_time, residuals

_CELLS, _SHORTEST_CELL = 32, 4
_GRID_LOSS = 0.8
"""The share of its deviance that a cut is taken to keep when it is moved to the grid."""
_SIGNIFICANCE = 1e-6
"""For independent rows, shared among the columns: 0.001, divided among the thousand or so pairs of cuts."""
_LEAST_DEVIANCE, _DEVIANCE_A_DOUBLING = 55.0, 2.0
"""For each autocorrelation time, and how that grows with the number of columns. Autoregressions reach about 30."""
_LEAST_RATIO, _LEAST_RIVAL = 5.0, 8.0
_LEAST_RECURRENCE, _RECURRENCE, _NEGLIGIBLE = 25.0, 15.0, 0.02
"""A recurrence counts from this deviance: in all, for each autocorrelation time, and of the gain."""
_LEAST_JUMP, _LEAST_SEPARATION = 2.0, 3.0
_SHORTEST_SEGMENT, _SHORTEST_SHARE = 10, 0.005
_MOST_SHARED = 4
_GIVEN_PLACE, _SECOND_CUT = 0.5, 0.3
"""The shares of the usual evidence that these need."""


class Segmentation(NamedTuple):
    cuts: Cuts = ()
    """The number of rows before each change point."""
    differs: bool = False
    """Whether these changes make the periods differ. They need not, if there is one in each."""


def segment(
    columns: Sequence[Floats], codes: Codes, nominal: Sequence[bool], boundary: int, report: ProgressCallback
) -> list[Segmentation]:
    """Each column of [column, row], given as values and as bins. The later period starts at row ``boundary``."""
    searches = [_Search(column, boundary, len(codes)) for column in codes]
    found = list[Cuts]()
    for search, values, unordered in zip(searches, columns, nominal, strict=True):
        report("Looking for changes inside the periods", len(found) / len(codes))
        found.append((() if unordered else _jumps(values, boundary)) or search.best())
    # Columns often change together, and a place that is given needs less evidence than one that was searched for.
    shared = [cuts for cuts, _ in Counter(filter(None, found)).most_common(_MOST_SHARED)]
    for index, search in enumerate(searches):
        report("Looking for changes inside the periods", None)
        if shared and not found[index]:
            one = max(((cut,) for cuts in shared for cut in cuts), key=search.gain)
            found[index] = search.chosen(one, max(shared, key=search.gain), _GIVEN_PLACE)
    return [Segmentation(cuts, search.differs(cuts)) for cuts, search in zip(found, searches, strict=True)]


def changed_rows(codes: Codes, cuts: Cuts, boundary: int) -> slice:
    """Of the segments that cuts make in a period, the one that is least like the other period."""

    def deviance(rows: slice) -> float:
        other = codes[boundary:] if rows.start < boundary else codes[:boundary]
        counts = np.array([np.bincount(part, minlength=MISSING + 1) for part in (codes[rows], other)])
        return float(_likelihood(counts).sum() - _likelihood(counts.sum(axis=0)))

    edges = sorted({0, *cuts, boundary, len(codes)})
    return max((slice(*ends) for ends in pairwise(edges) if set(ends) & set(cuts)), key=deviance)


class _Search:
    """For the cuts that most raise the multinomial likelihood of a column's bins, so any kind of change counts."""

    def __init__(self, codes: Codes, boundary: int, columns: int) -> None:
        self._codes, self._boundary, self._columns = codes, boundary, columns
        self._freedom = len(np.unique(codes)) - 1

    def best(self) -> Cuts:
        early, late = _scan(self._codes, 0, self._boundary), _scan(self._codes, self._boundary, len(self._codes))
        both = early[0][0] + late[0][0], early[0][1] + late[0][1]
        candidates = max(early[0], late[0]), max(early[1], late[1], both)
        if all(gain < _GRID_LOSS * self._by_chance(count) for count, (gain, _) in enumerate(candidates, 1)):
            return ()
        one, two = (self._refined(cuts) for _, cuts in candidates)
        return self.chosen(one, two, 1.0)

    def chosen(self, one: Cuts, two: Cuts, strictness: float) -> Cuts:
        """The single cut, the pair or neither."""
        order = (two, one) if self._significant(self.gain(two) - self.gain(one), two, _SECOND_CUT) else (one, two)
        return next((cuts for cuts in order if self._stands_out(cuts, strictness)), ())

    def gain(self, cuts: Cuts) -> float:
        """The deviance that cuts remove."""
        return self._fit(self._edges(cuts)) - self._fit(self._edges(()))

    def _stands_out(self, cuts: Cuts, strictness: float) -> bool:
        """From the dependence that is left between the cuts, and from the best that further cuts could do."""
        gain = self.gain(cuts)
        if gain <= self._by_chance(len(cuts)):
            return False
        rival = max(_scan(self._codes, *ends)[1][0] for ends in pairwise(self._edges(cuts)))
        # Even among independent rows, the best of many cuts removes some deviance for each degree of freedom.
        ratio = (gain - len(cuts) * self._freedom) / max(rival - 1.5 * self._freedom, _LEAST_RIVAL)
        if ratio <= strictness * _LEAST_RATIO or not self._significant(gain, cuts, strictness):
            return False
        return self._recurrence(cuts) < max(_LEAST_RECURRENCE, _RECURRENCE * self._span(cuts), _NEGLIGIBLE * gain)

    def _recurrence(self, cuts: Cuts) -> float:
        """The deviance of the run of rows that most favours the law of another segment over that of its own."""
        parts = np.split(self._codes, self._edges(cuts)[1:-1])
        logs = [np.log((np.bincount(part, minlength=MISSING + 1) + 1) / (len(part) + MISSING + 1)) for part in parts]
        sums = (
            np.cumsum(np.append(0, (other - own)[part]))
            for part, own in zip(parts, logs, strict=True)
            for other in logs
        )
        return 2 * max(float((one - np.minimum.accumulate(one)).max()) for one in sums)

    def differs(self, cuts: Cuts) -> bool:
        if not cuts or (cuts[0] < self._boundary) == (cuts[-1] < self._boundary):
            return bool(cuts)
        return self._significant(self._fit(self._edges(())) - self._fit([0, len(self._codes)]), cuts, _GIVEN_PLACE)

    def _significant(self, deviance: float, cuts: Cuts, strictness: float) -> bool:
        least = strictness * (_LEAST_DEVIANCE + _DEVIANCE_A_DOUBLING * np.log2(self._columns))
        return bool(deviance > self._by_chance(1) and deviance > least * self._span(cuts))

    def _by_chance(self, count: int) -> float:
        from scipy.special import chdtri

        return float(chdtri(max(count * self._freedom, 1), _SIGNIFICANCE / self._columns))

    def _span(self, cuts: Cuts) -> float:
        """The longest autocorrelation time between the cuts: of the level, the spread, or any one bin."""
        codes = self._codes
        series = codes, np.abs(codes - np.median(codes)), *(codes == code for code in np.unique(codes))
        left = (residuals(one, (*cuts, self._boundary)) for one in series)
        return max([1.0, *(autocorrelation_time(one) for one in left if one.any())])

    def _edges(self, cuts: Cuts) -> list[int]:
        return sorted({0, *cuts, self._boundary, len(self._codes)})

    def _fit(self, edges: list[int]) -> float:
        return float(sum(_likelihood(np.bincount(self._codes[start:end])) for start, end in pairwise(edges)))

    def _refined(self, cuts: Cuts) -> Cuts:
        """Each cut moved from the grid to the best row between its neighbours."""
        edges = self._edges(cuts)
        inner = [index for index in range(1, len(edges) - 1) if edges[index] != self._boundary]
        for index in inner:
            running = np.cumsum(self._codes[edges[index - 1] : edges[index + 1], None] == np.arange(BINS + 1), axis=0)
            fits = _likelihood(running[:-1]) + _likelihood(running[-1] - running[:-1])
            edges[index] = edges[index - 1] + 1 + int(fits.argmax())
        return tuple(edges[index] for index in inner)


def _scan(codes: Codes, start: int, end: int) -> list[tuple[float, Cuts]]:
    """The best cut of these rows on a grid, and the best pair, each after the deviance that it removes."""
    cells = min(max((end - start) // _SHORTEST_CELL, 1), _CELLS)
    places = np.arange(end - start) * cells // (end - start)
    counts = np.bincount((places + 1) * (MISSING + 1) + codes[start:end], minlength=(cells + 1) * (MISSING + 1))
    running, edges = counts.reshape(cells + 1, -1).cumsum(axis=0), start + np.searchsorted(places, np.arange(cells))
    first, second = np.triu_indices(cells)
    heads, tails = _likelihood(running), _likelihood(running[-1] - running)
    gains = heads[first] + _likelihood(running[second] - running[first]) + tails[second] - heads[-1]
    # In the first pairs one cut is at the start, where it cuts nothing.
    chosen = gains[:cells].argmax(), gains.argmax()
    return [(float(gains[one]), (int(edges[first[one]]), int(edges[second[one]]))) for one in chosen]


def _likelihood(counts: Integers) -> Floats:
    """Twice the log-likelihood of the counts along the last axis, at their own shares."""
    total = counts.sum(axis=-1)
    return 2 * ((counts * np.log(np.maximum(counts, 1))).sum(axis=-1) - total * np.log(np.maximum(total, 1)))


def _jumps(values: Floats, boundary: int) -> Cuts:
    """Steps between neighbouring rows that are far larger than any other, and lead to a level far from the last.

    In a slowly wandering column these are plain, though it has too few independent stretches for its bins to tell.
    """
    rows = np.flatnonzero(~np.isnan(values))
    known, middle = values[rows], int(np.searchsorted(rows, boundary))
    shortest = max(_SHORTEST_SEGMENT, _SHORTEST_SHARE * len(rows))
    if len(rows) < 2 * shortest:
        return ()
    steps = np.abs(np.diff(known, prepend=known[0]))
    steps[middle : middle + 1] = 0
    largest = np.argsort(-steps)[:3]
    for count in (2, 1):
        places = sorted(largest[:count].tolist())
        if steps[places].min() > _LEAST_JUMP * steps[largest[count]]:
            edges = sorted({0, *places, middle, len(rows)})
            sides = [
                (known[a:b], known[b:c]) for a, b, c in zip(edges, edges[1:], edges[2:], strict=False) if b in places
            ]
            if all(_separated(*pair, shortest) for pair in sides):
                return tuple(rows[places].tolist())
    return ()


def _separated(one: Floats, other: Floats, shortest: float) -> bool:
    gap = abs(one.mean() - other.mean())
    return bool(min(len(one), len(other)) >= shortest and gap > _LEAST_SEPARATION * max(one.std(), other.std()))
