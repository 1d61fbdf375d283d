"""Comparing a score between the periods, only among rows that are alike."""

from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Flags, Floats, Integers

_LARGEST_CELL = 8


def cells_of(points: Floats) -> Integers:
    """Groups of a few near neighbours, made by cutting in two across the widest coordinate, again and again."""
    cells, waiting, count = np.zeros(len(points), np.int64), [np.arange(len(points))], 0
    while waiting:
        rows = waiting.pop()
        own = points[rows]
        if len(rows) > _LARGEST_CELL:
            widest = own[:, own.var(axis=0).argmax()]
            low = widest < widest.mean()
            if 0 < low.sum() < len(rows):
                waiting += [rows[low], rows[~low]]
                continue
        cells[rows], count = count, count + 1
    return cells


class Contrast(NamedTuple):
    difference: float
    """How much higher the score is after than before, within a cell."""
    z: float
    """The same in standard errors."""
    rows: float
    """How many rows, evenly split between the periods, the comparison is worth."""

    def less(self, correlation: float) -> "Contrast":
        """What is left beyond a correlation of this size between score and period."""
        return self._replace(z=self.z - correlation * self.rows**0.5)


def contrast(scores: Floats, late: Flags, cells: Integers, blocks: Integers | None) -> Contrast:
    """The standard error is that of shuffling the periods within each cell. A cell of one period adds nothing.

    Given the blocks of dependent rows, it is widened by as much as their sums vary more than independent rows' would.
    """
    sizes = np.bincount(cells)
    when, what = (one - (np.bincount(cells, one) / np.maximum(sizes, 1))[cells] for one in (late * 1.0, scores))
    variance = float((np.bincount(cells, when**2) * np.bincount(cells, what**2) / np.maximum(sizes - 1, 1)).sum())
    if variance < 1e-18:
        return Contrast(0.0, 0.0, 0)
    terms = when * what
    if blocks is not None:
        spread = terms - terms.mean()
        count = len(np.unique(blocks))
        between = (np.bincount(blocks, spread) ** 2).sum() * count / max(count - 1, 1)
        variance *= max(between / max(spread @ spread, 1e-18), 1)
    weight = float(when @ when)
    return Contrast(float(terms.sum() / weight), float(terms.sum() / np.sqrt(variance)), 4 * weight)
