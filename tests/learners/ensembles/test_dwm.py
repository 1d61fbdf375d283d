from dataclasses import dataclass

import numpy as np
import pytest

from tests.learners.ensembles.helpers import X, Y, members_at_the_end, weighted_vote
from tests.learners.helpers import InterpretedLearner, advance, build_context, learner, predictions


@dataclass
class Member:
    runner: InterpretedLearner
    number: int
    weight: float = 1.0


def dwm_by_the_paper(period, beta, theta):
    """Figure 1 of Kolter and Maloof (2007): the predictions, and the members that are left."""
    members, created, predicted = [Member(InterpretedLearner(learner("naive-bayes")), 1)], 1, []
    for seen, (row, label) in enumerate(zip(X, Y, strict=True), 1):
        votes = [member.runner.predict_each([row])[0] for member in members]
        predicted.append(weighted_vote(votes, [member.weight for member in members]))
        if seen % period == 0:
            weights = np.array([member.weight for member in members]) * np.where(votes == label, 1, beta)
            for member, weight in zip(members, weights / weights.max(), strict=True):
                member.weight = weight
            members = [member for member in members if member.weight >= theta]
            if weighted_vote(votes, weights) != label:
                created += 1
                members.append(Member(InterpretedLearner(learner("naive-bayes")), created))
        for member in members:
            member.runner.run_steps([row], [label])
    return predicted, {member.number: member.weight for member in members}


@pytest.mark.parametrize(("period", "beta", "theta"), [(1, 0.5, 0.1), (7, 0.25, 0.01)])
def test_dwm_follows_the_paper(period, beta, theta):
    description = {"kind": "dwm", "period": period, "beta": beta, "theta": theta}
    predicted, members = dwm_by_the_paper(period, beta, theta)
    assert 1 < len(members) < max(members)
    assert predictions(description, X, Y).tolist() == predicted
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
