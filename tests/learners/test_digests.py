"""Tuning must not change a prediction. The digests in the sample were recorded with the first release."""

import hashlib
import json
from pathlib import Path

import pytest

from tests.experiments import experiment, summary
from tests.learners.helpers import drifting, predictions

EAGER = {"grace_period": 30, "delta": 0.05}
LEARNERS = {
    "naive-bayes": {},
    "vfdt": {**EAGER, "max_memory": 0.05},
    "hat": {**EAGER, "trial": 50, "drift_delta": 0.2},
    "dwm": {"period": 5, "max_members": 8},
    "knn": {"size": 150},
    "leveraging-bagging": {"size": 3},
    "arf": {"size": 3},
    "srp": {"size": 3},
}
STREAMS = {"sea": {"thresholds": [8, 9, 7.5, 9.5]}, "agrawal": {}, "rbf": {"features": 13, "classes": 5}}


def digests(kind):
    learner = {"kind": kind, **LEARNERS[kind]}
    found = {"gaps": hashlib.sha256(predictions(learner, *drifting(3000)).astype("<i2").tobytes()).hexdigest()}
    for name, settings in STREAMS.items():
        session = experiment(learner, stream={"kind": name, **settings}, length=3000, repeats=2)
        found[name] = summary(session)["learners"][0]["digest"]
    return found


@pytest.mark.parametrize("kind", LEARNERS)
def test_a_learner_predicts_as_it_did_when_released(kind):
    assert digests(kind) == json.loads((Path(__file__).parents[1] / "samples" / "digests.json").read_text())[kind]
