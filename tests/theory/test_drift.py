import math

import numpy as np
import pytest

from driftlab.theory import drift

SETTINGS = [(d, gamma) for d in (1, 2, 5, 40) for gamma in (0, 1e-9, 3e-6, 1e-4, 7e-3, 0.2, 1)]
MINIMA = [
    (drift.bartlett_ineq9_min, drift.ineq9_best_k, lambda d: 1, lambda d, g, k: 2 * d / k + g * k * (k - 1) / 2),
    (drift.one_inclusion_sharp, drift.sharp_best_k, lambda d: 1, lambda d, g, k: d / k + g * (k * k // 4)),
    (
        drift.bartlett_consistent_min,
        drift.consistent_best_k,
        lambda d: d + 2,
        lambda d, g, k: 2 * (d + 1) / (k - 1) * np.log2(4 * math.e * (k - 1) / d) + g * k * (k - 1) / 2,
    ),
]
CURVES = [
    (drift.bartlett_ineq9_min, 1),
    (drift.one_inclusion_sharp, 1),
    (drift.bartlett_one_inclusion, 1),
    (drift.bartlett_consistent_min, 6),
    (drift.bartlett_consistent, 6),
    (drift.bartlett_lower, 1),
    (lambda d, gamma, k: drift.window_drift(d, gamma, k, 0.05), 4),
]
X, STEP = np.linspace(-25, 25, 100_001, retstep=True)


def density(mean, sigma):
    return np.exp(-(((X - mean) / sigma) ** 2) / 2) / (sigma * math.sqrt(2 * math.pi))


@pytest.mark.parametrize(("minimum", "best_k", "lowest", "term"), MINIMA)
def test_each_minimum_over_k_is_that_of_trying_every_k(minimum, best_k, lowest, term):
    for d, gamma in SETTINGS:
        steps = np.arange(lowest(d), 20_000)
        least = np.minimum.accumulate(term(d, gamma, steps))
        np.testing.assert_allclose(minimum(d, gamma, steps), least, rtol=1e-13)
        k = best_k(d, gamma, 19_999)
        assert isinstance(k, int) and term(d, gamma, k) == pytest.approx(least[-1], rel=1e-13)


def test_the_best_window_is_that_of_trying_every_window_though_the_bound_is_not_convex():
    random = np.random.default_rng(3)
    places = set()
    for _ in range(1500):
        d = int(10 ** random.uniform(0, 2.5))
        gamma, delta = 10 ** random.uniform(-3, 0.7) / d, random.choice([0.999, 0.5, 0.05, 1e-9, 1e-200])
        windows = np.arange(d, d + int(d * 10 ** random.uniform(-1, 2)) + 1)
        best = drift.window_drift_best_k(d, gamma, delta, windows[-1])
        assert best == windows[drift.window_drift(d, gamma, windows, delta).argmin()]
        places.add("first" if best == d else "last" if best == windows[-1] else "early" if best < 2 * d else "late")
    assert places == {"first", "last", "early", "late"}


def test_without_drift_the_best_window_is_the_longest():
    assert drift.window_drift_best_k(3, 0, 0.05, 2 * 10**9) == 2 * 10**9
    assert drift.consistent_best_k(3, 0, 10**18) == drift.sharp_best_k(3, 0, 10**18) == 10**18


@pytest.mark.parametrize(("curve", "lowest"), CURVES)
@pytest.mark.parametrize("gamma", [0, 1e-300, 1e-24, 1e-5])
def test_an_array_of_steps_gives_what_each_step_gives_and_nan_below_the_range(curve, lowest, gamma):
    steps = np.array([0, 1, 3, 4, 5, 6, 100, 10**5, 2 * 10**9], np.int32)
    values = curve(4, gamma, steps)
    assert np.array_equal(np.isnan(values), steps < lowest)
    singly = [curve(4, gamma, int(step)) for step in steps]
    assert {type(value) for value in singly} == {float}
    np.testing.assert_allclose(values, singly, rtol=1e-14)
    assert curve(4, gamma, steps[:0]).shape == (0,)


def test_the_theorems_lie_above_the_minima_they_come_from_and_those_above_the_lower_bound():
    steps = np.unique(np.geomspace(1, 1e7, 300).astype(int))
    for d, gamma in SETTINGS:
        sharp, ineq9 = drift.one_inclusion_sharp(d, gamma, steps), drift.bartlett_ineq9_min(d, gamma, steps)
        assert (sharp <= ineq9).all()
        assert (ineq9 <= drift.bartlett_one_inclusion(d, gamma, steps)).all()
        if d >= 3:
            assert (drift.bartlett_lower(d, gamma, steps) <= sharp).all()
        if gamma < 4 / (d + 1) ** 2:
            late = steps[steps >= d + 2]
            assert (drift.bartlett_consistent_min(d, gamma, late) <= drift.bartlett_consistent(d, gamma, late)).all()


def test_the_adversary_drifts_for_exactly_m_steps_at_gamma_k_over_m_squared():
    for k in (1, 2, 3, 7, 48):
        for m in [*range(k, 1500), 10**6 + 3]:
            assert drift.adversary_m(k + 2, k / m**2) == m
            assert drift.adversary_m(k + 2, k / m**2 * (1 - 1e-12)) == m + 1
        assert drift.adversary_m(k + 2, 1) == k


@pytest.mark.parametrize("m", [2, 45, 99_999, 100_000, 300_000])
def test_the_exact_lower_bound_is_the_product_however_long(m):
    product = math.exp(math.fsum(math.log1p(-step / m**2) for step in range(1, m)))
    assert drift.bartlett_lower_exact(4, 2 / m**2) == pytest.approx(product / m, rel=1e-14, abs=0)


def test_the_exact_lower_bound_is_above_the_published_term_down_to_no_drift():
    for gamma in (1, 0.3, 1e-2, 1e-30, 1e-300):
        assert drift.bartlett_lower_exact(5, gamma) > drift.bartlett_lower_drift_term(5, gamma)
    assert drift.bartlett_lower_exact(5, 1e-300) / math.sqrt(3e-300) == pytest.approx(math.exp(-0.5) / 2)
    assert drift.bartlett_lower_exact(5, 0) == drift.bartlett_lower_drift_term(5, 0) == 0


def test_the_window_of_theorem_20_makes_its_tail_small_enough():
    eps, beta = np.meshgrid(np.geomspace(1e-3, 0.99, 20), np.geomspace(1e-3, 1, 20))
    for d, delta in [(1, 0.5), (3, 0.05), (50, 1e-6)]:
        k = drift.bartlett_noisy_k(d, eps, beta, delta)
        assert (math.log(4) + d * np.log(2 * math.e * k / d) - beta**2 * eps * k / 4 <= math.log(delta / 2)).all()
        np.testing.assert_allclose(drift.bartlett_noisy_gamma(d, eps, beta, delta) * (k + 1) ** 2, delta)


@pytest.mark.parametrize(
    ("level", "rates"),
    [
        (drift.one_inclusion_sharp, [8e-2, 1.8e-2, 4.6e-3, 7e-4]),
        (drift.bartlett_ineq9_min, [1e-2, 2.5e-3, 6e-4, 9e-5]),
        (drift.bartlett_one_inclusion, [1.9e-3, 4.8e-4, 1.2e-4, 1.9e-5]),
        (drift.bartlett_consistent_min, [2e-5, 1e-5, 4e-6, 8e-7]),
        (drift.bartlett_consistent, [5.9e-9, 1.4e-9, 3.6e-10, 5.9e-11]),
        (
            lambda d, g, t: drift.window_drift(d, g, drift.window_drift_best_k(d, g, 0.05, t), 0.05),
            [1.5e-3, 9e-4, 5e-4, 2.5e-4],
        ),
    ],
)
def test_each_curve_levels_off_at_the_error_of_guessing_near_its_known_drift_rate(level, rates):
    for d, gamma in zip((1, 2, 4, 10), rates, strict=True):
        assert level(d, gamma, 10**9) < 0.5 < level(d, gamma * 1.3, 10**9)


@pytest.mark.parametrize(("shift", "sigma"), [(0.01, 1), (-1, 2), (4, 0.8)])
def test_the_total_variation_of_gaussians_is_the_integral_and_under_pinskers_bound(shift, sigma):
    exact = drift.tv_gaussian(shift, sigma)
    assert exact == pytest.approx(np.abs(density(shift, sigma) - density(0, sigma)).sum() * STEP / 2, rel=1e-6)
    assert exact < drift.tv_pinsker(shift**2 / (2 * sigma**2)) == pytest.approx(abs(shift) / sigma / 2)
