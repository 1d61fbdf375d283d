"""Exact distributions of an example with one input and two classes, and the distances between them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Flags, Floats, Integers
from driftlab.jit import kernel


@kernel.state
class Distributions(NamedTuple):
    """One distribution in each row: intervals on which the input is uniform, or point masses, with their labels.

    The pieces are alike in all repeats. The points stay put, but each repeat has its own labels for them.
    """

    edges: Floats
    """[row, piece + 1]"""
    masses: Floats
    """[row, piece]"""
    ones: Flags
    """[row, piece]: whether the target is 1 there."""
    excess: Floats
    """[row, piece + 1]: up to each edge, the mass where the target is 0 less that where it is 1."""
    points: Floats
    point_masses: Floats
    """[row, point]"""
    point_ones: Flags
    """[repeat, point]"""
    noise: Floats
    """[row]"""

    def excess_at(self, row: int, x: float) -> float:
        """``excess`` anywhere between the outer edges."""
        low, high = 0, self.edges.shape[1] - 1
        if x >= self.edges[row, high]:
            return self.excess[row, high]
        while high - low > 1:
            middle = (low + high) // 2
            if self.edges[row, middle] <= x:
                low = middle
            else:
                high = middle
        share = (x - self.edges[row, low]) / (self.edges[row, high] - self.edges[row, low])
        return self.excess[row, low] + share * (self.excess[row, high] - self.excess[row, low])

    def target_mass(self, row: int) -> float:
        """The mass of the pieces where the target is 1. With the excess, it gives any hypothesis's disagreement."""
        return (1 - self.excess[row, -1]) / 2

    def risk(self, row: int, disagreement: float) -> float:
        """The probability of a mistake, given the mass on which a hypothesis differs from the target."""
        # Rounding error in a disagreement that should be 0 would stretch a log axis.
        return self.noise[row] + (1 - 2 * self.noise[row]) * (0.0 if disagreement < 1e-14 else disagreement)


DistributionsAt = Callable[[Integers], Distributions]
"""The distributions of the examples at these steps, counted from 1."""


def piecewise_uniform(edges: Floats, masses: Floats, ones: Flags, noise: Floats) -> Distributions:
    excess = np.zeros(edges.shape)
    np.cumsum(np.where(ones, -masses, masses), axis=1, out=excess[:, 1:])
    pieces = np.ascontiguousarray(edges), np.ascontiguousarray(masses), np.ascontiguousarray(ones)
    points = np.empty(0), np.empty((len(edges), 0)), np.empty((0, 0), bool)
    return Distributions(*pieces, excess, *points, noise)


def discrete(points: Floats, masses: Floats, ones: Flags) -> Distributions:
    empty = np.empty((len(masses), 0))
    return Distributions(empty, empty, empty.astype(bool), empty, points, masses, ones, np.zeros(len(masses)))


class DriftMagnitude(NamedTuple):
    """Total variation distances from the distribution of the example before."""

    steps: Integers
    inputs: Floats
    """Virtual drift: between the distributions of the input alone."""
    rule: Floats
    """Real drift: what the change of target and noise would come to if the inputs stayed as they are now."""
    joint: Floats


def exact_drift_magnitude(distributions_at: DistributionsAt, steps: Integers) -> DriftMagnitude:
    steps = steps[steps > 1]
    before, after = distributions_at(steps - 1), distributions_at(steps)
    if len(after.points):
        inputs = np.abs(after.point_masses - before.point_masses).sum(axis=1) / 2
        return DriftMagnitude(steps, inputs, np.zeros(len(steps)), inputs)
    edges = np.sort(np.hstack([before.edges, after.edges]), axis=1)
    (old, was), (new, now) = _refined(before, edges), _refined(after, edges)
    # The probability, before and after, of the label that the target now gives.
    had, has = np.where(was == now, 1 - before.noise[:, None], before.noise[:, None]), 1 - after.noise[:, None]
    return DriftMagnitude(
        steps,
        np.abs(new - old).sum(axis=1) / 2,
        (new * np.abs(has - had)).sum(axis=1),
        (np.abs(has * new - had * old) + np.abs((1 - has) * new - (1 - had) * old)).sum(axis=1) / 2,
    )


def _refined(distributions: Distributions, edges: Floats) -> tuple[Floats, Flags]:
    """The masses and labels of the pieces between edges that include the distributions' own."""
    pieces = np.zeros((len(edges), edges.shape[1] - 1), np.int64)
    for inner in distributions.edges.T[1:-1]:
        pieces += edges[:, :-1] >= inner[:, None]
    widths = np.diff(distributions.edges)
    densities = distributions.masses / np.where(widths > 0, widths, 1)
    return np.take_along_axis(densities, pieces, 1) * np.diff(edges), np.take_along_axis(distributions.ones, pieces, 1)
