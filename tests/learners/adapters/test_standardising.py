"""Which estimators get standardised features when nothing is said."""

import numpy as np
import pytest

import driftlab
from tests.learners.helpers import predictions, separable

LOGISTIC = {"model": "LogisticRegression", "n_models": 2}


@pytest.mark.parametrize(
    ("kind", "estimator", "parameters", "standardised"),
    [
        *(("sklearn", name, {}, True) for name in ("SGDClassifier", "Perceptron", "MLPClassifier")),
        *(("sklearn", name, {}, False) for name in ("GaussianNB", "BernoulliNB")),
        *(
            ("river", name, {}, True)
            for name in ("LogisticRegression", "PAClassifier", "FMClassifier", "KNNClassifier")
        ),
        *(("river", name, LOGISTIC, True) for name in ("BaggingClassifier", "AdaBoostClassifier", "SRPClassifier")),
        ("river", "DriftRetrainingClassifier", {"model": "SoftmaxRegression"}, True),
        *(("river", name, {}, False) for name in ("HoeffdingTreeClassifier", "BaggingClassifier", "BernoulliNB")),
    ],
)
def test_the_default_goes_by_the_estimator(kind, estimator, parameters, standardised):
    pytest.importorskip(kind)
    x, y = separable(80, noise=0.3)
    x[:, [0, 2]] += 100
    described = {"kind": kind, "estimator": estimator, "parameters": parameters}
    usual, same, other = (
        predictions({**described, "standardise": choice}, x, y).tolist()
        for choice in (None, standardised, not standardised)
    )
    assert usual == same != other


def error(estimator):
    x = np.random.default_rng(0).normal(size=(300, 2))
    data = {"pressure": 1e5 + 500 * x[:, 0], "flow": x[:, 1], "line": ["a", "b", "c"] * 100}
    return driftlab.run(data, x[:, 1] > 0, learners=[estimator]).to_dict()["learners"][0]["error"]


def test_a_linear_model_that_is_passed_as_an_object_is_standardised_too():
    from sklearn.linear_model import SGDClassifier

    assert error(SGDClassifier(random_state=0)) < 0.2


def test_so_is_rivers_alone_or_in_an_ensemble_but_not_a_pipeline():
    pytest.importorskip("river")
    from river import compose, ensemble, linear_model

    assert error(linear_model.LogisticRegression()) < 0.2
    assert error(ensemble.BaggingClassifier(linear_model.LogisticRegression(), 3, seed=0)) < 0.2
    assert error(compose.Discard("line") | linear_model.LogisticRegression()) > 0.35


def test_a_saved_choice_is_kept():
    learners = [{"kind": "sklearn", "standardise": False}, {"kind": "sklearn"}]
    session = driftlab.Session.from_dict({"format": 1, "stream": {"kind": "sea"}, "learners": learners})
    assert [entry.standardise for entry in session.learners] == [False, None]
