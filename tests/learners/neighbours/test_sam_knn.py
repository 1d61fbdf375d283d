import math

import numpy as np
import pytest

from driftlab.learners.core.protocol import stored_count
from driftlab.learners.neighbours.long_term import compress_by_clustering
from tests.experiments import matrix
from tests.learners.helpers import advance, model
from tests.learners.neighbours.reference import PLANE, Example, mistakes, nearest, squared_distance, stripes, trained

K, SHORTEST = 3, 8


def vote(examples, x):
    votes = np.zeros(3)
    for example in nearest(examples, x, K):
        votes[example.y] += 1 / math.sqrt(squared_distance(example.x, x))
    return int(votes.argmax()) if examples else -1


def cleaned(memory, example, others):
    agreeing = [squared_distance(other.x, example.x) for other in nearest(others, example.x, K) if other.y == example.y]
    close = [
        old for old in nearest(memory, example.x, K) if squared_distance(old.x, example.x) <= max(agreeing, default=0)
    ]
    return [old for old in memory if old.y == example.y or old not in close]


def replayed(window):
    return [vote(window[:index], example.x) == example.y for index, example in enumerate(window)]


def plain_sam(x, y):
    """Its predictions, and the sizes of its memories, while they are not full."""
    short, long, predicted, memories, windows = [], [], [], [[], [], []], [[]]
    for example in map(Example, x, y):
        answers = [vote(memory, example.x) for memory in (short, long, short + long)]
        trusted = np.argmax([sum(record[len(record) - len(short) :]) for record in memories]) if long else 0
        predicted.append(max(answers[trusted], 0))
        for record, answer in zip(memories, answers, strict=True):
            record.append(answer == example.y)
        long = cleaned(long, example, short) if len(short) >= K else long
        short.append(example)

        halves = [short[-(len(short) >> level) :] for level in range(9) if not level or len(short) >> level >= SHORTEST]
        best = 0
        for level, half in enumerate(halves):
            if level == len(windows):
                windows.append(replayed(half))
            else:
                windows[level] = [*windows[level], vote(half[:-1], example.x) == example.y][-len(half) :]
            if np.mean(windows[level]) > np.mean(windows[best]):
                windows[level] = replayed(half)
                best = level if np.mean(windows[level]) > np.mean(windows[best]) else best
        if best:
            cut, short, windows = short[: -len(halves[best])], halves[best], windows[best:]
            for kept in short:
                cut = cleaned(cut, kept, [other for other in short if other is not kept])
            long += cut
    return predicted, len(short), len(long)


@pytest.mark.parametrize("seed", matrix(range(2), everyday={0}))
def test_it_predicts_as_a_plain_loop_does(seed):
    x, y = stripes(0, 1, 0, each=70, seed=seed)
    expected, short, long = plain_sam(x, y)
    fitted, predicted = trained({"kind": "sam-knn", "k": K, "min_window": SHORTEST, "standardise": False}, x, y)
    assert predicted.tolist() == expected
    assert stored_count(fitted.state, 0) == short + long < len(y)
    assert long > 0


def test_it_recovers_from_a_change_long_before_a_window_of_its_size():
    x, y = stripes(0, 0, 0, 1, each=500)
    sam, window = (mistakes({"kind": kind, "size": 2000}, x, y)[-300:].mean() for kind in ("sam-knn", "knn"))
    assert sam < 0.2 < 0.6 < window


def test_the_long_term_memory_remembers_a_region_that_the_stream_left():
    away, here, back = stripes(1, each=300), stripes(0, each=2000, seed=1), stripes(1, each=150, seed=2, noise=0)
    x = np.concatenate([away[0] + [0, 5], here[0], back[0] + [0, 5]])
    y = np.concatenate([away[1], here[1], back[1]])
    store = trained({"kind": "sam-knn", "size": 1500}, x[:-150], y[:-150])[0].state.store
    long_term = store.points[0, 1, :300]
    assert (long_term > 5).sum() > 10
    sam, window = (mistakes({"kind": kind, "size": 1500}, x, y)[-150:].mean() for kind in ("sam-knn", "knn"))
    assert sam < window


@pytest.mark.parametrize(("size", "share"), [(2, 0.4), (5, 0.9), (200, 0.0), (200, 0.4)])
def test_the_memories_never_outgrow_their_size(size, share):
    x, y = stripes(0, 1, 2, each=400)
    fitted, held = (
        model({"kind": "sam-knn", "size": size, "long_term_share": share, "min_window": 20}, schema=PLANE),
        [],
    )
    for index in range(len(y)):
        advance(fitted, x[[index]], y[[index]])
        held.append(stored_count(fitted.state, 0))
    assert max(held) == size
    assert min(held) >= 1


def test_clustering_halves_each_class_into_the_means_of_its_clusters():
    centres = np.random.default_rng(0).random((9, 2))
    labels = np.arange(9, dtype=np.int16) % 2
    fitted, _ = trained({"kind": "knn"}, np.concatenate([centres - 1e-6, centres + 1e-6]), np.tile(labels, 2))
    store = fitted.state.store
    assert compress_by_clustering(store, 0, 18, fitted.state.keys[0], np.zeros(18, np.int64)) == 9
    order, expected_order = np.argsort(store.points[0, 0, :9]), np.argsort(centres[:, 0])
    assert store.points[0].T[order] == pytest.approx(centres[expected_order], abs=1e-12)
    assert store.labels[0, order].tolist() == labels[expected_order].tolist()
