import pytest

import driftlab
from tests.experiments import experiment, labels_file, summary, vote


def test_a_stream_of_several_features_is_refused_with_the_learners_place():
    with pytest.raises(driftlab.InputError, match=r"learners\[0\].experts\[1\]: consistent needs one .* 3 features"):
        summary(experiment(vote("majority", "consistent")))


def test_a_file_needs_d_to_be_given_except_for_the_closed_form(tmp_path):
    stream = labels_file(tmp_path, "aaaabbbb")
    with pytest.raises(driftlab.InputError, match=r"learners\[0\].d: must be given"):
        summary(experiment("window-erm", stream=stream))
    learners = summary(experiment({"kind": "window-erm", "d": 1}, "one-inclusion", stream=stream))["learners"]
    assert [(entry["error"], entry["risk"]) for entry in learners] == [(1 / 8, None)] * 2


def test_d_follows_the_stream_unless_given():
    learners = [{"kind": "window-erm", "d": d} for d in (None, 4, 1)]
    session = experiment(*learners, stream={"kind": "intervals", "d": 4})
    inherited, same, narrow = summary(session)["learners"]
    assert session.to_dict()["learners"][0]["d"] is None
    assert inherited["digest"] == same["digest"]
    assert narrow["risk"] > 0.2 > same["risk"]


def test_the_size_that_minimises_the_bound_is_given_and_is_not_the_best():
    stream = {"kind": "intervals", "gamma": 0, "noise": 0.1, "target_speed": 2e-4}
    learners = [{"kind": "window-erm", "size": size} for size in (100, 950)]
    short, long = summary(experiment(*learners, stream=stream, length=2000, repeats=10))["learners"]
    assert short["bound_minimisers"] == {"size": 950}
    assert short["error_ci"][1] < long["error_ci"][0]
