import math

import pytest

import driftlab
from tests.experiments import experiment, labels_file, summary

ONE_INCLUSION = ["bartlett-one-inclusion", "bartlett-ineq9-min", "one-inclusion-sharp"]
CONSISTENT = ["bartlett-consistent", "bartlett-consistent-min"]
LOWER = ["bartlett-lower", "bartlett-lower-exact"]


def intervals(**options):
    return {"kind": "intervals", **options}


def adversary(**options):
    return {"kind": "bartlett-adversary", **options}


def bounds(learner, kinds, stream, **run):
    return summary(experiment(learner, bounds=kinds, stream=stream, **run))["bounds"]


@pytest.mark.parametrize(
    ("stream", "t", "measured", "theorem_15", "sharp", "lower"),
    [
        (intervals(d=1, gamma=1e-4), 20, 0.048, 0.137, 0.060, None),
        (intervals(d=1, gamma=1e-4), 100, 0.010, 0.186, 0.055, None),
        (intervals(d=4, gamma=1e-5), 50, 0.080, 0.203, 0.086, None),
        (adversary(d=4, gamma=1e-3), 200, 0.0137, 1.008, 0.300, 0.0041),
        (adversary(d=4, gamma=1e-4), 400, 0.0043, 0.468, 0.139, 0.0014),
    ],
)
def test_the_risk_and_its_bounds_match_an_independent_simulation(stream, t, measured, theorem_15, sharp, lower):
    kinds = ["bartlett-one-inclusion", "one-inclusion-sharp", "bartlett-lower"]
    session = experiment("one-inclusion", bounds=kinds, stream=stream, length=t, repeats=4000)
    result = driftlab.run(session).to_dict()
    # The reference has a standard error of up to 3%, and these 4,000 repeats about half that.
    assert result["learners"][0]["risk"] == pytest.approx(measured, rel=0.07)
    # The adversary's real gamma is up to 2% below the one asked for.
    assert [bound["value"] for bound in result["bounds"][:2]] == pytest.approx([theorem_15, sharp], rel=0.01)
    assert result["bounds"][2]["value"] == (lower and pytest.approx(lower, abs=1.2e-4))
    assert not any(bound["violated"] for bound in result["bounds"])
    assert [bound["vacuous"] for bound in result["bounds"][:2]] == [theorem_15 > 0.5, False]


@pytest.mark.parametrize(
    ("learner", "stream", "run", "reason"),
    [
        ("one-inclusion", intervals(noise=0.1), {}, "10% of the labels are noise."),
        ("one-inclusion", intervals(target_speed=1e-4), {}, "The target moves."),
        ("one-inclusion", intervals(), {"delay": 3}, "Labels are delayed by 3."),
        ("one-inclusion", intervals(), {"batch": 2}, "Labels come in batches."),
        ({"kind": "one-inclusion", "d": 1}, intervals(d=2), {}, "class has d = 1, but the target needs 2."),
        ("naive-bayes", intervals(), {}, "This learner"),
        ("one-inclusion", None, {}, "drift rate and target class are not known."),
    ],
)
@pytest.mark.usefixtures("interpreted")
def test_a_broken_assumption_is_named_and_nothing_is_drawn(learner, stream, run, reason, tmp_path):
    stream = stream or labels_file(tmp_path, "aaaaabbbbb")
    result = driftlab.run(experiment(learner, bounds=ONE_INCLUSION + CONSISTENT, stream=stream, **run))
    for bound, (_, value) in zip(result.to_dict()["bounds"], result.bounds, strict=True):
        assert (bound["status"], bound["value"], bound["violated"]) == ("not-applicable", None, None)
        assert bound["reason"].count(reason) == 1
        assert not all(assumption["holds"] for assumption in bound["assumptions"])
        assert value.overlays == ()


@pytest.mark.parametrize(
    ("learner", "applicable"),
    [
        ({"kind": "one-inclusion"}, ONE_INCLUSION + CONSISTENT),
        ({"kind": "one-inclusion", "method": "graph"}, ONE_INCLUSION),
        ({"kind": "one-inclusion", "size": 1}, ONE_INCLUSION),
        ({"kind": "consistent"}, CONSISTENT),
        ({"kind": "weighted-erm"}, CONSISTENT),
        ({"kind": "window-erm"}, [*CONSISTENT, "window-drift"]),
        ({"kind": "dwm", "base": {"kind": "one-inclusion"}}, []),
    ],
)
def test_each_learner_gets_its_own_theorems(learner, applicable):
    kinds = [*ONE_INCLUSION, *CONSISTENT, *LOWER, "window-drift", "bartlett-noisy"]
    session = experiment(learner, bounds=kinds, stream=intervals())
    context = session.bound_context(0)
    assert [bound.kind for bound in session.bounds if bound.applicability(context).status == "proved"] == applicable


def test_a_short_memory_and_a_wider_class_weaken_the_bound():
    [bound] = bounds({"kind": "one-inclusion", "size": 9, "d": 2}, ["one-inclusion-sharp"], intervals(gamma=1e-4))
    assert bound["value"] == pytest.approx(2 / 10 + 1e-4 * 25)


def test_without_drift_only_theorem_17_has_nothing_to_say():
    results = bounds("one-inclusion", ONE_INCLUSION + CONSISTENT, intervals(gamma=0), length=100)
    iid = 4 / 99 * math.log2(4 * math.e * 99)
    assert [bound["value"] for bound in results] == pytest.approx([0.02, 0.02, 0.01, None, iid])
