"""Bounds for a distribution that moves by at most gamma a step: Bartlett (1992), and results derived from it.

A step t or a window k may be an array, and gives NaN where it is below the formula's range.
"""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from driftlab.theory.concentration import vc_gap
from driftlab.theory.numeric import Values, convex_argmin, first_true, nan_below, unwrap_scalar

BARTLETT = "Bartlett (1992), Learning with a slowly changing distribution, COLT"
# From this m on, three terms of a series give the product in bartlett_lower_exact to full precision.
_SERIES_FROM = 100_000


def tv_pinsker(kl: float) -> float:
    return math.sqrt(kl) / math.sqrt(2)


def tv_gaussian(shift: float, sigma: float) -> float:
    return math.erf(abs(shift) / sigma / math.sqrt(8))


def bartlett_product(gamma: float, k: Values) -> Values:
    k = nan_below(k, 1)
    return unwrap_scalar(gamma * k * (k - 1) / 2)


def bartlett_ineq9(d: int, gamma: float, k: Values) -> Values:
    return unwrap_scalar(2.0 * d / nan_below(k, 1) + bartlett_product(gamma, k))


def ineq9_best_k(d: int, gamma: float, t: Values) -> Values:
    return _best_k(lambda last: first_true(lambda k: gamma * k * k * (k + 1) >= 2 * d, 1, last), 1, t)


def bartlett_ineq9_min(d: int, gamma: float, t: Values) -> Values:
    return bartlett_ineq9(d, gamma, ineq9_best_k(d, gamma, t))


def sharp_best_k(d: int, gamma: float, t: Values) -> Values:
    return _best_k(lambda last: first_true(lambda k: gamma * ((k + 1) // 2) * k * (k + 1) >= d, 1, last), 1, t)


def one_inclusion_sharp(d: int, gamma: float, t: Values) -> Values:
    k = nan_below(sharp_best_k(d, gamma, t), 1)
    return unwrap_scalar(float(d) / k + gamma * np.floor(k * k / 4))


def bartlett_one_inclusion(d: int, gamma: float, t: Values) -> Values:
    t, u = nan_below(t, 1), _drift_scale(d, gamma)
    return unwrap_scalar(np.where(gamma * t**3 > 2.0 * d, 4 * u, 2.0 * d / t + u / math.cbrt(2)))


def bartlett_sufficient_gamma(d: int, eps: Values) -> Values:
    return eps**3 / (64.0 * d * d)


def bartlett_sufficient_t(d: int, eps: Values) -> Values:
    return 5.0 * d / (2 * eps)


def consistent_iid(d: int, k: Values) -> Values:
    seen = nan_below(k, d + 2) - 1
    return unwrap_scalar(2.0 * (d + 1) / seen * np.log2(4 * math.e * seen / float(d)))


def consistent_best_k(d: int, gamma: float, t: Values) -> Values:
    def slope(k: int) -> float:
        return gamma * (k - 0.5) - 2 * (d + 1) * math.log2(4 * (k - 1) / d) / (k - 1) ** 2

    return _best_k(lambda last: convex_argmin(lambda k: _consistent_at(d, gamma, k), slope, d + 2, last), d + 2, t)


def bartlett_consistent_min(d: int, gamma: float, t: Values) -> Values:
    return _consistent_at(d, gamma, consistent_best_k(d, gamma, t))


def bartlett_consistent(d: int, gamma: float, t: Values) -> Values:
    """Theorem 17, which grows without limit as gamma falls to 0."""
    t, u = nan_below(t, d + 2), _drift_scale(d, gamma)
    bits = math.log2(8 * math.e / u) if u else math.inf
    return unwrap_scalar(np.where(gamma * t**3 >= 8.0 * d, 19 * u * (bits + 1), 4.0 * (d + 1) / t * bits + 2 * u))


def bartlett_lower_sampling_term(d: int, t: Values) -> Values:
    t = nan_below(t, 1)
    return unwrap_scalar(np.minimum(d - 1.0, t) / (2 * math.e * t))


def bartlett_lower_drift_term(d: int, gamma: float) -> float:
    return math.sqrt(min(gamma * (d - 2), 1)) / (4 * math.e)


def bartlett_lower(d: int, gamma: float, t: Values) -> Values:
    t = nan_below(t, 1)
    reached = min(gamma, 1 / (d - 2)) * t * t > d - 2.0
    return unwrap_scalar(np.maximum(bartlett_lower_sampling_term(d, t), reached * bartlett_lower_drift_term(d, gamma)))


def adversary_m(d: int, gamma: float) -> int:
    """The number of steps over which the stream of Theorem 18 drifts, for gamma > 0."""
    k = d - 2
    m = math.isqrt(math.ceil(k / Fraction(gamma)) - 1) + 1
    # A gamma computed as k / m**2 may have been rounded down.
    return max(k, m - 1 if m > 1 and k / (m - 1) ** 2 <= gamma else m)


def bartlett_lower_exact(d: int, gamma: float) -> float:
    if gamma == 0:
        return 0.0
    m = adversary_m(d, gamma)
    if m < _SERIES_FROM:
        log_unseen = float(np.log1p(-np.arange(1, m) / m**2).sum())
    else:
        log_unseen = -((m - 1) / (2 * m) + (m - 1) * (2 * m - 1) / (12 * m**3) + (m - 1) ** 2 / (12 * m**4))
    return (d - 2) / (2 * m) * math.exp(log_unseen)


def bartlett_necessary_gamma(d: int, eps: Values) -> Values:
    return (4 * math.e * eps) ** 2 / (d - 2.0)


def bartlett_noisy_k(d: int, eps: Values, beta: Values, delta: float) -> Values:
    nats = 4 * (math.log(8) - math.log(delta)) + 6.0 * d * (math.log(4) - 4 / 3 * np.log(beta) - np.log(eps))
    # 1 - sqrt(eps) is written so that it keeps its digits when eps is near 1.
    return unwrap_scalar(np.ceil(nats / beta / beta / eps * (1 + np.sqrt(eps)) / (1 - eps)))


def bartlett_noisy_gamma(d: int, eps: Values, beta: Values, delta: float) -> Values:
    steps = bartlett_noisy_k(d, eps, beta, delta) + 1
    return delta / steps / steps


def window_drift(d: int, gamma: float, k: Values, delta: float) -> Values:
    return unwrap_scalar(vc_gap(d, k, delta) + gamma * (nan_below(k, d) + 1) / 2)


def window_drift_best_k(d: int, gamma: float, delta: float, longest: int) -> int:
    """The window of d..longest examples at which the bound is least; d if ``longest`` is shorter than that.

    The bound is concave in k up to one point of inflection, below 2d, and convex from there.
    """
    confidence = math.sqrt(-math.log(delta) / (4 * d))

    def decrease(k: int) -> float:
        log = math.log(k / d)
        return math.sqrt(d / 2) * (log / math.sqrt(1 + log) + confidence) / k**1.5

    def value(k: int) -> float:
        return window_drift(d, gamma, k, delta)

    longest = max(d, int(longest))
    inflection = first_true(lambda k: decrease(k + 1) <= decrease(k), d, min(2 * d, longest))
    beyond = convex_argmin(value, lambda k: gamma / 2 - decrease(k), min(inflection + 1, longest), longest)
    return min(d, max(d, inflection - 1), inflection, beyond, key=value)


def helmbold_long(d: int, eps: Values) -> Values:
    return unwrap_scalar(eps * eps / (float(d) * -np.log(eps)))


def helmbold_long_efficient(d: int, eps: Values) -> Values:
    return helmbold_long(d * d, eps)


def _drift_scale(d: int, gamma: float) -> float:
    return math.cbrt(d * d * gamma)


def _consistent_at(d: int, gamma: float, k: Values) -> Values:
    return consistent_iid(d, k) + bartlett_product(gamma, k)


def _best_k(search: Callable[[int], int], lowest: int, t: Values) -> Values:
    """The minimiser over lowest..t of a function convex in k: one search, up to the last t, serves every t."""
    if np.ndim(t) == 0:
        return search(int(t)) if t >= lowest else math.nan
    t = nan_below(t, lowest)
    return np.minimum(t, search(int(np.nanmax(t, initial=lowest))))
