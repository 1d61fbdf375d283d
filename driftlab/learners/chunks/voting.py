"""Ensembles of the newest experts, which differ only in how they weigh them."""

import math
from collections.abc import Callable

import numpy as np

from driftlab.core.schema import Floats
from driftlab.learners.chunks.chunk import Chunk
from driftlab.learners.chunks.ensemble import Ensemble, strongest
from driftlab.learners.chunks.ensemble_base import DITZLER, ChunkEnsemble
from driftlab.learners.chunks.model_store import ModelStore
from driftlab.learners.core.protocol import BuildContext


class RecentVote(ChunkEnsemble):
    citation = DITZLER

    def weigh(self, errors: Floats, classes: int) -> Floats:
        """From the errors on the latest chunk, oldest expert first, and the number of classes that occur in it."""
        raise NotImplementedError

    def ensemble(self, context: BuildContext) -> Ensemble:
        return _Newest(self.bank(context), context, self.size, self.weigh)


class _Newest(Ensemble):
    def __init__(
        self, bank: ModelStore, context: BuildContext, size: int, weigh: Callable[[Floats, int], Floats]
    ) -> None:
        super().__init__(bank, context)
        self._size, self._weigh = size, weigh

    def learn(self, chunk: Chunk) -> None:
        experts = [*self.experts, self.recruit(chunk)][-self._size :]
        errors = chunk.errors(self.opinions(experts, chunk.x))
        self.seat(experts, self._weigh(errors, int(np.count_nonzero(np.bincount(chunk.y)))))


class Ftl(RecentVote):
    """Fits an expert on each chunk, and follows whichever of the newest ones errs least on the latest chunk.

    The newest expert is judged on the chunk that it was fitted on, so a base that overfits nearly always leads
    with it. A tie goes to the younger.
    """

    title = "Follow the leader"
    formula = (r"\hat{y} = h_k(x), \quad k = \operatorname{argmin}_j \, e_j",)
    revision = 2

    kind: str = "ftl"

    def weigh(self, errors: Floats, classes: int) -> Floats:
        weights = np.zeros(len(errors))
        weights[strongest(-errors, 1)] = 1
        return weights


class Smv(RecentVote):
    """Fits an expert on each chunk, and gives each of the newest ones an equal vote.

    After a change, the vote turns only once about half of the experts have been replaced.
    """

    title = "Simple majority vote"
    formula = (r"\hat{y} = \operatorname{argmax}_c \sum_{k \,:\, h_k(x) = c} 1",)
    revision = 2

    kind: str = "smv"

    def weigh(self, errors: Floats, classes: int) -> Floats:
        return np.ones(len(errors))


_TAU = 1.5e-8


class Wmv(RecentVote):
    """Fits an expert on each chunk, and weighs each of the newest ones by its log-odds on the latest chunk.

    An expert that does worse than chance has a negative weight, and so votes against its own prediction.

    Beyond the paper: when the chunk has C > 2 classes, every weight gains ln(C − 1), so that it is still chance
    that earns no weight (Zhu, Zou, Rosset and Hastie 2009).
    """

    title = "Weighted majority vote"
    formula = (r"w_k = \ln \frac{1 - e_k + \tau}{e_k + \tau}, \quad \tau = 1.5 \cdot 10^{-8}",)
    revision = 2

    kind: str = "wmv"

    def weigh(self, errors: Floats, classes: int) -> Floats:
        return np.log((1 - errors + _TAU) / (errors + _TAU)) + math.log(max(classes - 1, 1))
