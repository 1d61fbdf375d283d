import numpy as np
import pytest

from driftlab.learners.core.protocol import stored_examples
from tests.experiments import experiment
from tests.scenes import stopped_at

LINE = {"kind": "intervals", "d": 2, "noise": 0.1}
CHANGE = {"kind": "sine", "drift": {"kind": "abrupt", "at": [300]}}


def stored_after_run(learner, stream=CHANGE, limit=10**6):
    """What the first of two repeats holds, how many the memory panel says it does, and the examples that it saw."""
    session = experiment(learner, stream=stream, length=600, repeats=2)
    simulation = stopped_at(session)
    x, y = session.open_stream().read(0, 600)
    return (
        stored_examples(simulation.view().models[0], 0, limit),
        simulation.result().learners[0].members.stored_counts[-1:].sum(),
        x[0],
        y[0],
    )


@pytest.mark.parametrize(
    ("learner", "stream", "kept"),
    [
        ({"kind": "window", "size": 70}, CHANGE, 70),
        ({"kind": "knn", "size": 70}, CHANGE, 70),
        ({"kind": "window-erm", "size": 70}, LINE, 70),
        ({"kind": "weighted-erm", "half_life": 2}, LINE, 80),
        ({"kind": "one-inclusion", "size": 70}, LINE, 70),
        ({"kind": "one-inclusion", "method": "graph", "size": 5}, LINE, 5),
        ({"kind": "batch-gradient", "size": 70}, CHANGE, 70),
    ],
)
def test_a_window_holds_the_latest_examples(learner, stream, kept):
    stored, _, x, y = stored_after_run(learner, stream)
    order = np.argsort(stored.updates)
    assert stored.total == kept and stored.updates[order].tolist() == list(range(600 - kept, 600))
    assert np.array_equal(stored.x[order], x[-kept:]) and np.array_equal(stored.y[order], y[-kept:])


@pytest.mark.parametrize(
    ("learner", "stream"),
    [
        ({"kind": "adaptive-window", "recent": 30}, CHANGE),
        ({"kind": "knn", "size": 70, "forget": "reservoir"}, CHANGE),
        ("local-forgetting", CHANGE),
        ("sam-knn", CHANGE),
        ("consistent", LINE),
    ],
)
def test_a_learner_that_chooses_holds_real_examples_and_as_many_as_it_counts(learner, stream):
    stored, counted, x, y = stored_after_run(learner, stream)
    assert 0 < stored.total == counted == len(set(stored.updates)) < 600
    assert np.array_equal(stored.x, x[stored.updates]) and np.array_equal(stored.y, y[stored.updates])


def test_the_long_term_memory_holds_what_is_older_than_the_window():
    stored = stored_after_run("sam-knn")[0]
    assert stored.updates[stored.long_term].max() < stored.updates[~stored.long_term].min()


def test_weights_are_what_is_left_of_the_initial_ones():
    assert stored_after_run({"kind": "weighted-erm", "half_life": 2}, LINE)[0].weights[-5::2] == pytest.approx(
        [0.25, 0.5, 1]
    )
    weights = stored_after_run("local-forgetting")[0].weights
    assert 0.1 <= weights.min() < 0.2 and weights.max() == 1


def test_a_large_memory_is_thinned_evenly():
    stored = stored_after_run({"kind": "window", "size": 500}, limit=100)[0]
    assert stored.total == 500 and stored.updates.tolist() == list(range(104, 600, 8))


@pytest.mark.parametrize("learner", ["naive-bayes", "dwm", "fading"])
def test_a_learner_that_stores_no_examples_reports_none(learner):
    assert stored_after_run(learner)[0] is None
