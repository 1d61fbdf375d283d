import numpy as np
import pytest

from driftlab.learners.core.protocol import note
from driftlab.learners.trees.node_pool import FIRST_CHILD, SIBLING
from tests.learners.helpers import advance, build_context, learner, model, predictions, separable

EAGER = {"kind": "hat", "grace_period": 10, "tie_threshold": 5, "trial": 20, "drift_delta": 0.5}


def rotating(periods, length, **options):
    """The classes trade places at the start of each period."""
    x, y = separable(periods * length, **options)
    return x, ((y + np.arange(len(y)) // length) % 3).astype(np.int16)


def reachable(nodes, top):
    out, child = [top], nodes.links[top, FIRST_CHILD]
    while child:
        out += reachable(nodes, child)
        child = nodes.links[child, SIBLING]
    return out


def test_it_recovers_from_a_change_that_leaves_a_plain_tree_wrong():
    x, y = rotating(2, 5000, column=1)
    hat, vfdt = (np.mean(predictions(kind, x, y)[6000:] != y[6000:]) for kind in ("hat", "vfdt"))
    assert hat < 0.01 and vfdt > 0.9


def test_without_drift_or_bootstrap_it_is_the_hoeffding_tree():
    x, y = separable(3000, noise=0.2, missing=0.1)
    assert predictions({"kind": "hat", "bootstrap": False}, x, y).tolist() == predictions("vfdt", x, y).tolist()


def test_an_alternate_takes_over_only_after_its_trial():
    x, y = rotating(2, 2000, column=1)
    wrong = predictions({"kind": "hat", "trial": 700}, x, y) != y
    assert wrong[2000:2700].all() and not wrong[2800:].any()


@pytest.mark.parametrize("column", [0, 1])
def test_every_node_is_in_the_tree_or_in_the_pool(column):
    x, y = rotating(12, 500, column=column, noise=0.3, missing=0.1)
    fitted, sizes = model(EAGER), []
    for part in np.split(np.arange(len(y)), 60):
        advance(fitted, x[part], y[part])
        nodes = fitted.state.base.nodes
        held = reachable(nodes, 0)
        assert len(held) == len(set(held)) == nodes.sizes[0] == len(nodes.links) - nodes.free_nodes()
        sizes.append(len(held))
    assert min(np.diff(sizes)) < -20


def test_at_its_memory_cap_it_says_so_and_still_follows_a_change():
    x, y = rotating(2, 2000, column=1)
    size = learner("hat").build(build_context()).memory_bytes(0)
    fitted = model({"kind": "hat", "max_memory": 5.5 * size / 2**20})
    advance(fitted, x[:2000], y[:2000])
    assert "memory cap" in note(fitted)
    assert (advance(fitted, x[2000:], y[2000:]) == y[2000:])[100:].all()
    assert fitted.memory_bytes() <= 5.5 * size
