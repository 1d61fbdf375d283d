from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftlab.learners.univariate.one_inclusion import labellings
from driftlab.learners.univariate.orientation import orient, predict_label
from tests.experiments import experiment, summary
from tests.learners.helpers import InterpretedLearner, learner

POINTS = 6


def vc_dimension(vertices):
    masks = (sum(1 << bit for bit in bits) for size in range(POINTS + 1) for bits in combinations(range(POINTS), size))
    return max(mask.bit_count() for mask in masks if len({v & mask for v in vertices}) == 2 ** mask.bit_count())


def leave_one_out(description, vertex):
    """What a learner says of each point, having seen the function's labels on the others."""
    predicted = {}
    for query in range(POINTS):
        runner, others = InterpretedLearner(learner(description)), [bit for bit in (2, 5, 0, 3, 1, 4) if bit != query]
        runner.run_steps(-np.array(others, float)[:, None], [vertex >> bit & 1 for bit in others])
        [predicted[1 << query]] = runner.predict_each([np.array([-float(query)])])
    return predicted


@given(st.sets(st.integers(0, 2**POINTS - 1), min_size=1))
def test_any_class_errs_on_at_most_its_vc_dimension_of_the_points(vertices):
    d = vc_dimension(vertices)
    graph = orient(vertices, d)
    for vertex in vertices:
        bits = [1 << bit for bit in range(POINTS)]
        assert sum(predict_label(graph, vertex, bit) != bool(vertex & bit) for bit in bits) <= d


def test_a_class_that_is_richer_than_claimed_is_refused():
    with pytest.raises(ValueError, match="VC dimension above 1"):
        orient(range(8), 1)


@pytest.mark.parametrize("d", [1, 2, 3, 4])
def test_the_closed_form_is_an_orientation_of_the_same_graph(d):
    graph = orient(labellings(POINTS, d), d)
    assert vc_dimension(graph) == d
    for vertex in graph:
        closed = leave_one_out("one-inclusion", vertex)
        assert sum(label != bool(vertex & bit) for bit, label in closed.items()) <= d
        for bit, label in closed.items():
            # Both are free to choose only where two functions fit, and for thresholds they choose alike.
            if vertex ^ bit not in graph or d == 1:
                assert label == predict_label(graph, vertex, bit)


@pytest.mark.parametrize("d", [1, 2, 4])
def test_the_graph_method_follows_the_oriented_graph(d):
    graph = orient(labellings(POINTS, d), d)
    for vertex in graph:
        predicted = leave_one_out({"kind": "one-inclusion", "method": "graph", "d": d, "size": 7}, vertex)
        assert predicted == {bit: predict_label(graph, vertex, bit) for bit in predicted}


@pytest.mark.parametrize("noise", [0, 0.2])
def test_the_graph_method_reports_a_window_that_nothing_fits(noise):
    session = experiment({"kind": "one-inclusion", "method": "graph"}, stream={"kind": "intervals", "noise": noise})
    assert ("No function of its class" in summary(session)["learners"][0]["remark"]) == bool(noise)
