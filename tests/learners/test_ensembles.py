from dataclasses import dataclass

import numpy as np
import pytest

from tests.experiments import vote
from tests.learners.lessons import Pupil, advance, build_context, drifting, learner, predictions

X, Y = drifting(300)


@dataclass
class Member:
    pupil: Pupil
    number: int
    weight: float = 1.0


def weighted_vote(opinions, weights):
    return np.bincount(opinions, weights, minlength=3).argmax()


def dwm_by_the_paper(period, beta, theta):
    """Figure 1 of Kolter and Maloof (2007): the predictions, and the members that are left."""
    members, born, guesses = [Member(Pupil(learner("naive-bayes")), 1)], 1, []
    for seen, (row, label) in enumerate(zip(X, Y, strict=True), 1):
        opinions = [member.pupil.answers([row])[0] for member in members]
        guesses.append(weighted_vote(opinions, [member.weight for member in members]))
        if seen % period == 0:
            weights = np.array([member.weight for member in members]) * np.where(opinions == label, 1, beta)
            for member, weight in zip(members, weights / weights.max(), strict=True):
                member.weight = weight
            members = [member for member in members if member.weight >= theta]
            if weighted_vote(opinions, weights) != label:
                born += 1
                members.append(Member(Pupil(learner("naive-bayes")), born))
        for member in members:
            member.pupil.study([row], [label])
    return guesses, {member.number: member.weight for member in members}


def members_at_the_end(description, x=X, y=Y):
    outcome = learner(description).model(build_context()).advance(x[None], y[None], np.array([len(y) - 1]))
    return {number: weight for number, weight in zip(*(rows[0] for rows in outcome.members[:2]), strict=True) if number}


@pytest.mark.parametrize(("period", "beta", "theta"), [(1, 0.5, 0.1), (7, 0.25, 0.01)])
def test_dwm_follows_the_paper(period, beta, theta):
    description = {"kind": "dwm", "period": period, "beta": beta, "theta": theta}
    guesses, members = dwm_by_the_paper(period, beta, theta)
    assert 1 < len(members) < max(members)
    assert predictions(description, X, Y).tolist() == guesses
    assert members_at_the_end(description) == members


def test_a_full_dwm_replaces_its_weakest_member():
    description = {"kind": "dwm", "period": 1, "max_members": 2, "beta": 0.25}
    y = np.array([1, 2], np.int16)
    assert members_at_the_end(description, X[:1], y[:1]) == {1: 1, 2: 1}
    model = learner(description).model(build_context())
    advance(model, X[:1], y[:1])
    model.state.weights[0, 1] = 0.5
    numbers, weights, _ = model.advance(X[None, :1], y[None, 1:], np.array([0])).members
    assert (numbers.tolist(), weights.tolist()) == ([[1, 3]], [[1, 1]])


def test_weighted_majority_weighs_each_expert_by_its_mistakes():
    experts = "naive-bayes", "perceptron", "majority", "no-change"
    advice = np.array([predictions(expert, X, Y) for expert in experts]).T
    mistakes = np.vstack([np.zeros(4), (advice != Y[:, None]).cumsum(axis=0)])
    expected = [weighted_vote(row, 0.9**wrong) for row, wrong in zip(advice, mistakes[:-1], strict=True)]
    assert predictions(vote(*experts, beta=0.9), X, Y).tolist() == expected
    weights = members_at_the_end(vote(*experts, beta=0.9))
    assert list(weights.values()) == pytest.approx(0.9 ** (mistakes[-1] - mistakes[-1].min()))


def test_weighted_majority_is_the_same_alone_and_nested():
    alone = vote("naive-bayes", "majority")
    nested = {"kind": "dwm", "period": 10**6, "base": alone}
    assert predictions(nested, X, Y).tolist() == predictions(alone, X, Y).tolist()


def test_an_expert_can_come_back_from_a_weight_too_small_for_a_float():
    # No-change falls 3,000 mistakes behind majority, and then gets far ahead.
    y = np.array([0, 1, 0] * 3000 + [1] * 3000 + ([2] * 50 + [1] * 50 + [0] * 50) * 20, np.int16)
    x, description = np.zeros((len(y), 3)), vote("majority", "no-change")
    assert members_at_the_end(description, x[:9000], y[:9000]) == {1: 1, 2: 0}
    assert members_at_the_end(description, x, y) == {1: 0, 2: 1}
