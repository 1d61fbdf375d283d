"""The search for a leaf's best split, by information gain."""

import math
from typing import NamedTuple

from driftlab.core.schema import Floats
from driftlab.jit import kernel
from driftlab.learners.basic.naive_bayes import NaiveBayesState
from driftlab.learners.core.columns import COUNT, MEAN, SQUARES
from driftlab.learners.trees.gain_bounds import CEILING, HIGHEST, LOWEST, SMALLEST_BRANCH, THRESHOLD, THRESHOLDS

# With more branches than this, none need take a fair share. Such a split wants so many examples a cell instead.
_MANY_BRANCHES, _FULL_CELL = 100, 5


class Split(NamedTuple):
    gain: float
    """In bits."""
    feature: int
    """Counting the numeric features first, then the nominal ones."""
    threshold: float


@kernel.noinline
def best_splits(
    leaves: NaiveBayesState, leaf: int, ranges: Floats, sieve: Floats, floor: float, branches: Floats
) -> tuple[Split, float]:
    """The best split, and the gain of the best on any other feature. ``branches`` is scratch space.

    ``sieve`` and ``floor`` are from ``sift_splits``. A split whose ceiling is under the floor is neither of the two.
    """
    best, runner_up = Split(0.0, -1, 0.0), 0.0
    numeric = len(leaves.columns.numeric)
    for feature in range(numeric + len(leaves.columns.nominal)):
        candidate = Split(0.0, feature, 0.0)
        for index in range(THRESHOLDS if feature < numeric else 1):
            if feature < numeric and sieve[CEILING, index, feature] <= floor:
                continue
            threshold = sieve[THRESHOLD, index, feature] if feature < numeric else math.nan
            declared = feature < numeric or leaves.columns.declared_counts[feature - numeric] > 0
            gain = _gain(branches, divide(leaves, leaf, ranges, feature, threshold, branches), declared)
            if gain > candidate.gain:
                candidate = Split(gain, feature, threshold)
        if candidate.gain > best.gain:
            best, runner_up = candidate, best.gain
        else:
            runner_up = max(runner_up, candidate.gain)
    return best, runner_up


@kernel.noinline
def divide(leaves: NaiveBayesState, leaf: int, ranges: Floats, feature: int, threshold: float, branches: Floats) -> int:
    """Write the weight that a split sends each way into [branch, class], and return the number of branches."""
    nominal = feature - len(leaves.columns.numeric)
    if nominal >= 0:
        first = leaves.columns.offsets[nominal]
        count = leaves.columns.offsets[nominal + 1] - first
        for branch in range(count):
            for label in range(branches.shape[1]):
                branches[branch, label] = leaves.category_counts[leaf, label, first + branch]
        return count
    for label in range(branches.shape[1]):
        moments = leaves.moments_by_class[leaf, label]
        weight, below = moments[COUNT, feature], 0.0
        if threshold >= ranges[label, HIGHEST, feature]:
            below = weight
        elif threshold >= ranges[label, LOWEST, feature] and moments[SQUARES, feature] > 0:
            spread = math.sqrt(2 * moments[SQUARES, feature] / weight)
            below = weight * 0.5 * math.erfc((moments[MEAN, feature] - threshold) / spread)
        branches[0, label] = below
        branches[1, label] = weight - below
    return 2


@kernel.inlined
def _gain(branches: Floats, count: int, declared: bool = True) -> float:
    """The mutual information of branch and class, or 0 unless two branches take a fair share."""
    total = information = 0.0
    classes = 0
    for label in range(branches.shape[1]):
        weight = 0.0
        for branch in range(count):
            weight += branches[branch, label]
            information += _surprise(branches[branch, label])
        information -= _surprise(weight)
        total += weight
        classes += weight > 0
    fair = taken = 0
    for branch in range(count):
        weight = 0.0
        for label in range(branches.shape[1]):
            weight += branches[branch, label]
        information -= _surprise(weight)
        fair += weight > SMALLEST_BRANCH * total
        taken += weight > 0
    # Until undeclared categories have recurred, they may be the first few of very many.
    if not declared and total <= 2 * _FULL_CELL * taken:
        return 0.0
    if (count if declared else taken) > _MANY_BRANCHES:
        if total <= _FULL_CELL * taken * classes:
            return 0.0
        # Chance alone gives a gain that goes as chi-squared. Its mean and five standard deviations are taken off.
        freedom = (taken - 1) * (classes - 1)
        information -= (freedom + 5 * math.sqrt(2 * freedom)) / (2 * math.log(2))
        fair = taken
    return (information + _surprise(total)) / total if fair >= 2 else 0.0


@kernel.inlined
def _surprise(weight: float) -> float:
    return weight * math.log2(weight) if weight > 0 else 0.0
