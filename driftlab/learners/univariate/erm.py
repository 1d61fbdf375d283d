from dataclasses import replace
from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Floats, Integers, Labels
from driftlab.learners.chunks.batch import BatchLearner
from driftlab.learners.core.base import LearnerFacts
from driftlab.learners.core.protocol import BuildContext
from driftlab.learners.univariate.base import UnivariateLearner


class Erm(UnivariateLearner, BatchLearner):
    """Empirical risk minimisation: the threshold or union of intervals with the fewest errors on a whole chunk.

    The minimum is exact. As the base of a chunk ensemble it gives experts from the hypothesis class of the intervals
    stream, for which the terms of the multiple-expert bound are exact. On its own it is refitted on each chunk.
    """

    title = "ERM on a chunk"
    formula = (r"h = \operatorname{argmin}_h \sum_i [h(x_i) \neq y_i]",)
    revision = 2

    kind: str = "erm"

    def facts(self) -> LearnerFacts:
        return replace(super().facts(), dimension=self.d, in_class=True)

    def fit(self, x: Floats, y: Labels, weights: Floats, context: BuildContext, seed: int) -> "_IntervalUnion":
        present = ~np.isnan(x[:, 0])
        inputs, ranks = np.unique(x[present, 0], return_inverse=True)
        costs = np.bincount(ranks, np.where(y, -weights, weights)[present], len(inputs))
        _, positions = min_cost_intervals(np.concatenate([[0], costs.cumsum()]), self.dimension(context))
        middles = np.maximum((inputs[:-1] + inputs[1:]) / 2, np.nextafter(inputs[:-1], np.inf))
        return _IntervalUnion(np.concatenate([[-np.inf][: len(inputs)], middles, [np.inf]])[positions])


class _IntervalUnion(NamedTuple):
    cuts: Floats

    @property
    def nbytes(self) -> int:
        return self.cuts.nbytes

    def predict(self, x: Floats) -> Labels:
        return ((x >= self.cuts).sum(axis=1) % 2).astype(np.int16)

    def breakpoints(self) -> Floats:
        return self.cuts


def min_cost_intervals(cumulative: Floats, d: int) -> tuple[float, Integers]:
    """Return the least cost of a union of intervals with d end points in all, and the positions of those end points.

    ``cumulative[i]`` is the cost of including everything before position i. If d is odd, the last interval runs to the
    end. Two end points that coincide cancel, and of equally cheap positions the last is chosen.
    """
    best, costs = np.zeros(len(cumulative)), []
    for change in range(d):
        costs.append(best + (cumulative if change % 2 else -cumulative))
        best = np.minimum.accumulate(costs[-1])
    positions, end = np.empty(d, np.int64), len(cumulative) - 1
    for change in reversed(range(d)):
        end = positions[change] = end - int(costs[change][end::-1].argmin())
    return float(best[-1] + (cumulative[-1] if d % 2 else 0)), positions
