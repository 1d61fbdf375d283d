import math

import numpy as np
import pytest

from driftlab.core.schema import Feature, Schema
from tests.learners.helpers import advance, build_context, learner, separable

EAGER = {"grace_period": 10, "tie_threshold": 5}


def trained(x, y, **options):
    model = learner({"kind": "vfdt", **options}).model(build_context())
    advance(model, x, y)
    return model


def size(model):
    return model.state.nodes.sizes[0]


def leaf(model, *row):
    return model.state.nodes.find_leaf(0, np.array(row, dtype=float))


def test_a_leaf_waits_for_the_grace_period():
    x, y = separable(200)
    assert (size(trained(x[:-1], y[:-1])), size(trained(x, y))) == (1, 3)


def test_a_numeric_split_falls_between_the_classes():
    model = trained(*separable(200))
    assert leaf(model, -2, 0, -3) == leaf(model, 2, 2, 3) != leaf(model, 18, 0, -3) == leaf(model, 22, 2, 3)


def test_a_nominal_split_has_a_leaf_for_each_category_that_starts_from_its_counts():
    model = trained(*separable(200, column=1))
    assert size(model) == 4
    assert [model.state.predict(0, np.array([0.0, colour, 0.0])) for colour in range(3)] == [0, 1, 2]


def test_a_missing_value_follows_the_heaviest_branch():
    x, y = separable(200, column=1)
    x[:100, 1] = y[:100] = 1
    model = trained(x, y)
    assert leaf(model, 0, math.nan, 0) == leaf(model, 0, 1, 0) != 0


def test_twin_features_split_only_when_the_bound_falls_below_the_tie_threshold():
    needed = math.ceil(math.log2(3) ** 2 * math.log(1 / 0.01) / (2 * 0.1**2))
    x, y = separable(needed)
    x[:, 2] = x[:, 0]
    options = {"grace_period": 1, "delta": 0.01, "tie_threshold": 0.1}
    assert (size(trained(x[:-1], y[:-1], **options)), size(trained(x, y, **options))) == (1, 3)


@pytest.mark.parametrize("labels", [separable(3000, seed=1)[1], np.ones(3000, np.int16)], ids=["noise", "pure"])
def test_nothing_is_split_where_nothing_is_gained(labels):
    assert size(trained(separable(3000)[0], labels)) == 1


def test_a_tree_learns_an_interaction_that_naive_bayes_cannot():
    x, _ = separable(20_000, column=1)
    y = ((x[:, 0] > 0.5) ^ (x[:, 2] > 0.5)).astype(np.int16)
    assert np.mean(advance(trained(x, y), x[:2000], y[:2000]) != y[:2000]) < 0.05


def test_the_pool_grows_and_a_reset_tree_gives_its_nodes_back():
    x, y = separable(2000, noise=0.8)
    model = learner({"kind": "vfdt", **EAGER}).model(build_context())
    first_capacity = len(model.state.counters)
    predicted = advance(model, x, y)
    capacity, free_nodes = len(model.state.counters), model.state.nodes.free_nodes()
    assert first_capacity < size(model) == capacity - free_nodes
    model.state.reset(0)
    assert model.state.nodes.free_nodes() == capacity - 1
    assert advance(model, x, y).tolist() == predicted.tolist()
    assert (len(model.state.counters), model.state.nodes.free_nodes()) == (capacity, free_nodes)


def test_a_tree_stops_growing_at_its_memory_cap():
    x, y = separable(2000, noise=0.8)
    cap = 0.02 * 2**20
    assert (
        0.9 * cap
        < trained(x, y, max_memory=0.02, **EAGER).memory_bytes()
        <= cap
        < trained(x, y, **EAGER).memory_bytes()
    )


def test_many_features_with_many_categories_do_not_exhaust_memory():
    categories = tuple(map(str, range(1000)))
    schema = Schema(tuple(Feature(str(column), categories) for column in range(10)), ("no", "yes"))
    y = np.arange(300, dtype=np.int16) % 2
    predicted = advance(learner("vfdt").model(build_context(schema=schema)), np.outer(y, np.ones(10)), y)
    assert predicted[10:].tolist() == y[10:].tolist()


@pytest.mark.parametrize(("related", "nodes"), [(True, 301), (False, 1)])
def test_hundreds_of_even_categories_are_split_on_if_they_predict_the_class(related, nodes):
    random = np.random.default_rng(0)
    category = random.integers(300, size=20_000)
    y = (category if related else random.permutation(category)).astype(np.int16) % 2
    schema = Schema((Feature("shop", tuple(map(str, range(300)))),), ("no", "yes"))
    model = learner("vfdt").model(build_context(schema=schema))
    advance(model, category[:, None].astype(float), y)
    assert size(model) == nodes
