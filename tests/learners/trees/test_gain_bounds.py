import numpy as np
import pytest

from driftlab.core.schema import Feature, Schema
from driftlab.learners.trees.gain_bounds import THRESHOLD, UPPER, bound_gains
from driftlab.learners.trees.splits import _information_gain, branch_weights
from tests.learners.helpers import InterpretedLearner, learner

FEATURES = 6


def leaf(seed):
    """A root that has seen rare classes, NaNs, uneven weights, and features of all sizes, one constant in a class."""
    random = np.random.default_rng(seed)
    classes, count = 2 + seed % 4, random.choice([4, 12, 60])
    schema = Schema(tuple(Feature(f"x{index}") for index in range(FEATURES)), tuple("abcde"[:classes]))
    trees = InterpretedLearner(learner({"kind": "vfdt", "grace_period": 10**9}), schema=schema).state
    y = random.choice(classes, count, p=random.dirichlet(np.ones(classes)))
    x = random.normal(size=(count, FEATURES)) + y[:, None] * random.exponential(2, FEATURES)
    x[:, 0] *= y > 0
    x[random.random(x.shape) < 0.1] = np.nan
    for row, label in zip(x * 10.0 ** random.integers(-60, 60, FEATURES), y, strict=True):
        trees.learn(0, row, int(label), random.exponential() ** 3)
    return trees


@pytest.mark.parametrize("seed", range(24))
def test_the_bounds_bracket_the_exact_gains_closely(seed):
    trees = leaf(seed)
    upper, lower = bound_gains(trees.leaves.moments_by_class[0], trees.ranges[0], trees.candidates)
    thresholds, uppers = trees.candidates[[THRESHOLD, UPPER], :, :FEATURES]
    gains = np.zeros(thresholds.shape)
    for index, feature in np.ndindex(gains.shape):
        count = branch_weights(trees.leaves, 0, trees.ranges[0], feature, thresholds[index, feature], trees.branches)
        gains[index, feature] = _information_gain(trees.branches, count, True)
    assert (gains <= uppers + 1e-12).all() and (uppers <= gains + 1e-3).all()
    assert upper == uppers.max()
    assert -1e-12 <= np.sort(gains.max(axis=0))[-2] - lower <= 1e-3
