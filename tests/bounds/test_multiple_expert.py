from itertools import combinations_with_replacement

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import driftlab
from driftlab.bounds.terms.mixture import average_distribution, half_divergence, joint_error, sampled_half_divergence
from driftlab.charts.panels import build_chart
from driftlab.learners.univariate.erm import min_cost_intervals
from driftlab.streams.base import Request
from driftlab.theory.ensembles import ditzler_sampling
from tests.experiments import experiment, in_blocks, labels_file, summary


def with_bound(stream, kind="wmv", base="erm", terms="exact", batch=50, **run):
    learner, bound = {"kind": kind, "base": {"kind": base}, "size": 5}, {"kind": "multiple-expert", "terms": terms}
    return experiment(learner, stream=stream, bounds=[bound], batch=batch, **run)


def rounds(session):
    return driftlab.run(session).bounds[0][1].rounds


def intervals(**options):
    return {"kind": "intervals", **options}


@given(st.lists(st.integers(-5, 5), max_size=7), st.integers(1, 4))
def test_the_cheapest_union_is_the_one_that_trying_all_finds(costs, d):
    def cost(places):
        return sum(value for index, value in enumerate(costs) if sum(place <= index for place in places) % 2)

    least, places = min_cost_intervals(np.cumsum([0.0, *costs]), d)
    assert least == cost(places) == min(map(cost, combinations_with_replacement(range(len(costs) + 1), d)))


def test_the_exact_terms_have_their_closed_forms():
    def mixtures(**stream):
        truth = experiment(stream=intervals(**stream)).stream.open(Request(1, 1, 1000, print)).truth
        return (
            average_distribution(truth, 0, 1),
            average_distribution(truth, 100, 101),
            average_distribution(truth, 0, 101),
        )

    # The target has moved 0.1, and no threshold can be right on that stretch both times.
    before, after, throughout = mixtures(gamma=0, target_speed=1e-3, noise=0.1)
    assert joint_error(before, after, 1) == pytest.approx(2 * 0.1 + 0.8 * 0.1)
    assert joint_error(throughout, throughout, 1) == pytest.approx(2 * (0.1 + 0.8 * 0.1 / 4), rel=0.01)
    assert half_divergence(before, after, 1) == pytest.approx(0, abs=1e-12)
    # A tenth of the mass has moved from ten bins to ten others, and 2d intervals can cover only d of them.
    before, after, _ = mixtures(gamma=1e-3)
    assert [half_divergence(before, after, d) for d in (1, 4, 10, 30)] == pytest.approx([0.01, 0.04, 0.1, 0.1])
    assert sampled_half_divergence(np.array([1.0, 2, 3, 7]), np.array([0.0, 3, 8, 9]), 1) == 4 / 4 - 1 / 4


def test_on_intervals_inputs_move_only_the_divergence_and_a_target_only_lambda():
    virtual = np.array(
        [period.terms for period in rounds(with_bound(intervals(gamma=1e-3, motion="slide"), length=900))]
    )
    real = np.array([period.terms for period in rounds(with_bound(intervals(gamma=0, target_speed=4e-4), length=900))])
    assert virtual[:, 1].max() < 1e-12 < 0.03 < virtual[:, 2].min()
    assert real[:, 2].max() < 1e-12 < 0.015 < real[:, 1].min()
    assert not virtual[:, 3].any()


def test_on_sea_the_divergence_stays_near_0_and_lambda_jumps_at_each_change():
    session = with_bound({"kind": "sea"}, "smv", "cart", batch=250, length=12_000, repeats=3)
    result = driftlab.run(session)
    (applicability, value), drifts = result.bounds[0], np.array(result.facts.drifts)
    joint = {period.start: period.terms[1] for period in value.rounds}
    assert applicability.status == "estimated" and "no guarantee" in build_chart(result, "terms").title
    assert np.mean([period.terms[2] for period in value.rounds]) < 0.03
    for change in drifts:
        before, after = (np.mean([joint[change + 250 * step] for step in steps]) for steps in ((-3, -2, -1), (0, 1)))
        assert after > before + 0.02


def test_the_estimated_divergence_sees_inputs_that_move():
    results = rounds(with_bound(intervals(gamma=2e-3, motion="slide"), base="stump", length=500, repeats=5))
    exact = rounds(with_bound(intervals(gamma=2e-3, motion="slide"), length=500, repeats=5))
    assert np.mean([period.terms[2] for period in results]) == pytest.approx(
        np.mean([period.terms[2] for period in exact]), abs=0.1
    )


@settings(max_examples=25)
@given(
    st.sampled_from(["ftl", "smv", "wmv", "learn-nse", "awe", "sea-ensemble", "bound-weighted"]),
    st.builds(
        intervals,
        d=st.sampled_from([1, 2, 4]),
        gamma=st.sampled_from([0, 0.003, 0.1]),
        motion=st.sampled_from(["morph", "slide"]),
        noise=st.sampled_from([0, 0.2]),
        target_speed=st.sampled_from([0, 0.001, 0.02]),
    ),
    st.integers(2, 40),
    st.integers(0, 9),
)
def test_the_exact_bound_is_never_crossed(kind, stream, batch, delay):
    result = driftlab.run(with_bound(stream, kind, batch=batch, delay=delay, length=6 * batch + 11, seed=batch))
    applicability, value = result.bounds[0]
    assert (applicability.status, value.violated) == ("proved", False)
    for period in value.rounds:
        assert period.risk <= period.terms.sum() + 1e-9
        assert period.clipped or period.vote_risk <= 2 * period.risk + 1e-9
        assert period.shares.sum(axis=0) == pytest.approx([1, *period.terms[:3]])


def test_the_exact_risks_are_what_the_measured_losses_average():
    stream = intervals(d=2, gamma=0.004, noise=0.1, target_speed=0.002)
    for period in rounds(with_bound(stream, length=250, repeats=100)):
        assert (period.loss, period.vote_loss) == pytest.approx((period.risk, period.vote_risk), abs=0.02)


def test_the_vote_gets_no_bound_where_a_weight_was_negative():
    result = driftlab.run(with_bound(intervals(d=2, gamma=0, target_speed=0.005), length=1000))
    clipped = [period.clipped for period in result.bounds[0][1].rounds]
    doubled = next(line for line in build_chart(result, "terms").lines if line.key == "terms.doubled")
    assert 0 < sum(clipped) < len(clipped)
    assert np.isnan(doubled.values).tolist() == clipped


def test_sampled_terms_add_the_sampling_term():
    [bound] = summary(with_bound(intervals(gamma=1e-6), terms="sampled", batch=6000, length=36_000))["bounds"]
    assert bound["terms"]["sampling"] == pytest.approx(ditzler_sampling(5, 1, 6000, 0.05))
    assert (bound["status"], bound["vacuous"], bound["violated"]) == ("proved", False, False)
    assert "1 − δ" in bound["reason"]


@pytest.mark.parametrize(
    ("session", "status"),
    [
        (with_bound(intervals(), base="window-erm"), "proved"),
        (with_bound(intervals(), base="stump"), "estimated"),
        (with_bound({"kind": "bartlett-adversary"}), "estimated"),
        (with_bound(intervals(), "kbs"), "not-applicable"),
        (with_bound(intervals(), batch=1), "proved"),
        (with_bound(intervals(), batch=1, delay=1000), "not-applicable"),
        (experiment("dwm", bounds=["multiple-expert"]), "not-applicable"),
    ],
)
def test_it_is_proved_only_for_experts_of_a_known_class_on_a_known_distribution(session, status):
    assert session.bounds[0].applicability(session.bound_context(0)).status == status


def test_a_file_with_gaps_gets_estimates_that_depend_on_no_block_size(tmp_path):
    session = with_bound(labels_file(tmp_path, "ab a" * 20 + " " * 30 + "bbab" * 13), base="stump", batch=20)
    whole, pieces = driftlab.run(session), in_blocks(session, 7)
    assert whole.to_dict()["bounds"] == pieces.to_dict()["bounds"]
    assert [period.stop for period in pieces.bounds[0][1].rounds] == [40, 60, 80, 120, 140, 160, 162]
    assert (
        whole.learners[0].prediction_hash
        == driftlab.run(session.model_copy(update={"bounds": ()})).learners[0].prediction_hash
    )
