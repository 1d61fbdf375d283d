import numpy as np
import pytest

from driftlab.studies.boosting import adaboost


@pytest.mark.parametrize("options", [{}, {"noise": 0.5}, {"features": 1}, {"m": 2}, {"m": 5, "features": 20}])
def test_training_error_stays_under_both_bounds_in_every_trial(study, options):
    rounds = study("boosting", rounds=80, trials=10, **options)["rounds"]
    assert not rounds["bound_failed"].any()
    assert (rounds["training_error"] <= rounds["product_bound"]).all()
    assert (rounds["product_bound"] <= rounds["exponential_bound"]).all()


def test_weak_stumps_make_a_vote_that_fits_and_whose_least_margin_grows(study):
    results = study("boosting", trials=10)
    summary = results["summary"]
    assert results["rounds"]["stump_error"].min() > 0.3
    assert summary["training_error"][-1] == 0 < summary["test_error"][-1] < results["rounds"]["test_error"][0] / 4
    assert (np.diff(summary["least_margin"]) > 0).all() and summary["least_margin"][-1] > 0
    at_zero = np.abs(results["margins"]["margin"]).argmin()
    assert results["margins"]["round_10"][at_zero] == pytest.approx(summary["training_error"][0])


def test_each_stump_is_the_best_and_the_product_is_the_exponential_loss():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(3, 40)), random.choice([-1.0, 1.0], 40)
    stumps = adaboost(x, y, 25)
    losses = np.exp(-stumps.votes(x) * y)
    assert losses.mean(axis=1) == pytest.approx(np.cumprod(2 * np.sqrt(stumps.errors * (1 - stumps.errors))))
    wrong = (x[:, None] > x[..., None]) != (y > 0)
    for before, error in zip([np.ones(40), *losses[:-1]], stumps.errors, strict=True):
        errors = wrong @ before / before.sum()
        assert error == pytest.approx(np.minimum(errors, 1 - errors).min())


def test_boosting_stops_at_a_perfect_stump():
    x, y = np.array([[0.0, 1, 2, 3]]), np.array([1.0, 1, -1, -1])
    stumps = adaboost(x, y, 3)
    assert np.count_nonzero(stumps.coefficients) == 1
    assert (np.sign(stumps.votes(x)) == y).all()
