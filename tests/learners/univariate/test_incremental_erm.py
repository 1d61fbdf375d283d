from itertools import combinations_with_replacement

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftlab.learners.core.protocol import training_error
from tests.learners.helpers import LINE, InterpretedLearner, advance, learner, model

SAMPLES = st.lists(st.tuples(st.integers(0, 7), st.integers(0, 1)), min_size=1, max_size=25)


def least_cost(x, y, weights, d):
    """By trying every position for every change."""
    positions = np.arange(9) - 0.5
    predictions = ((x[:, None] >= cuts).sum(axis=1) % 2 for cuts in combinations_with_replacement(positions, d))
    return min(weights @ (prediction != y) for prediction in predictions)


@given(SAMPLES, st.integers(1, 4), st.integers(1, 12))
def test_no_function_of_the_class_fits_the_window_better(sample, d, size):
    x, y = np.array(sample, float).T
    runner = InterpretedLearner(learner({"kind": "window-erm", "d": d, "size": size}))
    runner.run_steps(x[:, None], y)
    x, y = x[-size:], y[-size:]
    mistakes = (runner.predict_each(x[:, None]) != y).sum()
    assert mistakes == least_cost(x, y, np.ones(len(y)), d)
    assert training_error(runner.state, 0) == mistakes / len(y)
    assert np.count_nonzero(np.diff(runner.predict_each(np.arange(-1, 9, 0.25)[:, None]), prepend=0)) <= d


@given(SAMPLES, st.integers(1, 4), st.sampled_from([0.7, 3.0]))
def test_the_weighted_error_is_least_too(sample, d, half_life):
    x, y = np.array(sample, float).T
    runner = InterpretedLearner(learner({"kind": "weighted-erm", "d": d, "half_life": half_life}))
    runner.run_steps(x[:, None], y)
    weights = 2 ** (np.arange(len(y)) / half_life)
    assert weights @ (runner.predict_each(x[:, None]) != y) == pytest.approx(least_cost(x, y, weights, d))


def test_weights_stay_right_long_after_they_would_have_overflowed():
    random = np.random.default_rng(0)
    x, y = random.integers(8, size=(3000, 1)).astype(float), random.integers(2, size=3000).astype(np.int16)
    fading, weights = model({"kind": "weighted-erm", "half_life": 1.5}), 2 ** (np.arange(60) / 1.5)
    for end in range(100, 3001, 100):
        advance(fading, x[end - 100 : end], y[end - 100 : end])
        inputs, labels = x[end - 60 : end], y[end - 60 : end]
        cost = weights @ (fading.predict(inputs[None])[0] != labels)
        assert cost == pytest.approx(least_cost(inputs[:, 0], labels, weights, 2))


def test_inputs_with_no_float_between_them_are_still_separated():
    x = np.array([[1.0], [np.nextafter(1, 2)]])
    for kind in ("window-erm", "consistent"):
        runner = InterpretedLearner(learner(kind), schema=LINE)
        runner.run_steps(x, [0, 1])
        assert runner.predict_each(x) == [0, 1]
