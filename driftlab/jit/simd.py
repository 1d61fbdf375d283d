"""SIMD vectors of four doubles, which compiled code holds in one register.

LLVM does not vectorise loops as short as a few features by itself. A ``Vec4`` supports arithmetic and comparisons with
another or with a scalar. Each lane is rounded just as a scalar is, so no result depends on the processor. Interpreted,
a ``Vec4`` is an array of four, and ``simd_lowering`` has the compiled form of each function here.
"""

import math
from typing import Any

import numpy as np

from driftlab.core.schema import Floats

Vec4 = Any
LANES = 4


def load(array: Floats, *index: int) -> Vec4:
    """The four numbers from this index on, along the last axis. No index may be negative."""
    return array[index[:-1]][index[-1] : index[-1] + LANES].copy()


def store(vector: Vec4, array: Floats, *index: int) -> None:
    array[index[:-1]][index[-1] : index[-1] + LANES] = vector


def gather(values: Floats, positions: Any, start: int) -> Vec4:
    """The values at four of these increasing positions, from ``start`` on, and NaN where the positions run out."""
    vector, chosen = np.full(LANES, math.nan), positions[start : start + LANES]
    vector[: len(chosen)] = values[chosen]
    return vector


def broadcast(value: float) -> Vec4:
    return np.full(LANES, value)


def where(condition: Any, chosen: Any, otherwise: Any) -> Any:
    """A branchless select, lane by lane or of scalars."""
    if isinstance(condition, np.ndarray):
        return np.where(condition, chosen, otherwise)
    return chosen if condition else otherwise


def any_lane(condition: Vec4) -> bool:
    return True in condition.tolist()


def sqrt4(vector: Vec4) -> Vec4:
    return np.sqrt(vector)


def frexp4(vector: Vec4) -> tuple[Vec4, Vec4]:
    """The mantissa in [½, 1) and the exponent of positive numbers. Of 0, or a subnormal one, they are only finite."""
    mantissa, exponent = np.frexp(vector)
    return mantissa, exponent.astype(float)
