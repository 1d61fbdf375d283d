import numpy as np
import pytest

from driftlab.core.schema import LARGEST_VALUE
from tests.experiments import experiment, summary
from tests.learners.catalog_cases import second_half_error
from tests.learners.helpers import InterpretedLearner, learner, predictions, separable

STOCHASTIC = pytest.mark.parametrize("kind", ["logistic", "linear-svm", "mlp"])
SETTLING = {"kind": "logistic", "rate": 0.3, "rate_decay": 0.7}


def errors(*learners, **stream):
    return [entry["error"] for entry in summary(experiment(*learners, stream=stream, length=12_000))["learners"]]


def test_a_constant_step_follows_drift_that_a_decaying_step_and_a_full_gradient_cannot():
    constant, decaying, full = errors("logistic", SETTLING, {"kind": "batch-gradient", "period": 100}, kind="stagger")
    assert 2 * constant < min(decaying, full)


def test_a_decaying_step_ends_nearer_a_fixed_target():
    constant, decaying = errors({**SETTLING, "rate_decay": 0}, SETTLING, kind="sea", drift={"kind": "abrupt", "at": []})
    assert decaying < constant - 0.03


def test_only_the_network_follows_a_curved_boundary():
    linear, network = errors("logistic", "mlp", kind="rbf")
    assert network < linear - 0.1


@STOCHASTIC
def test_wrong_labels_of_any_weight_are_recovered_from(kind):
    x, y = separable(700)
    runner = InterpretedLearner(learner({"kind": kind, "rate": 0.1}))
    for index, weight in enumerate([1.0, 1.0, 1e300, 1e-300, 1e12, 1e3] * 3):
        runner.state.learn(0, x[index], (int(y[index]) + 1) % 3, weight)
    assert second_half_error(runner.run_steps(x, y), y) < 0.05


@STOCHASTIC
def test_an_outlier_does_not_spoil_its_own_feature(kind):
    x, y = separable(3000)
    x[300, 0] = LARGEST_VALUE
    assert second_half_error(predictions(kind, x, y), y) < 0.02


@STOCHASTIC
def test_the_largest_rate_leaves_it_learning(kind):
    x, y = separable(2000, column=1)
    assert second_half_error(predictions({"kind": kind, "rate": 1000}, x, y), y) < 0.05


def test_the_penalty_shrinks_every_weight_but_the_bias():
    x, y = separable(50)
    free, penalised = (InterpretedLearner(learner({"kind": "logistic", "l2": l2})) for l2 in (0, 50))
    free.run_steps(x, y)
    before = penalised.state.base.weights[:] = free.state.base.weights.copy()
    penalised.state.base.encoder.moments[:] = free.state.base.encoder.moments
    for runner in (free, penalised):
        runner.run_steps(x[:1], y[:1])
    lost = free.state.base.weights - penalised.state.base.weights
    assert lost[..., :-1] == pytest.approx(before[..., :-1] / 2)
    assert np.all(lost[..., -1] == 0)
