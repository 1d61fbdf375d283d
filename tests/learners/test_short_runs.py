"""No default may leave a learner untrained on a short file."""

import numpy as np
import pytest

import driftlab
from driftlab.learners.core.base import default_chunk
from tests.learners.catalog_cases import LEARNERS
from tests.learners.helpers import learner

CHUNKED = [name for name in LEARNERS if " " not in name and learner(LEARNERS[name]).facts().chunked]
WRAPPERS = "window", "frozen", "periodic-retrain", "batch-selection", "reset-on-drift", "online-bagging", "dwm"


def outcome(description, rows, **settings):
    x = np.random.default_rng(0).random((rows, 1))
    return driftlab.run(x, x[:, 0] > 0.5, learners=[description], **settings).to_dict()["learners"][0]


def test_the_chunk_follows_the_length_up_to_500():
    lengths = 4, 30, 100, 503, 4999, 5000, 10**6, None
    assert list(map(default_chunk, lengths)) == [2, 10, 20, 50, 499, 500, 500, 500]


@pytest.mark.parametrize("kind", [kind for kind in CHUNKED if kind != "erm" and not learner(kind).facts().looks_ahead])
@pytest.mark.parametrize("rows", [150, 503])
def test_a_chunk_learner_learns_a_short_file(kind, rows):
    assert outcome(kind, rows)["error"] < 0.2


@pytest.mark.parametrize("kind", WRAPPERS)
def test_a_batch_learner_inside_a_wrapper_learns_a_short_file(kind):
    assert outcome({"kind": kind, "base": {"kind": "stump"}}, 503)["error"] < 0.2


def test_batch_selection_forgets_within_a_short_file():
    x = np.random.default_rng(0).random((503, 1))
    y = (x[:, 0] > 0.5) ^ (np.arange(503) >= 250)
    results = driftlab.run(x, y, learners=["batch-selection", "naive-bayes"]).to_dict()["learners"]
    assert results[0]["error"] < 0.2 and results[1]["error"] > 0.4


def test_a_chunk_that_is_never_learned_is_reported():
    assert "majority" in outcome({"kind": "stump", "chunk": 200}, 200)["remark"]
    assert not outcome({"kind": "stump", "chunk": 199}, 200)["remark"]
