"""The loss on the next batch of experts trained on earlier ones: Ditzler, Rosen and Polikar (2014)."""

import math
from collections.abc import Sequence
from typing import TypeAlias

from driftlab.theory.concentration import vc_gap

PerExpert: TypeAlias = Sequence[float]


def ditzler_exact(w: PerExpert, err: PerExpert, lam: PerExpert, div: PerExpert) -> float:
    terms = zip(w, err, lam, div, strict=True)
    return math.fsum(weight * (error + joint + divergence / 2) for weight, error, joint, divergence in terms)


def ditzler_vote(w: PerExpert, err: PerExpert, lam: PerExpert, div: PerExpert) -> float:
    return 2 * ditzler_exact(w, err, lam, div)


def ditzler_empirical(
    w: PerExpert, err: PerExpert, lam: PerExpert, div: PerExpert, d: int, m: int, delta: float
) -> float:
    return ditzler_exact(w, err, lam, div) + ditzler_sampling(len(w), d, m, delta)


def ditzler_sampling(K: int, d: int, m: int, delta: float) -> float:
    """The sampling term: the penalty for estimating K experts' terms from samples of size m."""
    # ln(2K / delta), since delta / (2K) itself may round to 0.
    nats = math.log(2 * K) - math.log(delta)
    error_term = vc_gap(d, m, 1) + math.sqrt(nats / (2 * m))
    divergence_term = 4 * math.sqrt((2 * d * math.log(2 * m) + math.log(2) + nats) / m)
    return error_term + divergence_term
