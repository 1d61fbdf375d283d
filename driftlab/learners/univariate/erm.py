from dataclasses import replace
from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Floats, Labels
from driftlab.learners.chunks.batch import BatchLearner
from driftlab.learners.core.base import LearnerFacts
from driftlab.learners.core.protocol import BuildContext
from driftlab.learners.univariate.base import LineLearner
from driftlab.learners.univariate.segments import min_cost_intervals


class Erm(LineLearner, BatchLearner):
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
