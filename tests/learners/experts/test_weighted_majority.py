import numpy as np
import pytest

from tests.experiments import vote
from tests.learners.ensembles.helpers import X, Y, members_at_the_end, weighted_vote
from tests.learners.helpers import predictions


def test_weighted_majority_weights_each_expert_by_its_mistakes():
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
