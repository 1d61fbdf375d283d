"""One repeat's terms and losses over one period of fixed weights."""

import copy
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from driftlab.bounds.terms.mixture import (
    Mixture,
    average_distribution,
    half_divergence,
    joint_error,
    sampled_half_divergence,
)
from driftlab.bounds.terms.neighbours import estimates
from driftlab.core.schema import Floats, Schema
from driftlab.learners.chunks.block_learner import Origin, VotingPeriod
from driftlab.numeric.distributions import DistributionsAt
from driftlab.theory.ensembles import ditzler_sampling


class Terms(NamedTuple):
    origins: list[tuple[int, int]]
    """The chunk of each expert that has any weight."""
    shares: Floats
    """[expert, 4]: its weight, then that times its source error, its λ and half its divergence."""
    sampling: float
    clipped: bool
    loss: float
    """Measured on the period's examples, averaged by weight."""
    vote_loss: float
    risk: float
    """What the loss estimates, or NaN if the law is unknown."""
    vote_risk: float

    @property
    def bound(self) -> float:
        return float(self.shares[:, 1:].sum()) + self.sampling


class TermEvaluator:
    """``truth`` is given where the experts are from a class of dimension d whose terms can be worked out from it."""

    def __init__(
        self, schema: Schema, truth: DistributionsAt | None, d: int, delta: float | None, max_members: int
    ) -> None:
        """With no ``delta`` the terms are the true ones, and there is no sampling term."""
        self._schema, self._exact, self._d, self._delta = schema, truth is not None, d, delta
        self._truth, self._seats = truth, max_members
        self._law = (
            functools.lru_cache(2 * max_members + 2)(functools.partial(average_distribution, truth)) if truth else None
        )
        # These two are alike in all repeats.
        self._between = functools.lru_cache(2 * max_members + 2)(functools.partial(_true_terms, self._law, d))

    def __deepcopy__(self, memo: dict[int, Any]) -> "TermEvaluator":
        # A cache would be shared, and go on asking the original's stream, which may be steered another way.
        return TermEvaluator(self._schema, copy.deepcopy(self._truth, memo), self._d, self._delta, self._seats)

    def appraise(self, period: VotingPeriod) -> Terms:
        snapshot = period.snapshot
        weights = np.maximum(snapshot.weights, 0) if (snapshot.weights > 0).any() else np.ones(len(snapshot.weights))
        max_members = np.flatnonzero(weights)
        weights, origins = weights[max_members] / weights.sum(), [snapshot.origins[seat] for seat in max_members]
        loss = weights @ (snapshot.predictions(period.x)[max_members] != period.y).mean(axis=1)
        errors, risk, vote_risk = [origin.training_error for origin in origins], math.nan, math.nan
        if self._law:
            cuts, says_one = _hypotheses(period)
            vote = snapshot.weights @ says_one > snapshot.weights @ (1 - says_one)
            risks = self._law(period.start, period.stop).risks(cuts, np.vstack([says_one[max_members], vote]))
            risk, vote_risk = float(weights @ risks[:-1]), float(risks[-1])
            if self._delta is None:
                laws = (self._law(origin.start, origin.stop) for origin in origins)
                errors = [float(law.risks(cuts, says_one[seat])) for law, seat in zip(laws, max_members, strict=True)]
        terms = [(1, error, *self._drift(origin, period)) for error, origin in zip(errors, origins, strict=True)]
        return Terms(
            [(origin.start, origin.stop) for origin in origins],
            weights[:, None] * terms,
            self._sampling(period, origins),
            bool((snapshot.weights < 0).any()),
            float(loss),
            float(np.mean(period.vote != period.y)),
            risk,
            vote_risk,
        )

    def _drift(self, origin: Origin, period: VotingPeriod) -> tuple[float, float]:
        if not self._exact:
            return estimates((origin.x, origin.y), (period.x, period.y), self._schema)
        joint, half = self._between((origin.start, origin.stop), (period.start, period.stop))
        return joint, half if self._delta is None else sampled_half_divergence(origin.x[:, 0], period.x[:, 0], self._d)

    def _sampling(self, period: VotingPeriod, origins: list[Origin]) -> float:
        if self._delta is None:
            return 0.0
        # Which experts are kept may depend on the data, so the union is over every chunk so far.
        chunks = period.start // (origins[0].stop - origins[0].start)
        fewest = min(len(period.y), *(len(origin.y) for origin in origins))
        return float(ditzler_sampling(chunks, self._d, fewest, self._delta)) if fewest >= self._d else math.nan


def _true_terms(
    law: Callable[[int, int], Mixture] | None, d: int, source: tuple[int, int], target: tuple[int, int]
) -> tuple[float, float]:
    assert law is not None
    laws = law(*source), law(*target)
    return joint_error(*laws, d), half_divergence(*laws, d)


def _hypotheses(period: VotingPeriod) -> tuple[Floats, Floats]:
    """Where any expert's prediction may change, and each expert's prediction between those places."""
    found = [period.snapshot.breakpoints(seat) for seat in range(len(period.snapshot.weights))]
    cuts = np.unique(np.concatenate([[0, 1], *(part for part in found if part is not None)]).clip(0, 1))
    return cuts, period.snapshot.predictions((cuts[:-1, None] + cuts[1:, None]) / 2).astype(float)
