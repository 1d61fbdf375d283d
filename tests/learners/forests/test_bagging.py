import numpy as np
import pytest

from driftlab.core.schema import Feature, Schema
from driftlab.learners.trees.node_pool import FIRST_CHILD
from tests.experiments import experiment, matrix, summary
from tests.learners.helpers import InterpretedLearner, advance, learner, model, separable

# Error in percent, of MOA as shipped in capymoa 0.15.1.
MOA = {
    "hat": (13.25, 19.06, 26.47, 21.75),
    "leveraging-bagging": (11.69, 13.59, 21.89, 13.56),
    "arf": (11.53, 12.43, 21.76, 8.31),
    "srp": (15.58, 13.75, 21.09, 6.88),
}
TEN = Schema(tuple(Feature(str(column)) for column in range(10)), ("no", "yes"))


def summed(count):
    x = np.random.default_rng(0).normal(size=(count, 10))
    return x, (x.sum(axis=1) > 0).astype(np.int16)


def through_a_change(kind):
    """Its mistakes, and its members just before the classes trade places and at the end."""
    x, y = separable(6000, column=1)
    y[3000:] = (y[3000:] + 1) % 3
    output = model({"kind": kind, "subspace": 1} if kind == "srp" else kind).advance(
        x[None], y[None], np.array([2999, 5999])
    )
    return output.predictions[0] != y, output.members


@pytest.mark.parametrize("kind", matrix(["leveraging-bagging", "arf", "srp"], everyday={"arf"}))
def test_members_are_replaced_at_a_change_and_not_before(kind):
    wrong, members = through_a_change(kind)
    assert members.numbers[0].tolist() == list(range(1, 11))
    assert (members.numbers[1] > 10).sum() > 5
    assert not wrong[3500:].any()


@pytest.mark.parametrize("kind", ["leveraging-bagging", "srp"])
def test_detectors_see_the_mistake_after_learning_and_weights_the_one_before(kind):
    x, y = separable(600)
    y[:300] = 0
    runner = InterpretedLearner(learner({"kind": kind, "size": 1, "rate": 30, "base": {"kind": "no-change"}}))
    right = np.sum(runner.run_steps(x, y) == y)
    numbers, weights = np.zeros(1, np.int64), np.zeros(1)
    runner.state.list_members(0, numbers, weights)
    # Its predictions go from always right to mostly wrong, but it is never wrong on what it has just learned.
    assert right < 450 and numbers[0] == 1
    assert weights[0] == ((right + 1) / 602 if kind == "srp" else 1)


def test_online_bagging_keeps_its_members_whatever_happens():
    wrong, members = through_a_change("online-bagging")
    assert members.numbers.tolist() == [list(range(1, 11))] * 2
    assert wrong[3000:5000].mean() > 0.9


def test_a_replacement_that_grew_in_the_background_is_right_at_once():
    x, y = separable(2000, column=1)
    y[1000:] = (y[1000:] + 1) % 3
    tested = model({"kind": "arf", "size": 1, "subspace": 1, "warning_delta": 0.5, "drift_delta": 1e-50})
    output = tested.advance(x[None], y[None], np.arange(len(y)))
    replaced_at = np.argmax(output.members.numbers[:, 0] == 2)
    assert replaced_at > 1050 and (output.predictions[0] == y)[replaced_at + 1 :].all()


def test_a_members_weight_is_its_accuracy():
    x, y = separable(2000, noise=0.3)
    output = model({"kind": "arf", "size": 1}).advance(x[None], y[None], np.array([1999]))
    assert output.members.numbers[0, 0] == 1
    assert output.members.weights[0, 0] == ((output.predictions[0] == y).sum() + 1) / 2002


def test_each_leaf_of_a_forest_learns_its_own_six_features_of_ten():
    tested = model("arf", schema=TEN)
    advance(tested, *summed(1000))
    trees = tested.state.base
    seen = trees.leaves.moments_by_class[:, :, 0].sum(axis=1) > 0
    leaves = seen.any(axis=1) & (trees.nodes.links[:, FIRST_CHILD] == 0)
    assert (seen[leaves].sum(axis=1) == 6).all()
    assert len(np.unique(seen[leaves], axis=0)) > 40


@pytest.mark.parametrize("slot", range(4))
def test_patches_hide_features_from_any_base_but_leave_none_unseen(slot):
    runner = InterpretedLearner(learner({"kind": "srp", "size": 2, "base": {"kind": "naive-bayes"}}), 4, TEN)
    runner.run_steps(*summed(5), slot=slot)
    seen = runner.state.base.moments_by_class[:, :, 0, :10].sum(axis=1) > 0
    assert sorted(seen.sum(axis=1))[-3:] == [0, 6, 6] and seen.any(axis=0).all()


@pytest.mark.usefixtures("public_data")
@pytest.mark.parametrize("kind", MOA)
def test_they_are_about_as_accurate_as_in_moa(kind):
    streams = [{"kind": "dataset", "name": name} for name in ("sea-50k", "electricity", "noaa", "keystroke")]
    errors = [summary(experiment(kind, stream=stream, repeats=5))["learners"][0]["error"] for stream in streams]
    excess = 100 * np.array(errors) - MOA[kind]
    assert excess.max() <= 2 and excess.mean() <= 1
