import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from driftlab.core.schema import Feature, Schema
from driftlab.learners.chunks.bound_weighted import divergence, sort_features
from driftlab.learners.chunks.svm import Svm
from driftlab.learners.chunks.trees import Cart, Stump
from tests.experiments import experiment, summary
from tests.learners.chunks.helpers import CHUNK, chunks_of, numeric_schema, rotating_classes, run_chunks
from tests.learners.helpers import LINE, MIXED, InterpretedLearner, build_context, drifting, learner, predictions

NOMINAL = Schema((Feature("colour", tuple("abcd")),), ("0", "1"))


def fitted(base, x, y, schema, weights=None):
    return base.fit(
        x, np.array(y, np.int16), np.ones(len(y)) if weights is None else weights, build_context(1, schema), 7
    )


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize(("base", "limits"), [(Cart(), {"min_samples_split": 10}), (Stump(), {"max_depth": 1})])
def test_a_flattened_tree_predicts_as_scikit_learn_does_on_the_raw_values(base, limits, missing):
    random = np.random.default_rng(0)
    x = random.integers(-400, 400, (2300, 4)) / 4
    y = np.digitize(x[:, 0] + x[:, 1] + random.normal(0, 30, len(x)), [-50, 0, 50]) * 2
    x[random.random(x.shape) < missing] = np.nan
    x[-100:, 0] = np.nan
    weights = random.integers(1, 4, 300).astype(float)
    reference = DecisionTreeClassifier(random_state=7, **limits).fit(x[:300], y[:300], weights)
    actual = fitted(base, x[:300], y[:300], numeric_schema(7, 4), weights)
    assert actual.predict(x).tolist() == reference.predict(x).tolist()


def test_a_tree_separates_neighbouring_floats_and_missing_from_present():
    close = np.array([[np.nextafter(1, 0)], [1.0], [np.nextafter(1, 2)], [np.nan]])
    assert fitted(Cart(min_split=2), close, [0, 1, 0, 1], LINE).predict(close).tolist() == [0, 1, 0, 1]


def test_one_split_separates_a_middle_category_from_the_rest():
    stump = fitted(Stump(), np.array([[0.0], [1], [2]]), [0, 1, 0], NOMINAL)
    assert stump.predict(np.array([[0.0], [1], [2], [3], [np.nan]])).tolist() == [0, 1, 0, 0, 0]


@pytest.mark.parametrize("base", [Cart(), Svm()], ids=["cart", "svm"])
@pytest.mark.parametrize("schema", [LINE, NOMINAL], ids=["numeric", "nominal"])
def test_with_every_value_missing_the_majority_is_predicted(base, schema):
    hypothesis = fitted(base, np.full((12, 1), np.nan), [0] * 3 + [1] * 9, schema)
    assert hypothesis.predict(np.array([[1.0], [np.nan]])).tolist() == [1, 1]


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_svm_alone_predicts_each_chunk_as_scikit_learn_fitted_on_the_one_before(kernel):
    x, y = rotating_classes(5, classes=3)
    x[:, 0] *= 1000
    actual = run_chunks(Svm(kernel=kernel, cost=3), x, y, classes=3)[0]
    for index, chunk in enumerate(chunks_of(x, y)[:-1], 1):
        reference = make_pipeline(StandardScaler(), SVC(kernel=kernel, C=3, gamma=0.5)).fit(*chunk)
        next_chunk = slice(index * CHUNK, (index + 1) * CHUNK)
        assert actual[next_chunk].tolist() == reference.predict(x[next_chunk]).tolist()


@pytest.mark.parametrize("base", [{"kind": "vfdt", "grace_period": 10, "tie_threshold": 0.9}, "perceptron", "centroid"])
def test_an_online_base_learns_its_own_chunk_and_nothing_else(interpreted, plugins, base):
    base = {"kind": base} if isinstance(base, str) else base
    x, y = drifting(600)
    actual = predictions({"kind": "smv", "size": 1, "chunk": 100, "base": base}, x, y)
    for start in range(100, 600, 100):
        runner = InterpretedLearner(learner(base))
        runner.run_steps(x[start - 100 : start], y[start - 100 : start])
        assert actual[start : start + 100].tolist() == runner.predict_each(x[start : start + 100])


def test_only_a_python_base_makes_an_ensemble_interpreted(plugins):
    ensembles = [{"kind": "wmv", "base": {"kind": base}} for base in ("cart", "naive-bayes", "centroid")]
    assert [result["compiled"] for result in summary(experiment(*ensembles, batch=100))["learners"]] == [
        True,
        True,
        False,
    ]


def test_the_divergence_is_twice_the_widest_gap_on_an_interval_or_a_set_of_categories():
    def between(sample, other, schema):
        return divergence(
            *(sort_features(np.array(values, float).reshape(len(values), -1)) for values in (sample, other)), schema
        )

    assert between([0, 1, 2, 3], [3, 2, 1, 0], LINE) == 0
    assert between([0, 3], [1, 2], LINE) == between([0, 1], [np.nan], LINE) == 2
    assert between([0, 2], [1, 3], LINE) == 1
    assert between([0, 2], [1, 3], NOMINAL) == 2
    assert between([0, 3, 3, 3], [0, 1], NOMINAL) == between([0, 1], [0, 3, 3, 3], NOMINAL) == 1.5
    assert between([[0, 0, 0], [0, 1, 0]], [[0, 0, 0], [0, 2, 0]], MIXED) == 1
