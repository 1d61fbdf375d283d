import math

import numpy as np
import pytest

from driftlab.core.schema import Feature, Schema
from tests.learners.helpers import InterpretedLearner, advance, learner, model


def numeric(features):
    return Schema(tuple(Feature(f"x{index}") for index in range(features)), ("0", "1"))


def test_one_parameter_follows_the_rule_of_the_paper():
    runner = InterpretedLearner(learner({"kind": "logistic", "rate": 0.05, "meta_rate": 0.1}), schema=numeric(1))
    # Two opposite weights stand for the paper's one, which doubles its step and its trace.
    log_step, weight, trace = math.log(0.1), 0.0, 0.0
    for label in np.repeat(np.random.default_rng(0).integers(2, size=30), 6):
        runner.run_steps(np.ones((1, 1)), [label])
        probability = 1 / (1 + math.exp(-weight))
        log_step += 0.05 * (label - probability) * trace
        step = math.exp(log_step)
        weight += step * (label - probability)
        trace = trace * max(0, 1 - step * probability * (1 - probability)) + step * (label - probability)
    biases = runner.state.base.weights[0, :, -1]
    assert step > 0.15
    assert biases[1] - biases[0] == pytest.approx(weight)


def test_the_step_grows_for_the_weight_that_must_keep_changing():
    x = np.random.default_rng(0).normal(size=(20_000, 4))
    y = ((x[:, 0] > 0) ^ (np.arange(len(x)) // 100 % 2 == 1)).astype(np.int16)
    fixed, adapted = (model({"kind": "logistic", "meta_rate": rate}, schema=numeric(4)) for rate in (0, 0.05))
    assert np.mean(advance(adapted, x, y) != y) < np.mean(advance(fixed, x, y) != y) / 2
    gains = adapted.state.optimiser.step_gains[0, 0]
    assert gains[0] > 10 * gains[1:].max()


def test_no_meta_rate_makes_it_diverge_and_a_reset_forgets_the_steps():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(5000, 4)), random.integers(2, size=5000).astype(np.int16)
    extreme = model({"kind": "logistic", "rate": 1000, "meta_rate": 1000}, schema=numeric(4))
    first = advance(extreme, x, y)
    assert np.abs(extreme.state.base.weights).max() < 100
    extreme.state.reset(0)
    assert np.array_equal(advance(extreme, x, y), first)
