"""Quick bounds on the gain of every numeric split of a leaf, which leave only a few to be worked out exactly."""

import math

from driftlab.core.schema import Floats
from driftlab.jit import kernel
from driftlab.jit.simd import LANES, Vec4, any_lane, broadcast, frexp4, load, sqrt4, store, where
from driftlab.learners.core.columns import COUNT, MEAN, SQUARES

LOWEST, HIGHEST = range(2)
# The planes of a sieve, each [threshold, numeric feature]. The last two are scratch space.
THRESHOLD, CEILING, _BELOW, _INFORMATION = range(4)
PLANES, THRESHOLDS = 4, 10
SMALLEST_BRANCH = 0.01

# More than the approximations below can be out by: in a gain, in bits, and in a branch's share.
_GAIN_SLACK, _SHARE_SLACK = 5e-4, 1e-6


@kernel.noinline
def bound_gains(moments_by_class: Floats, ranges: Floats, sieve: Floats) -> tuple[float, float]:
    """Write each threshold and a ceiling on its gain. Return the highest, and a floor under the second best feature."""
    ceiling = first = second = 0.0
    for feature in range(0, sieve.shape[2], LANES):
        floors, ceilings = _sift(moments_by_class, ranges, sieve, feature)
        for lane in range(LANES):
            ceiling = max(ceiling, ceilings[lane])
            first, second = max(first, floors[lane]), max(second, min(first, floors[lane]))
    return ceiling, second


@kernel.inlined
def _sift(moments_by_class: Floats, ranges: Floats, sieve: Floats, feature: int) -> tuple[Vec4, Vec4]:
    """Bounds on the best gain of each of four features."""
    low, high = broadcast(math.inf), broadcast(-math.inf)
    whole = heaviest = floors = ceilings = classes = broadcast(0.0)
    for label in range(len(moments_by_class)):
        weight = load(moments_by_class, label, COUNT, feature)
        lowest, highest = load(ranges, label, LOWEST, feature), load(ranges, label, HIGHEST, feature)
        low = where((weight > 0) & (lowest < low), lowest, low)
        high = where((weight > 0) & (highest > high), highest, high)
        whole, heaviest = whole + weight, where(weight > heaviest, weight, heaviest)
    useful = (low < high) & (heaviest < whole)
    low, high, whole = where(useful, low, 0.0), where(useful, high, 0.0), where(useful, whole, math.inf)
    for index in range(THRESHOLDS):
        store(low + (high - low) * (index + 1) / (THRESHOLDS + 1), sieve, THRESHOLD, index, feature)
        for plane in range(CEILING, PLANES):
            store(floors, sieve, plane, index, feature)
    if not any_lane(useful):
        return floors, ceilings

    for label in range(len(moments_by_class)):
        weight, squares = load(moments_by_class, label, COUNT, feature), load(moments_by_class, label, SQUARES, feature)
        if any_lane(weight > 0):
            share, varied = weight / whole, (squares > 0) & (weight > 0)
            steepness = 1 / sqrt4(where(varied, 2 * squares, 1.0) / where(varied, weight, 1.0))
            mean, highest = load(moments_by_class, label, MEAN, feature), load(ranges, label, HIGHEST, feature)
            lowest = where(varied, load(ranges, label, LOWEST, feature), math.inf)
            classes = classes + _surprise(share)
            for index in range(THRESHOLDS):
                threshold = load(sieve, THRESHOLD, index, feature)
                below = where(threshold >= lowest, _half_erfc((mean - threshold) * steepness), 0.0)
                below = share * where(threshold >= highest, 1.0, below)
                information = _surprise(below) + _surprise(share - below)
                store(load(sieve, _BELOW, index, feature) + below, sieve, _BELOW, index, feature)
                store(load(sieve, _INFORMATION, index, feature) + information, sieve, _INFORMATION, index, feature)

    for index in range(THRESHOLDS):
        below = load(sieve, _BELOW, index, feature)
        gain = load(sieve, _INFORMATION, index, feature) - classes - _surprise(below) - _surprise(abs(1 - below))
        smaller = 0.5 - abs(below - 0.5)
        ceiling = where(smaller > SMALLEST_BRANCH - _SHARE_SLACK, gain + _GAIN_SLACK, 0.0)
        floor = where(smaller > SMALLEST_BRANCH + _SHARE_SLACK, gain - _GAIN_SLACK, 0.0)
        store(ceiling, sieve, CEILING, index, feature)
        floors, ceilings = where(floor > floors, floor, floors), where(ceiling > ceilings, ceiling, ceilings)
    return floors, ceilings


@kernel.inlined
def _half_erfc(z: Vec4) -> Vec4:
    """Within 2 × 10⁻⁷ (Abramowitz and Stegun, 7.1.28)."""
    t = where(abs(z) > 6, 6.0, abs(z))
    square = t * t
    high = 0.0001520143 + 0.0002765672 * t + 0.0000430638 * square
    tail = 1 / (1 + 0.0705230784 * t + square * (0.0422820123 + 0.0092705272 * t + square * high))
    for _ in range(4):
        tail = tail * tail
    return where(z < 0, 1 - 0.5 * tail, 0.5 * tail)


@kernel.inlined
def _surprise(share: Vec4) -> Vec4:
    """p log₂ p, with a polynomial for the logarithm that is within 10⁻⁴ of it."""
    m, exponent = frexp4(share)
    square = m * m
    return share * (exponent - 3.512849 + 8.140156 * m + square * (-8.482661 + 5.161117 * m - 1.30585 * square))
