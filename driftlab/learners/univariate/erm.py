from dataclasses import replace
from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Floats, Integers, Labels
from driftlab.learners.chunks.batch import BatchLearner
from driftlab.learners.core.base import LearnerFacts
from driftlab.learners.core.protocol import BuildContext
from driftlab.learners.univariate.base import UnivariateLearner


class Erm(UnivariateLearner, BatchLearner):
    """The threshold or union of intervals that makes the fewest errors on a whole chunk.

    The minimum is exact. As the base of a chunk ensemble it gives experts from the class of the intervals stream,
    for which the terms of the multiple-expert bound are exact. On its own it is fitted afresh on each chunk.
    """

    title = "ERM on a chunk"
    formula = (r"h = \operatorname{argmin}_h \sum_i [h(x_i) \neq y_i]",)
    revision = 2

    kind: str = "erm"

    def facts(self) -> LearnerFacts:
        return replace(super().facts(), dimension=self.d, in_class=True)

    def fit(self, x: Floats, y: Labels, weights: Floats, context: BuildContext, seed: int) -> "_Union":
        present = ~np.isnan(x[:, 0])
        inputs, ranks = np.unique(x[present, 0], return_inverse=True)
        costs = np.bincount(ranks, np.where(y, -weights, weights)[present], len(inputs))
        _, places = min_cost_intervals(np.concatenate([[0], costs.cumsum()]), self.dimension(context))
        middles = np.maximum((inputs[:-1] + inputs[1:]) / 2, np.nextafter(inputs[:-1], np.inf))
        return _Union(np.concatenate([[-np.inf][: len(inputs)], middles, [np.inf]])[places])


class _Union(NamedTuple):
    cuts: Floats

    @property
    def nbytes(self) -> int:
        return self.cuts.nbytes

    def predict(self, x: Floats) -> Labels:
        return ((x >= self.cuts).sum(axis=1) % 2).astype(np.int16)

    def breakpoints(self) -> Floats:
        return self.cuts


# MERGED: The cheapest union of intervals, given what each stretch of the line costs.


def min_cost_intervals(cumulative: Floats, d: int) -> tuple[float, Integers]:
    """The least cost of a set that begins and ends at d places in all, and those places.

    ``cumulative[i]`` is the cost of taking in everything before place i. After an odd number of places the set runs
    to the end. Two places that coincide cancel, and of equally cheap places the last is chosen.
    """
    best, offers = np.zeros(len(cumulative)), []
    for change in range(d):
        offers.append(best + (cumulative if change % 2 else -cumulative))
        best = np.minimum.accumulate(offers[-1])
    places, end = np.empty(d, np.int64), len(cumulative) - 1
    for change in reversed(range(d)):
        end = places[change] = end - int(offers[change][end::-1].argmin())
    return float(best[-1] + (cumulative[-1] if d % 2 else 0)), places
