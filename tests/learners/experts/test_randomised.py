"""Hedge and fixed share."""

import math
from decimal import Decimal, localcontext

import numpy as np
import pytest

from driftlab.theory.experts import fixed_share
from tests.experiments import entries, experiment, summary
from tests.learners.helpers import NO_RECORDS, InterpretedLearner, build_context, drifting, learner, model, predictions

X, Y = drifting(200)
EXPERTS = "naive-bayes", "majority", "no-change"


def sharing(experts=EXPERTS, **options):
    return {"kind": "fixed-share", "experts": entries(*experts), **options}


def combiner(experts, **options):
    return learner(sharing(["majority"] * experts, **options)).build_combiner(build_context())


def by_the_paper(losses, eta, alpha):
    """The weights before each round and after the last, in arithmetic that cannot underflow here."""
    with localcontext(prec=400, Emin=-(10**15)):
        eta, alpha, experts = Decimal(eta), Decimal(alpha), len(losses[0])
        rows = [[Decimal(1) / experts] * experts]
        factors = {loss: (-eta * Decimal(loss)).exp() for loss in set(np.ravel(losses).tolist())}
        for round_ in np.asarray(losses).tolist():
            penalised = [weight * factors[loss] for weight, loss in zip(rows[-1], round_, strict=True)]
            own = [weight / sum(penalised) for weight in penalised]
            rows.append([(1 - alpha) * weight + alpha * (1 - weight) / (experts - 1) for weight in own])
    return np.array(rows, float)


@pytest.mark.parametrize("eta", [1e-12, 0.3, 40, 1e9])
@pytest.mark.parametrize("alpha", [0, 1e-200, 0.02, 0.999])
def test_the_weights_are_those_of_exact_arithmetic(eta, alpha):
    random = np.random.default_rng(0)
    wrong, importance = random.random((120, 3)) < 0.5, random.choice([0.5, 1, 3], 120)
    state, actual = combiner(3, eta=eta, alpha=alpha), []
    for row, weight in zip(wrong, importance.tolist(), strict=True):
        state.learn(0, row.astype(float), 0, weight)
        actual.append(state.weights[0].copy())
    assert np.array(actual) == pytest.approx(by_the_paper(wrong * importance[:, None], eta, alpha)[1:], abs=1e-11)


@pytest.mark.parametrize("eta", [5e-324, 1e-8, 1, 1.7e308])
def test_without_sharing_an_expert_draws_level_from_a_hundred_million_mistakes_behind(eta):
    state = combiner(2, eta=eta, alpha=0)
    state.learn(0, np.array([1.0, 0.0]), 0, 1e8)
    assert state.weights[0] == pytest.approx(np.array([math.exp(-eta * 1e8), 1]) / (1 + math.exp(-eta * 1e8)))
    for weight in (1e8 - 1, 1.0):
        state.learn(0, np.array([0.0, 1.0]), 0, weight)
    assert state.weights.tolist() == [[0.5, 0.5]]


def test_the_smallest_possible_share_still_lets_an_expert_return():
    state = combiner(5, eta=1.7e308, alpha=5e-324)
    for right in (0, 4, 1):
        state.learn(0, np.arange(5.0), right, 1.0)
        assert state.weights[0] == pytest.approx(np.eye(5)[right])


@pytest.mark.parametrize("timing", [{}, {"delay": 9}, {"batch": 8}])
@pytest.mark.parametrize("alpha", [0, 0.05])
def test_the_probabilities_reported_are_the_weights_when_each_draw_is_made(alpha, timing):
    wrong = Y[:, None] != np.array([predictions(expert, X, Y, **timing) for expert in EXPERTS]).T
    steps = np.arange(len(Y))
    learned = np.maximum(steps - steps % timing.get("batch", 1) - timing.get("delay", 0), 0)
    weights = by_the_paper(wrong.astype(int), 0.4, alpha)[learned]
    output = model(sharing(eta=0.4, alpha=alpha), **timing).advance(X[None], Y[None], NO_RECORDS)
    assert output.expert_probabilities[:, 0] == pytest.approx(weights.T)


def test_experts_are_drawn_as_often_as_their_weights_say():
    rule = learner(sharing(["majority"] * 4)).build_combiner(build_context())
    rule.weights[0] = 0.2, 0, 0.8, 0
    drawn = []
    for rule.updates[0] in range(3000):
        drawn.append(rule.predict(0, np.arange(4.0)))
    assert set(drawn) == {0, 2}
    assert drawn.count(0) / 3000 == pytest.approx(0.2, abs=0.025)


def test_the_mistakes_made_average_to_the_expected_loss_even_when_an_expert_draws_too():
    # Had both the same random numbers, the inner one would be asked only when it follows its first expert.
    inner = {"kind": "hedge", "eta": 1e-9, "experts": entries("naive-bayes", "no-change")}
    outer, repeats = {**inner, "experts": [inner, {"kind": "majority"}]}, 200
    output = model(outer, repeats).advance(np.stack([X] * repeats), np.stack([Y] * repeats), NO_RECORDS)
    expected = (output.expert_probabilities * (output.advice != Y)).sum(axis=0)
    assert (output.predictions != Y).mean() == pytest.approx(expected.mean(), abs=0.008)


@pytest.mark.parametrize("kind", ["weighted-majority", "hedge", "fixed-share"])
def test_nested_it_scores_delayed_labels_on_fresh_advice_and_alone_on_the_advice_given(kind):
    # No-change, asked on arrival, repeats the label before last; asked when the label comes, the last.
    y = np.array([0, 1] * 30, np.int16)
    x, late = np.zeros((len(y), 3)), build_context(delay=1)
    made = learner({"kind": kind, "experts": entries("no-change", "majority")})
    alone, nested = made.model(late), InterpretedLearner(made)
    for row, label in zip(x[:-1], y[:-1].tolist(), strict=True):
        nested.state.learn(0, row, label, 1.0)
    weights = np.zeros(2)
    nested.state.combiner.list_members(0, np.zeros(2, np.int64), weights)
    given = alone.advance(x[None], y[None], np.array([len(y) - 1])).members.weights[0]
    assert given.argmax() == 0 and weights.argmax() == 1


def test_without_sharing_fixed_share_is_hedge():
    hedge = {"kind": "hedge", "eta": 0.2, "experts": entries(*EXPERTS)}
    assert InterpretedLearner(learner(sharing(eta=0.2, alpha=0))).run_steps(X, Y) == predictions(hedge, X, Y).tolist()


@pytest.mark.parametrize(("bounds", "s"), [((), 3), ([{"kind": "fixed-share", "s": 12}], 12)])
def test_the_hints_minimise_the_bound(bounds, s):
    tracker, hedge = (
        result["bound_minimisers"] for result in summary(experiment(sharing(), "hedge", bounds=bounds))["learners"]
    )
    assert hedge == {"eta": pytest.approx(math.sqrt(8 * math.log(3) / 400), rel=0.005)}
    assert tracker["alpha"] == pytest.approx(s / 399, rel=0.005)
    least = fixed_share(3, 400, s, **tracker)
    for name in tracker:
        assert all(fixed_share(3, 400, s, **tracker | {name: tracker[name] * by}) > least for by in (0.98, 1.02))
