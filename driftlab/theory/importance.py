"""How far the true risk can lie above an importance-weighted error: Cortes, Mansour and Mohri (2010)."""

import math

from driftlab.theory.concentration import finite_class
from driftlab.theory.numeric import exp_or_inf


def iw_bounded(M: float, N: int, n: int, delta: float) -> float:
    return M * finite_class(N, n, delta)


def iw_second_moment(d2: float, N: int, n: int, delta: float) -> float:
    return math.sqrt(2 * d2 * (math.log(N) - math.log(delta)) / n)


def iw_deviation(d: int, n: int, delta: float) -> float:
    """The relative deviation a, which ``iw_unbounded`` needs to be at most 1."""
    return 2 * math.sqrt((_log_growth(d, n) + math.log(4) - math.log(delta)) / n)


def iw_unbounded(d2: float, d: int, n: int, delta: float) -> float:
    a = iw_deviation(d, n, delta)
    return a * math.sqrt(d2 * (2 - math.log(a)))


def iw_unbounded_power(d2: float, d: int, n: int, delta: float) -> float:
    return math.sqrt(2 * d2) * iw_deviation(d, n, delta) ** 0.75


def iw_unbounded_tail(d2: float, d: int, n: int, eps: float) -> float:
    # With y = 2 - ln a, the equation a sqrt(y) = r is y = 2 - ln r + ln(y) / 2. On y >= 2 that map shrinks
    # distances at least fourfold, and unlike Lambert's W it takes an r whose square would round to 0.
    log_r, y = math.log(eps) - math.log(d2) / 2, 2.0
    for _ in range(32):
        y = 2 - log_r + math.log(y) / 2
    return 4 * exp_or_inf(_log_growth(d, n) - n * eps * eps / d2 / y / 4)


def gaussian_d2(mu_p: float, sigma_p: float, mu_q: float, sigma_q: float) -> float:
    """The second moment of the weights, for a Gaussian test distribution P and training distribution Q."""
    # In units of sigma_q, so that no square leaves the range of a float unless the answer does.
    spread, shift = sigma_p / sigma_q, (mu_p - mu_q) / sigma_q
    denominator = 2 - spread * spread
    return (
        sigma_q / sigma_p / math.sqrt(denominator) * exp_or_inf(shift * shift / denominator)
        if denominator > 0
        else math.inf
    )


def gaussian_max_weight(mu_p: float, sigma_p: float, mu_q: float, sigma_q: float) -> float:
    if sigma_q <= sigma_p:
        return 1.0 if (mu_p, sigma_p) == (mu_q, sigma_q) else math.inf
    shift = mu_p - mu_q
    return sigma_q / sigma_p * exp_or_inf(shift / (sigma_q - sigma_p) * (shift / (sigma_q + sigma_p)) / 2)


def _log_growth(d: int, n: int) -> float:
    """The logarithm of the growth function on 2n points times the 2n + 1 ways to threshold their weights."""
    return math.log(2 * n + 1) + d * (1 + math.log(2 * n / d))
