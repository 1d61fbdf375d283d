"""Helpers for the formulas: handling of scalars and arrays alike, and binary search over the integers."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

# A number or a NumPy array of them. A formula gives a float for the first and an array for the second.
Values: TypeAlias = Any


def nan_below(values: Values, lowest: float) -> Values:
    """Convert to floats, so that powers cannot overflow an integer, with NaN for values below ``lowest``."""
    floats = np.asarray(values, dtype=np.float64)
    return np.where(floats >= float(lowest), floats, np.nan)


def unwrap_scalar(values: Values) -> Values:
    return float(values) if np.ndim(values) == 0 else values


def first_true(holds: Callable[[int], bool], low: int, high: int) -> int:
    """The first integer in low..high at which a monotone condition holds, or ``high`` if there is none.

    Unlike ``bisect``, it accepts integers beyond 64 bits.
    """
    while low < high:
        middle = (low + high) // 2
        if holds(middle):
            high = middle
        else:
            low = middle + 1
    return low


def convex_argmin(value: Callable[[int], float], slope: Callable[[int], float], low: int, high: int) -> int:
    """The minimiser of a convex function on low..high. Using the slope avoids cancellation in differences."""
    rising = first_true(lambda k: slope(k) >= 0, low, high)
    return min(max(low, rising - 1), rising, key=value) if slope(rising) >= 0 else high


def exp_or_inf(exponent: float) -> float:
    """The exponential, with infinity in place of an overflow error."""
    try:
        return math.exp(exponent)
    except OverflowError:
        return math.inf
