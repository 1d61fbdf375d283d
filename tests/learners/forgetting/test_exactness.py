"""Unlearning and decay leave the statistics of a fresh fit, however long the run and whatever has passed through."""

import numpy as np
import pytest

from driftlab.core.schema import LARGEST_VALUE
from driftlab.learners.core.columns import COUNT, MEAN, PRECISION, SQUARES
from tests.learners.helpers import InterpretedLearner, advance, drifting, learner, model, separable

BASES = "naive-bayes", "majority"
FADED = 0.5 ** (np.arange(2500, 0, -1) / 50)


def fresh(x, y, weights):
    state = InterpretedLearner(learner("naive-bayes")).state
    for row, label, weight in zip(x, y, weights, strict=True):
        state.learn(0, row, int(label), weight)
    return state


def assert_same_statistics(actual, expected):
    def close(value, other):
        return value == pytest.approx(other, rel=1e-9, abs=1e-9)

    counted = expected.moments_by_class[0, :, COUNT] > 0
    assert close(actual.prior, expected.prior) and close(actual.category_counts, expected.category_counts)
    assert close(actual.moments_by_class[0, :, [COUNT, SQUARES]], expected.moments_by_class[0, :, [COUNT, SQUARES]])
    assert close(actual.moments_by_class[0, :, MEAN][counted], expected.moments_by_class[0, :, MEAN][counted])


@pytest.mark.parametrize("size", [1, 4, 25])
def test_a_window_equals_a_fresh_fit_at_every_step_through_extreme_values_and_weights(size):
    x, y = drifting(160)
    x[[30, 31, 70], 0] = LARGEST_VALUE, LARGEST_VALUE, -1e12
    x[90:, 2] = np.arange(70) == 15
    weights = np.random.default_rng(0).uniform(0.1, 3, len(y))
    weights[[50, 120]] = 1e15, 1e-15
    bayes, counts = (
        InterpretedLearner(learner({"kind": "window", "size": size, "base": {"kind": kind}})) for kind in BASES
    )
    for end in range(1, len(y) + 1):
        for runner in (bayes, counts):
            runner.ready().learn(0, x[end - 1], int(y[end - 1]), weights[end - 1])
        window = slice(max(end - size, 0), end)
        assert_same_statistics(bayes.state.base, fresh(x[window], y[window], weights[window]))
        assert counts.state.base.counts[0] == pytest.approx(np.bincount(y[window], weights[window], 3))


def test_a_feature_that_is_constant_in_the_window_is_ignored_again():
    x, y = separable(125)
    x[:, 2] = np.arange(len(y)) == 80
    runner = InterpretedLearner(learner({"kind": "window", "size": 40}))
    runner.run_steps(x[:120], y[:120])
    assert runner.state.base.moments_by_class[0, :, PRECISION, 1].all()
    runner.run_steps(x[120:], y[120:])
    assert not runner.state.base.moments_by_class[0, :, PRECISION, 1].any()


@pytest.mark.parametrize(
    ("description", "weights"),
    [({"kind": "window", "size": 300}, np.ones(300)), ({"kind": "fading", "half_life": 50}, FADED)],
    ids=["window", "fading"],
)
def test_millions_of_examples_leave_no_trace(description, weights):
    x, y = separable(100_007, noise=0.2, missing=0.1)
    tested = model(description)
    for scale in np.geomspace(1e30, 1, 20):
        advance(tested, x * [scale, 1, 1] + [0, 0, 1000], y)
    x += [0, 0, 1000]
    expected = fresh(x[-len(weights) :], y[-len(weights) :], weights)
    assert_same_statistics(tested.state.base, expected)
    assert np.mean(tested.predict(x[None, :1000])[0] == [expected.predict(0, row) for row in x[:1000]]) > 0.99
    assert tested.note() == ""


def test_fading_class_counts_are_the_faded_weights():
    x, y = separable(len(FADED))
    runner = InterpretedLearner(learner({"kind": "fading", "half_life": 50, "base": {"kind": "majority"}}))
    runner.run_steps(x, y)
    assert runner.state.base.counts[0] == pytest.approx(np.bincount(y, FADED))


def test_a_class_that_has_faded_away_can_return():
    x, y = separable(3000)
    order = np.concatenate([np.arange(100), np.flatnonzero(y < 2), np.arange(100)])
    runner = InterpretedLearner(learner({"kind": "fading", "half_life": 3}))
    runner.run_steps(x[order[:-100]], y[order[:-100]])
    assert runner.state.base.prior[0, 2] == 0
    assert np.mean(runner.run_steps(x[:100], y[:100])[20:] == y[20:100]) > 0.8


def test_a_huge_weight_leaves_the_spread_of_the_light_examples_around_it():
    state = fresh(np.array([[1.1, 0, 0], [2.3, 0, 0], [7.7, 0, 0]]), [0, 0, 0], [1.0, 1.0, 1e15])
    assert state.moments_by_class[0, 0, SQUARES, 0] == pytest.approx(6.6**2 + 5.4**2)
