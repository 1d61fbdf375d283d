import numpy as np
import pytest
from scipy.stats import binom

SETTINGS = [(100, 0.2), (2, 0.5), (7, 0.999), (30, 0.001), (1000, 0.5)]


@pytest.mark.parametrize(("m", "p"), [*SETTINGS, (10_000, 0.3)])
def test_the_exact_tail_is_under_chernoff_which_is_under_hoeffding(study, m, p):
    tail = study("concentration", m=m, p=p, trials=1)["mean"]
    assert (tail["exact"] <= tail["chernoff"] * (1 + 1e-9)).all()
    assert (tail["chernoff"] <= tail["hoeffding"] * (1 + 1e-9)).all()
    assert tail["hoeffding"] == pytest.approx(np.exp(-2 * m * tail["eps"] ** 2))


def test_simulated_tails_match_the_exact_one_and_stay_under_mcdiarmid(study):
    results = study("concentration", trials=10_000, hypotheses=2)
    exact = results["mean"]["exact"]
    assert (np.abs(results["mean"]["simulated"] - exact) <= 4 * np.sqrt(exact / 10_000) + 1e-4).all()
    for name in ("weighted-mean", "empty-bins"):
        assert results[name]["simulated"][0] == pytest.approx(0.5, abs=0.08)
        assert (results[name]["simulated"] <= results[name]["mcdiarmid"]).all()


@pytest.mark.parametrize("delta", [0.05, 0.5])
@pytest.mark.parametrize(("m", "p"), SETTINGS)
def test_each_bound_fails_in_at_most_a_delta_share_of_trials(study, m, p, delta):
    results = study("concentration", m=m, p=p, delta=delta, hypotheses=50, trials=2000)
    assert (results["summary"]["failed"] <= delta).all()
    assert (results["worst-gap"]["quantile"] <= results["worst-gap"]["finite_class"]).all()


def test_failures_are_counted_at_the_deviation_where_a_bound_is_delta(study):
    summary = study("concentration", m=50, p=0.4, fading=1, delta=0.5, hypotheses=10, trials=10_000)["summary"]
    allowed, failed = summary["allowed_deviation"], summary["failed"]
    assert np.exp(-2 * 50 * allowed[[0, 2, 3]] ** 2) == pytest.approx(0.5)
    assert allowed[1] < allowed[0]
    assert failed[:3] == pytest.approx(binom.sf(50 * (0.4 + allowed[:3]), 50, 0.4), abs=0.012)
    within = np.diff(binom.cdf(50 * (0.4 + allowed[4] * np.array([-1, 1])), 50, 0.4))[0]
    assert failed[4] == pytest.approx(1 - within**10, abs=0.01)


def test_the_worst_gap_is_that_of_independent_binomials(study):
    worst = study("concentration", m=40, p=0.25, hypotheses=100, trials=5000)["worst-gap"]
    gaps = np.arange(31)
    within = (binom.cdf(10 + gaps, 40, 0.25) - binom.cdf(9 - gaps, 40, 0.25)) ** worst["hypotheses"][:, None]
    assert worst["mean"] == pytest.approx((1 - within).sum(axis=1) / 40, abs=0.002)
    assert worst["quantile"] == pytest.approx((within >= 0.95).argmax(axis=1) / 40, abs=1.01 / 40)
