import numpy as np
from sklearn.datasets import make_moons

from driftlab.core.schema import UNLABELLED
from tests.learners.chunks.helpers import numeric_schema
from tests.learners.helpers import advance, model


def second_batch(x, y, *, seen_ahead):
    tested = model("transductive", schema=numeric_schema(), batch=len(y) // 2, missing_labels=True)
    if seen_ahead:
        tested.preview(x[None])
    return advance(tested, x, y.astype(np.int16))[len(y) // 2 :]


def test_one_label_on_each_moon_is_enough_only_when_the_batch_is_seen_whole():
    x, y = make_moons(600, noise=0.05, random_state=0)
    x[:2], y[:2] = [[0, 1], [1, -0.5]], [0, 1]
    given = np.where(np.arange(600) < 2, y, UNLABELLED)
    assert np.mean(second_batch(x, given, seen_ahead=True) != y[300:]) < 0.01
    assert np.mean(second_batch(x, given, seen_ahead=False) != y[300:]) > 0.1


def test_a_cluster_that_no_label_reaches_takes_the_nearest_class():
    x = np.repeat([0, 10, 14, -4], 30)[:, None] + np.random.default_rng(0).normal(0, 0.1, (120, 2))
    y = np.repeat([0, 1, 1, 0], 30)
    assert second_batch(x, y, seen_ahead=True).tolist() == y[60:].tolist()
