"""Concentration inequalities for the mean of m independent values in [0, 1]."""

import math
from collections.abc import Sequence

import numpy as np

from driftlab.theory.numeric import Values, nan_below, unwrap_scalar


def hoeffding_tail(m: int, eps: float) -> float:
    return 2 * math.exp(-2 * m * eps * eps)


def hoeffding(m: Values, delta: float) -> Values:
    return finite_class(1, m, delta)


def bernoulli_kl(a: float, b: float) -> float:
    """The Kullback-Leibler divergence of Bernoulli(a) from Bernoulli(b), in nats."""
    return _kl_term(a, b, a - b) + _kl_term(1 - a, 1 - b, b - a)


def _kl_term(a: float, b: float, excess: float) -> float:
    """a ln(a/b) - (a - b). The two calls' (a - b) cancel, and both results are nonnegative, so no digits are lost."""
    if a == 0:
        return b
    if b == 0:
        return math.inf
    if abs(excess) > b / 10:
        return a * (math.log(a) - math.log(b)) - excess
    return b * sum((-excess / b) ** n / (n * (n - 1)) for n in range(2, 18))


def chernoff_kl_tail(m: int, p: float, q: float) -> float:
    return math.exp(-m * bernoulli_kl(q, p))


def chernoff_kl_upper(p_hat: float, m: int, delta: float) -> float:
    allowed = -math.log(delta) / m
    low, high = p_hat, 1.0
    while low < (middle := (low + high) / 2) < high:
        if bernoulli_kl(p_hat, middle) <= allowed:
            low = middle
        else:
            high = middle
    # Of the two neighbouring floats, the larger is the one that is still a bound.
    return high


def mcdiarmid(c: Sequence[float], eps: float) -> float:
    largest = max(c)
    ratio = eps / largest / math.hypot(*(change / largest for change in c))
    return math.exp(-2 * ratio * ratio)


def finite_class(N: int, m: Values, delta: float) -> Values:
    return unwrap_scalar(np.sqrt((math.log(2 * N) - math.log(delta)) / (2 * nan_below(m, 1))))


def srm(N: int, j: int, m: Values, delta: float) -> Values:
    return finite_class(N * j * (j + 1), m, delta)


def vc_gap(d: int, m: Values, delta: float) -> Values:
    m = nan_below(m, d)
    return unwrap_scalar(np.sqrt(2.0 * d * (1 + np.log(m / float(d))) / m) + np.sqrt(-math.log(delta) / (2 * m)))
