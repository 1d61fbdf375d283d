import math
from collections import Counter

import numpy as np
import pytest

from driftlab.core.schema import Feature, Schema
from driftlab.learners.core.protocol import stored_count
from driftlab.learners.trees.binning import WIDTH
from driftlab.learners.trees.node_pool import FEATURE, FIRST_CHILD, SIBLING
from tests.experiments import experiment, summary
from tests.learners.helpers import NO_RECORDS, advance, model, separable

SCHEMA = Schema((Feature("a"), Feature("b", tuple("pqr")), Feature("c"), Feature("d", tuple("uv"))), tuple("xyz"))
MISSING = math.inf


def sample(random, count):
    """Few values and much noise, so that gains often tie and examples often contradict each other."""
    scale = 10.0 ** random.integers(-3, 4)
    columns = random.normal(size=count), random.integers(3, size=count), random.exponential(size=count)
    x = np.column_stack([columns[0] * scale, columns[1], columns[2] + 7, random.integers(2, size=count)])
    y = np.where(random.random(count) < 0.3, random.integers(3, size=count), (columns[0] > 0) + x[:, 3])
    x[random.random(x.shape) < 0.05] = np.nan
    return x, y.astype(np.int16)


def binned(x, seen, bins):
    x = x.copy()
    for column in (0, 2):
        low, high = np.nanmin(seen[:, column]), np.nanmax(seen[:, column])
        x[:, column] = (x[:, column].clip(low, high) - low) // (1.00001 * (high - low) / bins)
    return np.nan_to_num(x, nan=MISSING)


def entropy(y):
    return -sum(count / len(y) * math.log2(count / len(y)) for count in Counter(y).values())


def id3(x, y):
    """A tree as (class counts, feature, {value: subtree})."""
    best, least = None, math.inf
    for feature, column in enumerate(x.T if len(set(y)) > 1 else ()):
        left = sum(np.mean(column == value) * entropy(y[column == value]) for value in set(column))
        if len(set(column)) > 1 and left < least - 1e-9:
            best, least = feature, left
    values = () if best is None else set(x[:, best])
    branches = {value: id3(x[x[:, best] == value], y[x[:, best] == value]) for value in values}
    return tuple(np.bincount(y, minlength=3)), best, branches


def classify(tree, row):
    counts, feature, branches = tree
    return classify(branches[row[feature]], row) if branches and row[feature] in branches else np.argmax(counts)


def shape(tree):
    counts, feature, branches = tree
    return counts, -1 if feature is None else feature, sorted(map(shape, branches.values()))


def shape_in(state, slot, node=0):
    links, children = state.pool.links[slot], []
    child = links[node, FIRST_CHILD]
    while child:
        children.append(shape_in(state, slot, child))
        child = links[child, SIBLING]
    return tuple(state.class_totals[slot, node]), links[node, FEATURE] if children else -1, sorted(children)


@pytest.mark.parametrize("seed", range(25))
def test_in_any_order_it_grows_the_tree_of_batch_id3(seed):
    random = np.random.default_rng(seed)
    (x, y), bins = sample(random, random.integers(5, 500)), int(random.integers(2, 12))
    sorts = [np.argsort(y), np.argsort(x[:, 0]), np.argsort(-x[:, 2])]
    orders = np.array(sorts + [random.permutation(len(y)) for _ in range(5)])
    fitted = model({"kind": "id5r", "bins": bins}, len(orders), schema=SCHEMA)
    fitted.advance(x[orders], y[orders], NO_RECORDS)

    expected, queries = id3(binned(x, x, bins), y), np.concatenate([x, sample(random, 100)[0]])
    answers = [classify(expected, row) for row in binned(queries, x, bins)]
    assert [shape_in(fitted.state, slot) for slot in range(len(orders))] == [shape(expected)] * len(orders)
    assert fitted.predict(np.stack([queries] * len(orders))).tolist() == [answers] * len(orders)


def test_it_is_that_tree_after_every_example():
    x, y = sample(np.random.default_rng(0), 150)
    fitted = model({"kind": "id5r", "bins": 4}, schema=SCHEMA)
    advance(fitted, x[:4], y[:4])
    for end in range(5, len(y)):
        advance(fitted, x[end - 1 : end], y[end - 1 : end])
        assert shape_in(fitted.state, 0) == shape(id3(binned(x[:end], x[:end], 4), y[:end]))


def test_a_feature_that_keeps_rising_moves_the_bins_seldom_but_is_followed():
    x, y = separable(20_000, column=1)
    x[:, 0] = np.arange(len(y))
    fitted, widths = model("id5r"), []
    for start in range(0, len(y), 10):
        advance(fitted, x[start : start + 10], y[start : start + 10])
        widths.append(fitted.state.bins.extents[0, WIDTH, 0])
    assert len(set(widths[1000:])) < 64
    assert 10 * widths[-1] == pytest.approx(len(y), rel=1 / 50)


def test_it_fits_a_fixed_concept_but_cannot_follow_a_change():
    def error(drift):
        stream = {"kind": "stagger", "noise": 0, "drift": drift}
        return summary(experiment("id5r", stream=stream, length=3000))["learners"][0]["error"]

    assert error({"kind": "none"}) < 0.01
    assert error({"kind": "abrupt", "at": [2000]}) > 0.15


def test_at_its_memory_cap_it_keeps_its_tree_and_says_so():
    x, y = separable(1000, noise=0.2)
    fitted = model({"kind": "id5r", "max_memory": 0.1})
    advance(fitted, x[:100], y[:100])
    assert fitted.note() == ""
    advance(fitted, x[100:500], y[100:500])
    nodes = stored_count(fitted.state, 0)
    assert np.mean(advance(fitted, x[500:], y[500:]) != y[500:]) < 0.4
    assert stored_count(fitted.state, 0) == nodes
    assert fitted.memory_bytes() <= 0.1 * 2**20
    assert "stopped growing" in fitted.note()
