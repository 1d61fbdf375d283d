import math
from decimal import Decimal, localcontext

import numpy as np
import pytest

from driftlab.theory import concentration as bounds


def binomial(m, p, counts):
    return sum(math.comb(m, count) * p**count * (1 - p) ** (m - count) for count in counts)


@pytest.mark.parametrize("p", [0.03, 0.3, 0.5])
def test_the_exact_tail_is_under_chernoffs_and_that_under_hoeffdings(p):
    m = 40
    for count in range(m + 1):
        q = count / m
        exact = binomial(m, p, range(count, m + 1) if q >= p else range(count + 1))
        chernoff = bounds.chernoff_kl_tail(m, p, q)
        assert chernoff / (m + 1) <= exact <= chernoff * (1 + 1e-12)
        assert chernoff <= bounds.hoeffding_tail(m, abs(q - p)) / 2


@pytest.mark.parametrize(("a", "b"), [(0.3, 0.3 + 1e-13), (0.3, 0.329), (0.3, 0.34), (1e-20, 3e-20), (0.9, 1e-320)])
def test_the_divergence_keeps_its_digits_for_nearly_equal_probabilities(a, b):
    with localcontext(prec=80):
        x, y = Decimal(a), Decimal(b)
        exact = x * (x / y).ln() + (1 - x) * ((1 - x) / (1 - y)).ln()
    assert bounds.bernoulli_kl(a, b) == pytest.approx(float(exact), rel=1e-12, abs=0)


def test_a_constant_variable_has_no_tail():
    assert [bounds.chernoff_kl_tail(5, p, q) for p, q in [(0, 0), (1, 1), (0, 0.1), (1, 0.9)]] == [1, 1, 0, 0]


def test_chernoffs_limit_inverts_his_tail_and_covers_the_truth():
    m, delta = 30, 0.1
    limits = [bounds.chernoff_kl_upper(count / m, m, delta) for count in range(m + 1)]
    assert (limits[0], limits[-1]) == (pytest.approx(1 - delta ** (1 / m)), 1)
    for count, limit in enumerate(limits[:-1]):
        assert bounds.chernoff_kl_tail(m, limit, count / m) == pytest.approx(delta)
    for p in np.linspace(0.01, 0.99, 50):
        assert binomial(m, p, [count for count, limit in enumerate(limits) if limit < p]) <= delta
    assert bounds.chernoff_kl_upper(0, 10**30, delta) == pytest.approx(math.log(10) / 1e30, rel=1e-12, abs=0)


def test_the_intervals_are_where_hoeffdings_tail_spends_its_share_of_delta():
    assert bounds.hoeffding_tail(70, bounds.hoeffding(70, 0.02)) == pytest.approx(0.02)
    assert 9 * bounds.hoeffding_tail(70, bounds.finite_class(9, 70, 0.02)) == pytest.approx(0.02)
    spent = sum(3**j * bounds.hoeffding_tail(70, bounds.srm(3**j, j, 70, 0.02)) for j in range(1, 100))
    assert spent == pytest.approx(0.02 * 0.99)


def test_mcdiarmid_with_equal_weights_is_one_side_of_hoeffding_at_any_scale():
    for scale in (1, 1e-300, 1e300):
        assert bounds.mcdiarmid([scale / 50] * 50, scale / 10) == pytest.approx(bounds.hoeffding_tail(50, 0.1) / 2)


def test_the_vc_gap_covers_every_threshold_at_once():
    m = 200
    samples = np.sort(np.random.default_rng(0).random((500, m)))
    worst = (samples - np.arange(m) / m).max(axis=1)
    assert worst.max() < bounds.vc_gap(1, m, 0.05) < 3 * worst.max()
    assert bounds.vc_gap(3, 3, math.exp(-6)) == pytest.approx(math.sqrt(2) + 1)


def test_a_sample_too_small_for_the_formula_gives_nan():
    assert np.isnan(bounds.hoeffding(np.array([0, 1]), 0.05)).tolist() == [True, False]
    assert np.isnan(bounds.vc_gap(3, np.array([2, 3]), 0.05)).tolist() == [True, False]
