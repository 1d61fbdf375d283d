"""Comparing a score between the periods, only among similar rows."""

from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Flags, Floats, Integers

_MAX_CELL_SIZE = 8


def group_neighbours(points: Floats) -> Integers:
    """The cell of each point, in a k-d tree that splits the coordinate of greatest variance at its mean."""
    cells, stack, count = np.zeros(len(points), np.int64), [np.arange(len(points))], 0
    while stack:
        rows = stack.pop()
        cell_points = points[rows]
        if len(rows) > _MAX_CELL_SIZE:
            widest = cell_points[:, cell_points.var(axis=0).argmax()]
            low = widest < widest.mean()
            if 0 < low.sum() < len(rows):
                stack += [rows[low], rows[~low]]
                continue
        cells[rows], count = count, count + 1
    return cells


class Contrast(NamedTuple):
    difference: float
    """How much higher the score is after than before, within a cell."""
    z: float
    """The same, in standard errors."""
    rows: float
    """The effective sample size, in rows evenly split between the periods."""

    def discounted(self, correlation: float) -> "Contrast":
        """The evidence that is left beyond a correlation of this size between score and period."""
        return self._replace(z=self.z - correlation * self.rows**0.5)


def contrast(scores: Floats, is_after: Flags, cells: Integers, blocks: Integers | None) -> Contrast:
    """The standard error is that of shuffling the periods within each cell. A cell of one period adds nothing.

    Given the blocks of dependent rows, it is widened by as much as their sums vary more than independent rows' would.
    """
    sizes = np.bincount(cells)
    variables = is_after * 1.0, scores
    period, score = (values - (np.bincount(cells, values) / np.maximum(sizes, 1))[cells] for values in variables)
    variance = float((np.bincount(cells, period**2) * np.bincount(cells, score**2) / np.maximum(sizes - 1, 1)).sum())
    if variance < 1e-18:
        return Contrast(0.0, 0.0, 0)
    terms = period * score
    if blocks is not None:
        spread = terms - terms.mean()
        count = len(np.unique(blocks))
        between = (np.bincount(blocks, spread) ** 2).sum() * count / max(count - 1, 1)
        variance *= max(between / max(spread @ spread, 1e-18), 1)
    weight = float(period @ period)
    return Contrast(float(terms.sum() / weight), float(terms.sum() / np.sqrt(variance)), 4 * weight)
