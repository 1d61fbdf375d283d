from types import SimpleNamespace

import numpy as np
import pytest

import driftlab
from tests.experiments import experiment, summary, vote
from tests.learners.helpers import advance, build_context, separable
from tests.plugins import Centroid

pytestmark = pytest.mark.usefixtures("plugins")

ROLES = {
    "alone": lambda kind: {"kind": kind},
    "expert": lambda kind: vote(kind, "majority"),
    "base": lambda kind: {"kind": "dwm", "base": {"kind": kind}},
    "expert of a base": lambda kind: {"kind": "dwm", "base": vote(kind, "majority")},
}


def behave(monkeypatch, predict, learn=lambda x, y, weight: None):
    """Make ``centroid`` predict with a function of the row and its random generator."""

    def create(self, schema, random):
        return SimpleNamespace(predict=lambda x: predict(x, random), learn=learn)

    monkeypatch.setattr(Centroid, "create", create)


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("delay", [0, 3])
def test_a_python_learner_learns_in_any_role(role, delay):
    session = experiment(ROLES[role]("centroid"), stream={"kind": "sea", "noise": 0}, repeats=2, delay=delay)
    [result] = summary(session)["learners"]
    assert result["error"] < 0.2
    assert (result["compiled"], result["memory"]) == (False, None)


@pytest.mark.parametrize("role", ROLES)
def test_a_failing_learner_is_marked_and_the_others_go_on(role):
    failed, other = summary(experiment(ROLES[role]("failing"), "naive-bayes", length=2000))["learners"]
    assert (failed["failure"], failed["error"], failed["digest"]) == ("RuntimeError: out of ideas", None, None)
    assert other["digest"] == summary(experiment("naive-bayes", length=2000))["learners"][0]["digest"]


@pytest.mark.parametrize("guess", [2, -1, 0.5, None, "1"])
def test_a_prediction_that_is_no_class_fails_the_learner(monkeypatch, guess):
    behave(monkeypatch, lambda x, random: guess)
    failure = summary(experiment("centroid"))["learners"][0]["failure"]
    assert f"predict returned {guess!r}, not a class from 0 to 1" in failure


def test_a_learner_that_overwrites_its_row_harms_no_other(monkeypatch):
    behave(monkeypatch, lambda x, random: x.fill(0) or 0, lambda x, y, weight: x.fill(0))
    x, y = separable(5)
    advance(Centroid().model(build_context()), x, y)
    assert np.array_equal(x, separable(5)[0])


def test_random_numbers_depend_on_the_seed_but_not_on_the_name_or_the_other_learners(monkeypatch):
    behave(monkeypatch, lambda x, random: random.integers(2))
    sessions = (
        experiment("centroid"),
        experiment("majority", {"kind": "centroid", "name": "Coin"}),
        experiment("centroid", seed=2),
    )
    alone, in_company, reseeded = (summary(session)["learners"][-1]["digest"] for session in sessions)
    assert alone == in_company != reseeded


def test_a_kind_cannot_be_registered_twice():
    class Duplicate(driftlab.PythonLearner):
        kind: str = "vfdt"

    with pytest.raises(ValueError, match="already a learner called 'vfdt'"):
        driftlab.register(Duplicate)


def test_a_learner_too_large_for_memory_is_refused_before_it_allocates():
    huge = {"kind": "dwm", "max_members": 1000}
    huge = {**huge, "base": {**huge, "base": huge}}
    with pytest.raises(driftlab.InputError, match=r"learners\[0\].max_members: .* 1,000,000,000 ensemble members"):
        summary(experiment(huge))
