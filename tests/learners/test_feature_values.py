"""Neither the units of a feature nor a few outliers may matter to any learner."""

import numpy as np
import pytest

import driftlab
from tests.experiments import matrix
from tests.learners.catalog_cases import EVERYDAY, IGNORE_FEATURES, LEARNERS, with_long_chunks

ROWS = 2000
ADAPTERS = {
    **{name: {"kind": "sklearn", "estimator": name, "mini_batch": 32} for name in ("SGDClassifier", "MLPClassifier")},
    **{name: {"kind": "river", "estimator": name} for name in ("LogisticRegression", "HoeffdingTreeClassifier")},
}
EVERY = {name: case for name, case in (LEARNERS | ADAPTERS).items() if name not in {"pretrained", *IGNORE_FEATURES}}
# With three members, which features a replacement happens to draw decides the error.
EVERY["srp"] = {"kind": "srp"}


def examples():
    x = np.random.default_rng(0).random((ROWS, 3))
    return x, (x[:, 0] > 0.5) & (x[:, 1] + x[:, 2] > 0.6)


def error(description, x, y):
    description = with_long_chunks(description)
    batch = 100 if description["kind"] in ("bound-weighted", "importance-weighted", "transductive") else 1
    (result,) = driftlab.run(x, y, learners=[description], batch=batch, workers=1).to_dict()["learners"]
    return result["error"]


@pytest.mark.parametrize("name", matrix(EVERY, EVERYDAY))
def test_other_units_and_outliers_leave_the_error_as_it_is(name):
    if EVERY[name]["kind"] == "river":
        pytest.importorskip("river")
    x, y = examples()
    plain, outlying = error(EVERY[name], x, y), x.copy()
    outlying[[0, 1, 100, 1500], [0, 1, 2, 0]] = 1e12, -9999, 1e6, 1e300
    assert error(EVERY[name], x * [1e9, 1e-9, 3.3] + [0, 0, 1e7], y) == pytest.approx(plain, abs=0.002)
    # Any change to the first rows sends a random learner down another path.
    assert error(EVERY[name], outlying, y) < plain + 0.02


@pytest.mark.parametrize("kind", matrix(["knn", "cvfdt", "dwm", "arf"], EVERYDAY))
@pytest.mark.parametrize(("factor", "shift"), [(1, 1e6), (1e6, 0)], ids=["shift", "scale"])
def test_a_lasting_change_is_followed(kind, factor, shift):
    x, y = (np.concatenate([part] * 3) for part in examples())
    moved = np.concatenate([x[:1000], x[1000:] * factor + shift])
    description = {"kind": kind, "size": 1000} if kind == "cvfdt" else {"kind": kind}

    def final_error(x):
        return 3 * error(description, x, y) - 2 * error(description, x[:4000], y[:4000])

    assert final_error(moved) < final_error(x) + 0.02
