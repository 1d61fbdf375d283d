import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftlab.learners.univariate.treap import LEFT, RIGHT
from tests.learners.helpers import InterpretedLearner, advance, learner, model

SAMPLES = st.lists(st.tuples(st.integers(0, 12), st.integers(0, 1)), max_size=30)
QUERIES = np.arange(-1, 13.3, 0.3)


def trained(sample, **description):
    runner = InterpretedLearner(learner(description))
    runner.run_steps(np.array([[x] for x, _ in sample], float), [y for _, y in sample])
    return runner


@given(SAMPLES, st.integers(1, 40))
def test_one_inclusion_copies_the_label_at_or_left_of_the_query(sample, size):
    stored = dict(sample[-size:])
    expected = [stored.get(max((x for x in stored if x <= query), default=None), 0) for query in QUERIES]
    assert trained(sample, kind="one-inclusion", size=size).predict_each(QUERIES[:, None]) == expected


@given(SAMPLES, st.integers(1, 4))
def test_a_consistent_learner_is_in_its_class_and_fits_the_latest_examples_that_any_function_could(sample, d):
    runner, latest = trained(sample, kind="consistent", d=d), {}
    assert np.count_nonzero(np.diff(runner.predict_each(QUERIES[:, None]), prepend=0)) <= d
    for x, y in reversed(sample):
        if latest.setdefault(x, y) != y or np.count_nonzero(np.diff([0, *map(latest.get, sorted(latest))])) > d:
            break
        assert runner.predict_each([[x]]) == [y]


@pytest.mark.parametrize("order", ["rising", "falling", "random"])
def test_the_tree_stays_logarithmically_shallow_in_any_order(order):
    count, random = 100_000, np.random.default_rng(0)
    x = {"rising": np.arange(count), "falling": -np.arange(count), "random": random.random(count)}[order]
    fitted = model({"kind": "one-inclusion", "size": 2**16})
    advance(fitted, x[:, None].astype(float), random.integers(2, size=count).astype(np.int16))
    tree, sizes = fitted.state.tree, []
    level = np.array([tree.root(0)])
    while len(level):
        sizes.append(len(level))
        children = tree.links[0, level][:, [LEFT, RIGHT]]
        level = children[children > 0]
    assert sum(sizes) == 2**16
    assert len(sizes) < 3 * 16
