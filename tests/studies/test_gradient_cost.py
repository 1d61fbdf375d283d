from unittest.mock import Mock

import numpy as np
import pytest

import driftlab
from driftlab.learners.gradient import batch_gradient
from tests.learners.helpers import InterpretedLearner, drifting


def test_batch_gradient_gains_a_little_by_examples_and_loses_far_more_by_operations():
    tables = driftlab.run(driftlab.Session.from_dict({"study": {"kind": "gradient-cost", "trials": 40}})).tables
    stochastic, batch = tables["stochastic"], tables["batch"]
    assert (stochastic["operations"][-1], batch["operations"][-1]) == (300, 300 * 301 // 2)
    assert 0 < stochastic["stochastic"][-1] - batch["batch"][-1] < 0.03
    assert np.interp(300, batch["operations"], batch["batch"]) > 2 * stochastic["stochastic"][-1]


@pytest.mark.parametrize(("period", "size"), [(1, 100), (7, 100), (4, 10)])
def test_the_operations_are_those_that_the_learner_performs(monkeypatch, period, size):
    gradient = Mock(wraps=batch_gradient.log_loss_gradient)
    monkeypatch.setattr(batch_gradient, "log_loss_gradient", gradient)
    learner = batch_gradient.BatchGradient(period=period, size=size)
    model, counted = InterpretedLearner(learner), []
    for row, label in zip(*drifting(24), strict=True):
        model.run_steps([row], [label])
        counted.append(gradient.call_count)
    assert counted == learner.gradient_counts(24).tolist()
