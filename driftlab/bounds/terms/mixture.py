"""The average of the distributions over a range of steps, and the exact terms between two such averages."""

from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Floats
from driftlab.learners.univariate.erm import min_cost_intervals
from driftlab.numeric.distributions import DistributionsAt

_BLOCK_STEPS = 20_000


class Mixture(NamedTuple):
    """A distribution on [0, 1]. Both cumulative curves are linear between the edges."""

    edges: Floats
    mass: Floats
    """The probability of an input up to each edge."""
    excess: Floats
    """As in ``Distributions``, with each distribution weighted by 1 − 2 × its noise rate."""
    noise: float

    def risk(self, cost: Floats | float) -> Floats:
        """The risk of a hypothesis, given the total excess of the region where it predicts 1."""
        return self.noise + (1 - 2 * self.noise) * np.maximum((1 - self.excess[-1]) / 2 + cost, 0)

    def risks(self, cuts: Floats, predictions: Floats) -> Floats:
        """The risks of hypotheses whose predictions are given as [hypothesis, interval between two cuts]."""
        return self.risk(predictions @ np.diff(np.interp(cuts, self.edges, self.excess)))


def average_distribution(truth: DistributionsAt, start: int, stop: int) -> Mixture:
    """The average distribution of the examples from position ``start`` up to ``stop``."""
    edges, jumps = np.empty(0), np.empty((2, 0))
    noise, mean_signal = float(truth(np.array([start + 1])).noise[0]), 0.0
    for first in range(start, stop, _BLOCK_STEPS):
        distributions = truth(np.arange(first, min(first + _BLOCK_STEPS, stop)) + 1)
        widths = np.diff(distributions.edges)
        density = distributions.masses / np.where(widths > 0, widths, 1) / (stop - start)
        signal = (1 - 2 * distributions.noise[:, None]) / (1 - 2 * noise)
        mean_signal += float(signal.sum())
        # At an edge, the average density jumps by the sum of the distributions' own jumps.
        excess_density = np.where(distributions.ones, -density, density) * signal
        changes = np.diff([density, excess_density], prepend=0, append=0).reshape(2, -1)
        edges, inverse = np.unique(np.concatenate([edges, distributions.edges.ravel()]), return_inverse=True)
        jumps = np.array([np.bincount(inverse, row) for row in np.hstack([jumps, changes])])
    mass, excess = np.pad((jumps.cumsum(axis=1)[:, :-1] * np.diff(edges)).cumsum(axis=1), ((0, 0), (1, 0)))
    mean_signal /= stop - start
    return Mixture(edges, mass, excess / mean_signal, noise + (0.5 - noise) * (1 - mean_signal))


def joint_error(source: Mixture, target: Mixture, d: int) -> float:
    """λ: the least sum of the two risks that one function of the class can have."""
    edges = np.union1d(source.edges, target.edges)
    curves = [np.interp(edges, distribution.edges, distribution.excess) for distribution in (source, target)]
    _, boundaries = min_cost_intervals(curves[0] + curves[1] * ((1 - 2 * target.noise) / (1 - 2 * source.noise)), d)
    ends = np.append(boundaries, len(edges) - 1)[: d + d % 2]
    costs = [np.diff(curve[ends])[::2].sum() for curve in curves]
    return float(source.risk(costs[0])) + float(target.risk(costs[1]))


def half_divergence(source: Mixture, target: Mixture, d: int) -> float:
    edges = np.union1d(source.edges, target.edges)
    cdfs = [np.interp(edges, distribution.edges, distribution.mass) for distribution in (source, target)]
    return _largest_mass_difference(cdfs[0] - cdfs[1], d)


def sampled_half_divergence(source: Floats, target: Floats, d: int) -> float:
    """Half the divergence between two samples of inputs."""
    inputs = np.union1d(source, target)
    cdfs = [np.searchsorted(np.sort(sample), inputs, side="right") / len(sample) for sample in (source, target)]
    return _largest_mass_difference(np.concatenate([[0], cdfs[0] - cdfs[1]]), d)


def _largest_mass_difference(difference: Floats, d: int) -> float:
    """The maximum over sets with up to 2d boundaries, which are where two functions of the class can disagree."""
    return max(0.0, -min_cost_intervals(difference, 2 * d)[0], -min_cost_intervals(-difference, 2 * d)[0])
