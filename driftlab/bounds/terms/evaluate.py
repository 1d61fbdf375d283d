"""One repeat's terms and losses over one period of fixed weights."""

import copy
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from driftlab.bounds.terms import mixture
from driftlab.bounds.terms.neighbours import estimate_terms
from driftlab.core.schema import Floats, Schema
from driftlab.learners.chunks.block_learner import Origin, VotingPeriod
from driftlab.numeric.distributions import DistributionsAt
from driftlab.theory.ensembles import ditzler_sampling


class Terms(NamedTuple):
    origins: list[tuple[int, int]]
    """The start and stop of the chunk of each expert with a positive weight."""
    shares: Floats
    """[expert, 4]: its weight, then that times its source error, its λ and half its divergence."""
    sampling: float
    clipped: bool
    losses: tuple[float, float]
    """The experts' loss averaged by weight, and the vote's loss, measured on the period's examples."""
    risks: tuple[float, float]
    """The expectations of those two, or NaN if the distribution is unknown."""

    @property
    def bound(self) -> float:
        return float(self.shares[:, 1:].sum()) + self.sampling


class TermEvaluator:
    """Computes the terms of each period.

    With ``truth``, the experts must be from a class of dimension d, and the terms are computed from the stream's
    distributions. Otherwise they are estimated. With no ``delta`` they are the true terms, with no sampling term.
    """

    def __init__(self, schema: Schema, truth: DistributionsAt | None, d: int, delta: float | None, size: int) -> None:
        self._schema, self._truth, self._d, self._delta, self._size = schema, truth, d, delta, size
        if truth:
            # These are the same in all repeats. The cache has room for an ensemble of the given size.
            cached = functools.lru_cache(2 * size + 2)
            self._mixture = cached(functools.partial(mixture.average_distribution, truth))
            self._true_terms = cached(functools.partial(_true_terms, self._mixture, d))

    def __deepcopy__(self, memo: dict[int, Any]) -> "TermEvaluator":
        # A copied cache would still call the original's stream, which may be steered differently.
        return TermEvaluator(self._schema, copy.deepcopy(self._truth, memo), self._d, self._delta, self._size)

    def evaluate(self, period: VotingPeriod) -> Terms:
        snapshot = period.snapshot
        weights = np.maximum(snapshot.weights, 0) if (snapshot.weights > 0).any() else np.ones(len(snapshot.weights))
        members = np.flatnonzero(weights)
        weights, origins = weights[members] / weights.sum(), [snapshot.origins[member] for member in members]
        loss = weights @ (snapshot.predictions(period.x)[members] != period.y).mean(axis=1)
        errors, risk, vote_risk = [origin.training_error for origin in origins], math.nan, math.nan
        if self._truth:
            cuts, predictions = _hypotheses(period)
            vote = snapshot.weights @ predictions > snapshot.weights @ (1 - predictions)
            risks = self._mixture(period.start, period.stop).risks(cuts, np.vstack([predictions[members], vote]))
            risk, vote_risk = float(weights @ risks[:-1]), float(risks[-1])
            if self._delta is None:
                chunks = zip((self._mixture(origin.start, origin.stop) for origin in origins), members, strict=True)
                errors = [float(chunk.risks(cuts, predictions[member])) for chunk, member in chunks]
        terms = [(1, error, *self._drift_terms(origin, period)) for error, origin in zip(errors, origins, strict=True)]
        return Terms(
            [(origin.start, origin.stop) for origin in origins],
            weights[:, None] * terms,
            self._sampling_term(period, origins),
            bool((snapshot.weights < 0).any()),
            (float(loss), float(np.mean(period.vote != period.y))),
            (risk, vote_risk),
        )

    def _drift_terms(self, origin: Origin, period: VotingPeriod) -> tuple[float, float]:
        if not self._truth:
            return estimate_terms((origin.x, origin.y), (period.x, period.y), self._schema)
        joint, half = self._true_terms((origin.start, origin.stop), (period.start, period.stop))
        if self._delta is not None:
            half = mixture.sampled_half_divergence(origin.x[:, 0], period.x[:, 0], self._d)
        return joint, half

    def _sampling_term(self, period: VotingPeriod, origins: list[Origin]) -> float:
        if self._delta is None:
            return 0.0
        # Which experts are kept may depend on the data, so the union is over every chunk so far.
        chunks = period.start // (origins[0].stop - origins[0].start)
        fewest = min(len(period.y), *(len(origin.y) for origin in origins))
        return float(ditzler_sampling(chunks, self._d, fewest, self._delta)) if fewest >= self._d else math.nan


def _true_terms(average: Callable[[int, int], mixture.Mixture], d: int, *spans: tuple[int, int]) -> tuple[float, float]:
    source, target = (average(start, stop) for start, stop in spans)
    return mixture.joint_error(source, target, d), mixture.half_divergence(source, target, d)


def _hypotheses(period: VotingPeriod) -> tuple[Floats, Floats]:
    """Where any expert's prediction may change, and each expert's prediction between those places."""
    breakpoints = [period.snapshot.breakpoints(member) for member in range(len(period.snapshot.weights))]
    cuts = np.unique(np.concatenate([[0, 1], *(points for points in breakpoints if points is not None)]).clip(0, 1))
    return cuts, period.snapshot.predictions((cuts[:-1, None] + cuts[1:, None]) / 2).astype(float)
