"""Mapping the classes of a line or a plane with few questions, by looking closer only where the class changes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Flags, Floats, Labels
from driftlab.simulation.engine.block_size import work_clock
from driftlab.simulation.space.feature_ranges import Range

Classify = Callable[[Floats], Labels]
"""The class at each of some places, given as [place, axis]."""

_FIRST_CELLS = 8


class Effort(NamedTuple):
    """Cells are counted along each axis of a plane. A line has eight times as many."""

    even: int
    """Up to so many cells every corner is asked about, so nothing wider than one of them is missed."""
    finest: int
    seconds: float = math.inf
    """A closer look is left out if it would end later than this."""
    patient: bool = True


@dataclass(frozen=True, eq=False)
class DecisionGrid:
    extent: tuple[Range, ...]
    labels: Labels
    """The class at each corner of a regular grid, as [across] or [across, up]."""
    asked: int
    """Every corner of a grid of so many cells was asked about. Finer ones were, near a change of class."""
    complete: bool
    """False if time ran out."""

    def coordinates(self, axis: int) -> Floats:
        return np.linspace(*self.extent[axis], len(self.labels))

    def at(self, places: Floats) -> Labels:
        """The class at the corner nearest to each place."""
        low, high = np.array(self.extent).T
        last = len(self.labels) - 1
        return self.labels[tuple(np.rint((places - low) / (high - low) * last).clip(0, last).astype(int).T)]

    def refined(self, nodes: int) -> Labels:
        """The labels on a grid with so many corners a side."""
        nearest = np.rint(np.linspace(0, len(self.labels) - 1, nodes)).astype(int)
        return self.labels[np.ix_(*[nearest] * self.labels.ndim)]


def map_classes(classify: Classify, extent: tuple[Range, ...], effort: Effort, compiled: bool = False) -> DecisionGrid:
    clock = work_clock(compiled)
    axes, began = len(extent), clock()
    even, finest = (cells * (8 if axes == 1 else 1) for cells in effort[:2])
    low, high = np.array(extent).T
    labels = np.zeros((_FIRST_CELLS + 1,) * axes, np.int16)
    finer, wanted, pace = labels, np.ones(labels.shape, bool), 0.0
    while True:
        corners, asking = np.argwhere(wanted), clock()
        if pace and asking - began + pace * len(corners) > effort.seconds:
            return DecisionGrid(extent, labels, min(even, len(labels) - 1), complete=False)
        if len(corners):
            finer[wanted] = classify(low + corners * ((high - low) / (len(finer) - 1)))
            pace = (clock() - asking) / len(corners)
        labels = finer
        if len(labels) > finest:
            return DecisionGrid(extent, labels, even, complete=True)
        finer, wanted = _halved(labels, np.ones(labels.shape, bool) if len(labels) <= even else _at_changes(labels))


def _at_changes(labels: Labels) -> Flags:
    """The corners that differ from a neighbour."""
    found = np.zeros(labels.shape, bool)
    for axis in range(labels.ndim):
        along, marks = labels.swapaxes(0, axis), found.swapaxes(0, axis)
        differs = along[1:] != along[:-1]
        marks[1:] |= differs
        marks[:-1] |= differs
    return found


def _halved(labels: Labels, doubtful: Flags) -> tuple[Labels, Flags]:
    """The grid with its cells halved, and those of its new corners that lie beside a doubtful one."""
    fine = np.arange(2 * len(labels) - 1)
    for axis in range(labels.ndim):
        labels = labels.take(fine // 2, axis)
        doubtful = doubtful.take(fine // 2, axis) | doubtful.take((fine + 1) // 2, axis)
    doubtful[(slice(None, None, 2),) * labels.ndim] = False
    return labels, doubtful
