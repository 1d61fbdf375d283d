import numpy as np
import pytest

from driftlab.simulation.metrics.recovery import recoveries


def measured(drifts, *periods, repeats=20):
    """The recoveries of a learner that errs at random, given the length and error of each period of its run."""
    rates = np.concatenate([np.full(length, rate) for length, rate in periods])
    wrong = np.random.default_rng(0).random((len(rates), repeats)) < rates[:, None]
    totals = (np.vstack([np.zeros(repeats, int), part.cumsum(axis=0)]) for part in (wrong, np.ones_like(wrong)))
    return [recovery[1:] for recovery in recoveries(np.arange(len(rates) + 1), *totals, drifts)]


def test_recovery_is_the_time_until_the_error_is_back_whatever_the_learning_at_the_start():
    results = measured((2000, 4000), (500, 0.5), (1500, 0.1), (300, 0.4), (1700, 0.1), (700, 0.2), (1300, 0.1))
    assert results == [(pytest.approx(300, abs=15), True), (pytest.approx(700, abs=30), True)]


def test_a_change_that_does_no_harm_takes_no_time():
    assert measured((2000,), (2000, 0.2), (2000, 0.1)) == [(pytest.approx(0, abs=5), True)]


def test_a_learner_that_stays_bad_does_not_recover_from_the_next_change_by_staying_so():
    assert measured((2000, 4000), (2000, 0.1), (4000, 0.3)) == [(2000, False), (2000, False)]


def test_a_change_with_no_error_before_it_or_no_time_after_it_is_not_measured():
    assert measured((0, 995), (1000, 0.1)) == []
