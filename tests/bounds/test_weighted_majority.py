import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import driftlab
from driftlab.bounds.monitor import BlockRecord
from driftlab.learners.core.prequential import PrequentialLoop
from driftlab.theory.experts import weighted_majority
from tests.experiments import experiment, summary, vote
from tests.learners.helpers import advance, build_context


def with_bound(learner, **run):
    return experiment(learner, bounds=["weighted-majority"], **run)


def create_monitor(session):
    return session.bounds[0].create_monitor(session.bound_context(0), np.arange(session.run.length + 1))


@pytest.mark.parametrize(("experts", "best", "beta", "value"), [(16, 0, 0.5, 9.63768336), (100, 50, 0.8, 149.6039351)])
def test_the_bound_has_the_value_of_its_formula(experts, best, beta, value):
    assert weighted_majority(experts, best, beta) == pytest.approx(value, rel=1e-8)


@given(
    st.integers(2, 8).flatmap(
        lambda experts: st.lists(st.lists(st.integers(0, 2), min_size=experts, max_size=experts), min_size=1)
    ),
    st.floats(1e-6, 1 - 1e-6),
)
def test_an_adversary_that_always_makes_the_vote_wrong_cannot_cross_the_bound(rounds, beta):
    advice = np.array(rounds * 5, float)
    session = with_bound(vote(*["majority"] * advice.shape[1], beta=beta), length=len(advice))
    model, monitor = (
        PrequentialLoop(session.learners[0].build_combiner(build_context()), build_context(), 0),
        create_monitor(session),
    )
    for start, row in enumerate(advice):
        guess = model.state.predict(0, row)
        label = np.array(
            [next((vote_of_expert for vote_of_expert in row if vote_of_expert != guess), (guess + 1) % 3)], np.int16
        )
        wrong = advance(model, row[None], label) != label
        monitor.observe(BlockRecord(start, np.ones((1, 1), bool), wrong[None], (row != label)[:, None, None]))
    assert monitor.current_value().measured == len(advice)
    assert monitor.current_value().violated is False


@pytest.mark.parametrize(("mistakes", "violated"), [(2, False), (3, True)])
def test_a_forged_crossing_in_one_repeat_is_caught_even_if_the_run_ends_below_the_bound(mistakes, violated):
    monitor = create_monitor(with_bound(vote("majority", "no-change"), length=20, repeats=2))
    own, experts = np.zeros((2, 20), bool), np.zeros((2, 2, 20), bool)
    own[1, :mistakes] = experts[:, :, 5:] = True
    for block in (slice(0, 10), slice(10, 20)):
        monitor.observe(BlockRecord(block.start, np.ones((2, 10), bool), own[:, block], experts[..., block]))
    assert monitor.current_value().measured < monitor.current_value().value
    assert monitor.current_value().violated is violated


def test_a_run_reports_the_bound_for_its_best_expert_and_draws_it():
    session = experiment(vote("majority", "naive-bayes"), "naive-bayes", bounds=["weighted-majority"])
    result = driftlab.run(session)
    own, best = (trace.mistakes[1:, 0] for trace in result.learners)
    [(applicability, value)] = result.bounds
    limit = (np.log(2) + best[-1] * np.log(2)) / np.log(4 / 3)
    assert (applicability.status, *value[:3]) == ("proved", pytest.approx(limit), own[-1], False)
    ends = {overlay.plot: overlay.upper[-1] for overlay in value.overlays}
    assert ends == pytest.approx({"regret": limit - best[-1], "cumulative": limit / 400})


@pytest.mark.usefixtures("plugins")
@pytest.mark.parametrize(
    ("learner", "run", "reason"),
    [
        ("dwm", {}, "not a weighted majority of a fixed list"),
        ("weighted-majority", {"delay": 3}, "Labels are delayed by 3"),
        ("weighted-majority", {"batch": 3}, "Labels come in batches"),
        (vote("failing", "majority"), {}, "Its learner failed"),
    ],
)
def test_outside_its_assumptions_it_says_why_and_gives_no_number(learner, run, reason):
    [bound] = summary(with_bound(learner, **run))["bounds"]
    assert reason in bound["reason"]
    assert [bound[key] for key in ("status", "value", "measured", "violated")] == ["not-applicable", None, None, None]
