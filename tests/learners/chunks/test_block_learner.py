"""When chunks are cut and learned, and what an observer sees."""

from itertools import pairwise

import numpy as np
import pytest

from driftlab.core.schema import UNLABELLED
from driftlab.learners.chunks.bound_weighted import BoundWeighted
from driftlab.learners.chunks.voting import Wmv
from driftlab.learners.core.base import Learner
from tests.experiments import experiment, in_blocks, summary, vote
from tests.learners.chunks.helpers import NearestMean, fit, numeric_schema, rotating_classes
from tests.learners.helpers import (
    LINE,
    NO_RECORDS,
    InterpretedLearner,
    advance,
    build_context,
    drifting,
    learner,
    model,
    predictions,
)

CHUNKED = [kind for kind in Learner.kinds if learner(kind).facts().chunked]


def observe(description, x, y, inspect=lambda snapshot: snapshot.origins, **timing):
    """What an observer sees, by the position at which each period starts."""
    seen, tested = (
        {},
        learner(description).model(build_context(1, numeric_schema(features=x.shape[1]), length=len(y), **timing)),
    )
    tested.add_observer(lambda period: seen.update({period.start: inspect(period.snapshot)}))
    advance(tested, x, y)
    return seen


@pytest.mark.parametrize(
    ("chunk", "timing", "newest"),
    [
        (None, {"batch": 400}, {400: (0, 400), 800: (400, 800)}),
        (None, {}, {stop: (stop - 120, stop) for stop in range(120, 1200, 120)}),
        (450, {"batch": 200}, {600: (0, 450), 1000: (450, 900)}),
        (150, {"batch": 500}, {500: (300, 450), 1000: (750, 900)}),
        (400, {"delay": 7}, {407: (0, 400), 807: (400, 800)}),
        (None, {"batch": 300, "delay": 1}, {600: (0, 300), 900: (300, 600)}),
    ],
)
def test_a_chunk_is_learned_as_soon_as_all_its_labels_are_due(chunk, timing, newest):
    seen = observe(Wmv(chunk=chunk, base=NearestMean()), *rotating_classes(40), **timing)
    assert {position: origins[-1][:2] for position, origins in seen.items()} == newest


def test_unlabelled_rows_are_left_out_and_an_unlabelled_chunk_is_skipped():
    x, y = rotating_classes(4)
    y[:10] = y[30:60] = UNLABELLED
    seen = observe(Wmv(base=NearestMean()), x, y, batch=30, missing_labels=True)
    assert list(seen) == [60, 90]
    assert len(seen[60]) == 1
    first, second = seen[90]
    assert (first[:2], second[:2]) == ((0, 30), (60, 90))
    assert np.array_equal(first.x, x[10:30]) and np.array_equal(first.y, y[10:30])
    assert first.training_error == np.mean(fit(first.x, first.y).predict(first.x) != first.y)
    assert not first.x.flags.writeable


@pytest.mark.parametrize("kind", [kind for kind in CHUNKED if learner(kind).facts().chunk_vote])
def test_an_observer_can_recount_the_vote_and_changes_nothing(kind):
    x, y = rotating_classes(4)

    def recount(snapshot):
        return np.tensordot(snapshot.weights, np.eye(2)[snapshot.predictions(x)], 1).round(9).argmax(axis=1)

    seen, unobserved = (
        observe(kind, x, y, recount, batch=30),
        predictions(kind, x, y, batch=30, schema=numeric_schema()),
    )
    assert np.concatenate([seen[at][at : at + 30] for at in (30, 60, 90)]).tolist() == unobserved[30:].tolist()


@pytest.mark.parametrize("base", ["cart", "naive-bayes"])
def test_each_expert_and_the_vote_change_only_at_their_breakpoints(base):
    x, y = drifting(240, schema=LINE)
    grid, seen = np.linspace(-0.2, 1.2, 281) + 1e-4, []
    tested = model({"kind": "wmv", "base": {"kind": base}}, schema=LINE, batch=50)

    def inspect(period):
        snapshot = period.snapshot
        seen.extend((row, snapshot.breakpoints(index)) for index, row in enumerate(snapshot.predictions(grid[:, None])))

    tested.add_observer(inspect)
    advance(tested, x, y)
    for predict_each, actual in [*seen, (tested.predict(grid[None, :, None])[0], tested.breakpoints()[0])]:
        changed = np.diff(predict_each) != 0
        assert changed.any()
        assert (np.diff(np.searchsorted(np.sort(actual), grid))[changed] > 0).all()


def test_the_breakpoints_of_support_vector_machines_are_unknown():
    tested = model({"kind": "wmv", "base": {"kind": "svm"}}, schema=LINE, batch=50)
    advance(tested, *drifting(100, schema=LINE))
    assert tested.breakpoints() is None


@pytest.mark.parametrize("kind", CHUNKED)
@pytest.mark.parametrize(("chunk", "classes"), [(1, 2), (4, 1), (25, 40)])
def test_tiny_chunks_a_single_class_and_many_classes_are_learned(kind, chunk, classes):
    y = (np.arange(3 * chunk + 1) % classes).astype(np.int16)
    predicted = predictions({"kind": kind, "chunk": chunk}, 1.0 * y[:, None], y, schema=numeric_schema(classes, 1))
    assert set(predicted[chunk:]) <= set(y[:-1])


def test_wmv_is_not_turned_around_by_experts_that_beat_guessing_but_not_a_half():
    random = np.random.default_rng(0)
    truth = random.integers(10, size=3000)
    y = np.where(random.random(3000) < 0.7, random.integers(10, size=3000), truth).astype(np.int16)
    predicted = predictions({"kind": "wmv", "chunk": 300}, 1.0 * truth[:, None], y, schema=numeric_schema(10, 1))
    assert np.mean((predicted == truth)[1500:]) > 0.9


def test_inside_a_wrapper_the_weights_of_examples_count():
    runner, row = InterpretedLearner(learner({"kind": "wmv", "chunk": 3})), np.zeros(3)
    for label, weight in [(0, 9.0)] * 3 + [(1, 1.0), (1, 1.0), (2, 5.0)] * 2:
        runner.ready().learn(0, row, label, weight)
    assert runner.predict_each([row]) == [2]


def test_the_look_ahead_and_the_members_do_not_depend_on_the_blocks():
    x, y = (part[None, :235] for part in rotating_classes(8))
    outputs = []
    for cuts in ([0, 235], [0, 1, 19, 20, 21, 100, 101, 234, 235]):
        tested, shown = (
            BoundWeighted(base=NearestMean(), chunk=30).model(build_context(1, numeric_schema(), batch=20, delay=3)),
            0,
        )
        blocks = []
        for start, stop in pairwise(cuts):
            tested.preview(x[:, shown : (shown := stop - stop % 20 + 20)])
            output = tested.advance(x[:, start:stop], y[:, start:stop], np.arange(stop - start))
            blocks.append(np.column_stack([output.predictions[0], *output.members]))
        outputs.append(np.vstack(blocks))
    assert np.array_equal(*outputs)


def test_a_run_gives_the_same_result_in_any_blocks():
    session = experiment(
        "learn-nse", "bound-weighted", vote("wmv", "majority"), batch=50, delay=9, repeats=2, length=230
    )
    whole, parts = (in_blocks(session, size) for size in (1000, 7))
    assert [trace.prediction_hash for trace in whole.learners] == [trace.prediction_hash for trace in parts.learners]
    assert not any(trace.failure for trace in whole.learners)


def test_each_repeat_breaks_ties_by_its_own_random_numbers():
    # With two equal columns, only the seed decides which one a tree uses.
    x = np.random.default_rng(0).normal(size=(1, 40, 1)).repeat(8, axis=0).repeat(2, axis=2)
    tested = model("cart", 8, schema=numeric_schema(), batch=40)
    tested.advance(x, (x[..., 0] > 0).astype(np.int16), NO_RECORDS)
    assert set(tested.predict(np.tile([[-1.0, 1.0]], (8, 1, 1))).ravel()) == {0, 1}


@pytest.mark.parametrize("kind", [kind for kind in CHUNKED if learner(kind).facts().base])
def test_memory_stops_growing(kind):
    limits = {"size": 2, "memory": 20, "span": 1, "slope": 9, "cutoff": 1, "folds": 2}
    own = {key: value for key, value in limits.items() if key in Learner.kinds[kind].model_fields}
    description = {"kind": kind, "base": {"kind": "naive-bayes"}, **own}
    short, long = (summary(experiment(description, batch=20, length=n))["learners"][0]["memory"] for n in (400, 1600))
    assert long == short


def test_an_inherited_chunk_is_saved_as_null():
    assert experiment("wmv", batch=50).to_dict()["learners"][0]["chunk"] is None
