import numpy as np
import pytest
from scipy.optimize import minimize

from driftlab.core.schema import UNLABELLED, Feature, Schema
from driftlab.learners.ensembles import auto
from driftlab.learners.ensembles.auto import create_stacking
from tests.experiments import experiment, summary
from tests.learners.catalog_cases import LEARNERS, second_half_error
from tests.learners.helpers import NO_RECORDS, advance, model, predictions, separable

# Naive Bayes and no-change, which the contract suite has compiled.
PAIR = LEARNERS["auto"]
BAYES, NO_CHANGE = range(2)


def runs(count, noise):
    """Labels come in runs of 20, which the features tell only with noise."""
    y = (np.arange(count) // 20 % 3).astype(np.int16)
    x = separable(count)[0]
    x[:, 0] = y + np.random.default_rng(1).normal(0, noise, count)
    return x, y


def weights(x, y, marks, **timing):
    return model(PAIR, **timing).advance(x[None], y[None], np.array(marks)).members.weights


def test_a_mixture_is_the_average_with_the_least_faded_squared_error():
    random = np.random.default_rng(0)
    y = random.integers(3, size=300)
    forecasts = random.dirichlet(np.ones(3), (300, 4)) + np.eye(3)[y][:, None] * np.array([0, 0.8, 1, 1.2])[:, None]
    forecasts /= forecasts.sum(axis=2, keepdims=True)
    state = create_stacking(1, 4, [100])
    for row, label in zip(forecasts, y, strict=True):
        state.fit_forecasts(0, row, label, 1.0)

    def loss(w):
        return w @ w + 0.5 ** (np.arange(299, -1, -1) / 100) @ ((w @ forecasts - np.eye(3)[y]) ** 2).sum(axis=1)

    best = minimize(
        loss, np.full(4, 0.25), bounds=[(0, 1)] * 4, constraints={"type": "eq", "fun": lambda w: sum(w) - 1}
    )
    assert state.weights[0, 0] == pytest.approx(best.x, abs=0.01)
    assert state.weights[0, 0, 0] == 0


def test_the_weights_pass_to_the_expert_that_suits_each_period():
    x, y = (np.concatenate(parts) for parts in zip(separable(1000), runs(1000, 5.0), strict=True))
    first, second = weights(x, y, [999, 1199])
    assert first[BAYES] > 0.95 and second[NO_CHANGE] > 0.8
    assert first.sum() == pytest.approx(1) == second.sum()


@pytest.mark.parametrize("timing", [{"delay": 30}, {"batch": 60}])
def test_delayed_labels_score_the_advice_that_was_given_at_the_time(timing):
    x, y = runs(3000, 0.5)
    assert weights(x, y, [2999])[0, NO_CHANGE] > 0.6
    assert weights(x, y, [2999], **timing)[0, NO_CHANGE] < 0.2


def test_a_delay_too_long_to_record_is_scored_on_a_sample(monkeypatch):
    monkeypatch.setattr(auto, "_MAX_LOG_BYTES", 500)
    x, y = runs(3000, 0.5)
    assert model(PAIR, delay=30).state.advice_log.entries.nbytes < 800
    assert weights(x, y, [2999], delay=30)[0, NO_CHANGE] < 0.1


def test_predicting_between_blocks_changes_nothing():
    x, y = runs(600, 0.5)
    y[::7] = UNLABELLED
    tested, predicted = model(PAIR, delay=9, missing_labels=True), []
    for part in np.split(np.arange(600), 20):
        tested.predict(x[None])
        predicted += advance(tested, x[part], y[part]).tolist()
    assert predicted == predictions(PAIR, x, y, delay=9, missing_labels=True).tolist()


@pytest.mark.parametrize("timing", [{}, {"batch": 7, "delay": 11}])
def test_each_experts_predictions_are_those_that_it_makes_alone(timing):
    x, y = runs(300, 0.5)
    advice = model(PAIR, **timing).advance(x[None], y[None], NO_RECORDS).advice
    assert advice[BAYES, 0].tolist() == predictions("naive-bayes", x, y, **timing).tolist()


@pytest.mark.exhaustive
def test_the_default_experts_cope_with_wide_data_with_missing_values_and_many_classes():
    random = np.random.default_rng(0)
    y = random.integers(20, size=500).astype(np.int16)
    x = random.normal(size=(20, 100))[y] + random.normal(size=(500, 100))
    x[random.random(x.shape) < 0.1], x[:, 0], x[::9, 1] = np.nan, 3.0, 1e100
    schema = Schema(tuple(Feature(str(column)) for column in range(100)), tuple(map(str, range(20))))
    assert second_half_error(predictions("auto", x, y, schema=schema), y) < 0.05


@pytest.mark.usefixtures("public_data")
@pytest.mark.parametrize(("name", "best"), [("electricity", 12.43), ("noaa", 21.09), ("keystroke", 6.88)])
@pytest.mark.exhaustive
def test_it_is_about_as_accurate_as_the_best_learner_in_moa(name, best):
    result = summary(experiment("auto", stream={"kind": "dataset", "name": name}))["learners"][0]
    assert 100 * result["error"] <= best + (1.5 if name == "keystroke" else 0.5)


def test_a_budget_can_be_spent_where_it_is_uncertain():
    result = summary(experiment(PAIR, length=4000, budget=0.1, spend="uncertain", delay=5))["learners"][0]
    alone = summary(experiment("no-change", length=4000))["learners"][0]
    assert result["error"] < alone["error"] / 2
