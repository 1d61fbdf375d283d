"""Cheap bounds on the gain of every numeric split of a leaf, which leave only a few to be computed exactly."""

import math

from driftlab.core.schema import Floats
from driftlab.jit import kernel
from driftlab.jit.simd import LANES, Vec4, any_lane, broadcast, frexp4, load, sqrt4, store, where
from driftlab.learners.core.columns import COUNT, MEAN, SQUARES

LOWEST, HIGHEST = range(2)
# The planes of the ``candidates`` array, each [threshold, numeric feature]. The last two are scratch space.
THRESHOLD, UPPER, _BELOW, _INFORMATION = range(4)
PLANES, THRESHOLDS = 4, 10
MIN_BRANCH_FRACTION = 0.01

# Upper limits on the error of the approximations below: in a gain, in bits, and in a branch's fraction.
_GAIN_SLACK, _FRACTION_SLACK = 5e-4, 1e-6


@kernel.noinline
def bound_gains(moments: Floats, ranges: Floats, candidates: Floats) -> tuple[float, float]:
    """Write each threshold and an upper bound on its gain. Return the highest, and a lower bound on the second best."""
    upper = first = second = 0.0
    for feature in range(0, candidates.shape[2], LANES):
        lowers, uppers = _bound_four_features(moments, ranges, candidates, feature)
        for lane in range(LANES):
            upper = max(upper, uppers[lane])
            first, second = max(first, lowers[lane]), max(second, min(first, lowers[lane]))
    return upper, second


@kernel.inlined
def _bound_four_features(moments: Floats, ranges: Floats, candidates: Floats, feature: int) -> tuple[Vec4, Vec4]:
    """Return lower and upper bounds on the best gain of each of four features."""
    low, high = broadcast(math.inf), broadcast(-math.inf)
    total_weight = heaviest = lowers = uppers = classes = broadcast(0.0)
    for label in range(len(moments)):
        weight = load(moments, label, COUNT, feature)
        lowest, highest = load(ranges, label, LOWEST, feature), load(ranges, label, HIGHEST, feature)
        low = where((weight > 0) & (lowest < low), lowest, low)
        high = where((weight > 0) & (highest > high), highest, high)
        total_weight, heaviest = total_weight + weight, where(weight > heaviest, weight, heaviest)
    useful = (low < high) & (heaviest < total_weight)
    low, high, total_weight = where(useful, low, 0.0), where(useful, high, 0.0), where(useful, total_weight, math.inf)
    for index in range(THRESHOLDS):
        store(low + (high - low) * (index + 1) / (THRESHOLDS + 1), candidates, THRESHOLD, index, feature)
        for plane in range(UPPER, PLANES):
            store(lowers, candidates, plane, index, feature)
    if not any_lane(useful):
        return lowers, uppers

    for label in range(len(moments)):
        weight, squares = load(moments, label, COUNT, feature), load(moments, label, SQUARES, feature)
        if any_lane(weight > 0):
            fraction, varied = weight / total_weight, (squares > 0) & (weight > 0)
            scale = 1 / sqrt4(where(varied, 2 * squares, 1.0) / where(varied, weight, 1.0))
            mean, highest = load(moments, label, MEAN, feature), load(ranges, label, HIGHEST, feature)
            lowest = where(varied, load(ranges, label, LOWEST, feature), math.inf)
            classes = classes + _xlog2x(fraction)
            for index in range(THRESHOLDS):
                threshold = load(candidates, THRESHOLD, index, feature)
                below = where(threshold >= lowest, _half_erfc((mean - threshold) * scale), 0.0)
                below = fraction * where(threshold >= highest, 1.0, below)
                information = _xlog2x(below) + _xlog2x(fraction - below)
                store(load(candidates, _BELOW, index, feature) + below, candidates, _BELOW, index, feature)
                information = load(candidates, _INFORMATION, index, feature) + information
                store(information, candidates, _INFORMATION, index, feature)

    for index in range(THRESHOLDS):
        below = load(candidates, _BELOW, index, feature)
        gain = load(candidates, _INFORMATION, index, feature) - classes - _xlog2x(below) - _xlog2x(abs(1 - below))
        smaller = 0.5 - abs(below - 0.5)
        upper = where(smaller > MIN_BRANCH_FRACTION - _FRACTION_SLACK, gain + _GAIN_SLACK, 0.0)
        lower = where(smaller > MIN_BRANCH_FRACTION + _FRACTION_SLACK, gain - _GAIN_SLACK, 0.0)
        store(upper, candidates, UPPER, index, feature)
        lowers, uppers = where(lower > lowers, lower, lowers), where(upper > uppers, upper, uppers)
    return lowers, uppers


@kernel.inlined
def _half_erfc(z: Vec4) -> Vec4:
    """Approximate erfc(z) / 2 to within 2 × 10⁻⁷ (Abramowitz and Stegun, 7.1.28)."""
    t = where(abs(z) > 6, 6.0, abs(z))
    square = t * t
    high = 0.0001520143 + 0.0002765672 * t + 0.0000430638 * square
    tail = 1 / (1 + 0.0705230784 * t + square * (0.0422820123 + 0.0092705272 * t + square * high))
    for _ in range(4):
        tail = tail * tail
    return where(z < 0, 1 - 0.5 * tail, 0.5 * tail)


@kernel.inlined
def _xlog2x(fraction: Vec4) -> Vec4:
    """Approximate p log₂ p, with a polynomial that is within 10⁻⁴ of the logarithm."""
    m, exponent = frexp4(fraction)
    square = m * m
    return fraction * (exponent - 3.512849 + 8.140156 * m + square * (-8.482661 + 5.161117 * m - 1.30585 * square))
