import math

import pytest

import driftlab
from driftlab.theory import drift
from tests.experiments import experiment, summary

LOWER = ["bartlett-lower", "bartlett-lower-exact"]


def adversary(**options):
    return {"kind": "bartlett-adversary", **options}


def bounds(learner, kinds, stream, **run):
    return summary(experiment(learner, bounds=kinds, stream=stream, **run))["bounds"]


@pytest.mark.parametrize("learner", ["one-inclusion", "naive-bayes"])
def test_a_lower_bound_claims_only_the_term_that_the_stream_forces(learner):
    loose, exact = bounds(learner, LOWER, adversary(d=3, gamma=1e-3), length=32, repeats=3000)
    assert loose["value"] == pytest.approx(1 / 32 / (4 * math.e))
    assert loose["value"] < exact["value"] < drift.bartlett_lower(3, 1e-3, 32)
    assert (loose["violated"], exact["violated"]) == (False, False)
    loose, exact = bounds(learner, LOWER, adversary(d=5, gamma=0), length=40, repeats=3000)
    assert loose["measured"] > 0.95 * loose["value"]
    assert (loose["value"], exact["status"]) == (pytest.approx(4 / (80 * math.e)), "not-applicable")


def test_a_lower_bound_is_drawn_at_the_last_step_alone():
    result = driftlab.run(experiment("one-inclusion", bounds=LOWER, stream=adversary(), length=200))
    assert [value.overlays[0].steps.tolist() for _, value in result.bounds] == [[200], [200]]
