"""What streams whose laws are known exactly share."""

from collections.abc import Callable

import numpy as np

from driftlab.core.schema import Feature, Floats, Labels, Schema
from driftlab.numeric import rng
from driftlab.numeric.distributions import DistributionsAt
from driftlab.streams.base import BayesError, Request, Source


def exact_source(request: Request, read: Callable[[int, int], tuple[Floats, Labels]], truth: DistributionsAt) -> Source:
    assert request.length is not None, "a session fills in a generator's length"
    schema = Schema((Feature("x1"),), ("0", "1"))
    return Source(schema, request.length, read, truth=truth, oracle=_ExactOracle(request, truth))


class _ExactOracle:
    def __init__(self, request: Request, truth: DistributionsAt) -> None:
        self._keys, self._truth = request.keys("probe"), truth

    def sample(self, step: int, start: int, count: int) -> tuple[Floats, Labels]:
        laws = self._truth(np.array([step]))
        where, within, flips = rng.uniforms(self._keys, start, count, 3).transpose(2, 0, 1)
        totals = (laws.point_masses if len(laws.points) else laws.masses)[0].cumsum()
        chosen = np.searchsorted(totals / totals[-1], where, side="right")
        if len(laws.points):
            x, ones = laws.points[chosen], np.take_along_axis(laws.point_ones, chosen, axis=1)
        else:
            x, ones = laws.edges[0, chosen] + within * np.diff(laws.edges[0])[chosen], laws.ones[0, chosen]
        return x[..., None], (ones ^ (flips < laws.noise[0])).astype(np.int16)

    def probabilities(self, step: int, x: Floats) -> Floats:
        """Where the law has no mass, the nearest piece or point decides."""
        laws = self._truth(np.array([step]))
        if len(laws.points):
            ones = laws.point_ones[0, np.searchsorted((laws.points[1:] + laws.points[:-1]) / 2, x[:, 0])]
        else:
            wide = np.diff(laws.edges[0]) > 0
            ones = laws.ones[0, wide][np.searchsorted(laws.edges[0, :-1][wide][1:], x[:, 0], side="right")]
        return np.array([~ones, ones], float)

    def bayes_error(self, step: int) -> BayesError:
        return BayesError(float(self._truth(np.array([step])).noise[0]), estimated=False)
