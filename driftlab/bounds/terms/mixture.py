"""The average of a stretch's laws, and the terms between two such averages."""

from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Floats
from driftlab.learners.univariate.segments import min_cost_intervals
from driftlab.numeric.distributions import DistributionsAt

_STEPS_AT_ONCE = 20_000


class Mixture(NamedTuple):
    """Both curves are straight between the edges."""

    edges: Floats
    mass: Floats
    """That of the inputs up to each edge."""
    excess: Floats
    """As in ``Distributions``, with each law counting for as much as its noise leaves of its labels."""
    noise: float

    def risk(self, cost: Floats | float) -> Floats:
        """Of a hypothesis that gathers this much excess where it predicts 1."""
        return self.noise + (1 - 2 * self.noise) * np.maximum((1 - self.excess[-1]) / 2 + cost, 0)

    def risks(self, cuts: Floats, says_one: Floats) -> Floats:
        """Of hypotheses given as [hypothesis, stretch between two cuts]."""
        return self.risk(says_one @ np.diff(np.interp(cuts, self.edges, self.excess)))


def average_distribution(truth: DistributionsAt, start: int, stop: int) -> Mixture:
    """Of the examples from position ``start`` up to ``stop``."""
    edges, jumps = np.empty(0), np.empty((2, 0))
    noise, clarity = float(truth(np.array([start + 1])).noise[0]), 0.0
    for first in range(start, stop, _STEPS_AT_ONCE):
        laws = truth(np.arange(first, min(first + _STEPS_AT_ONCE, stop)) + 1)
        widths = np.diff(laws.edges)
        density = laws.masses / np.where(widths > 0, widths, 1) / (stop - start)
        clear = (1 - 2 * laws.noise[:, None]) / (1 - 2 * noise)
        clarity += float(clear.sum())
        # An average's density changes at an edge by the sum of what each law's does there.
        rises = np.diff([density, np.where(laws.ones, -density, density) * clear], prepend=0, append=0).reshape(2, -1)
        edges, ranks = np.unique(np.concatenate([edges, laws.edges.ravel()]), return_inverse=True)
        jumps = np.array([np.bincount(ranks, part) for part in np.hstack([jumps, rises])])
    mass, excess = np.pad((jumps.cumsum(axis=1)[:, :-1] * np.diff(edges)).cumsum(axis=1), ((0, 0), (1, 0)))
    clarity /= stop - start
    return Mixture(edges, mass, excess / clarity, noise + (0.5 - noise) * (1 - clarity))


def joint_error(source: Mixture, target: Mixture, d: int) -> float:
    """λ: the least that one function of the class can err on both, added up."""
    edges = np.union1d(source.edges, target.edges)
    curves = [np.interp(edges, law.edges, law.excess) for law in (source, target)]
    _, places = min_cost_intervals(curves[0] + curves[1] * ((1 - 2 * target.noise) / (1 - 2 * source.noise)), d)
    ends = np.append(places, len(edges) - 1)[: d + d % 2]
    return sum(
        float(law.risk(np.diff(curve[ends])[::2].sum())) for law, curve in zip((source, target), curves, strict=True)
    )


def half_divergence(source: Mixture, target: Mixture, d: int) -> float:
    edges = np.union1d(source.edges, target.edges)
    return _widest_gap(np.interp(edges, source.edges, source.mass) - np.interp(edges, target.edges, target.mass), d)


def sampled_half_divergence(source: Floats, target: Floats, d: int) -> float:
    """The same between two samples of inputs."""
    inputs = np.union1d(source, target)
    below = [np.searchsorted(np.sort(sample), inputs, side="right") / len(sample) for sample in (source, target)]
    return _widest_gap(np.concatenate([[0], below[0] - below[1]]), d)


def _widest_gap(difference: Floats, d: int) -> float:
    """Where two functions of the class differ is a set with up to 2d ends."""
    return max(0.0, -min_cost_intervals(difference, 2 * d)[0], -min_cost_intervals(-difference, 2 * d)[0])
