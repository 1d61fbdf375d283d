"""Four numbers at once, which compiled code holds in one vector register.

LLVM does not vectorise loops as short as a few features by itself. A quad takes arithmetic and comparisons with
another or with a number. Each lane is rounded just as a lone number is, so no result depends on the processor.
Interpreted, a quad is an array of four.
"""

import math
from typing import Any

import numpy as np

from driftlab.core.schema import Floats
from driftlab.jit import kernel

Vec4 = Any
LANES = 4


@kernel.inlined
def padded(count: int) -> int:
    """The length of the whole quads that hold so many numbers."""
    return -(-count // LANES) * LANES


def load(array: Floats, *index: int) -> Vec4:
    """The four numbers from this index on, along the last axis. No index may be negative."""
    return array[index[:-1]][index[-1] : index[-1] + LANES].copy()


def store(quad: Vec4, array: Floats, *index: int) -> None:
    array[index[:-1]][index[-1] : index[-1] + LANES] = quad


def gather(values: Floats, positions: Any, start: int) -> Vec4:
    """The values at four of these rising positions, from ``start`` on, and NaN where the positions run out."""
    quad, chosen = np.full(LANES, math.nan), positions[start : start + LANES]
    quad[: len(chosen)] = values[chosen]
    return quad


def broadcast(value: float) -> Vec4:
    return np.full(LANES, value)


def where(condition: Any, chosen: Any, otherwise: Any) -> Any:
    """A choice with no branch, lane by lane or of lone numbers."""
    if isinstance(condition, np.ndarray):
        return np.where(condition, chosen, otherwise)
    return chosen if condition else otherwise


def any_lane(condition: Vec4) -> bool:
    return True in condition.tolist()


def sqrt4(quad: Vec4) -> Vec4:
    return np.sqrt(quad)


def frexp4(quad: Vec4) -> tuple[Vec4, Vec4]:
    """The mantissa in [½, 1) and the exponent of positive numbers. Of 0, or a subnormal one, they are only finite."""
    mantissa, exponent = np.frexp(quad)
    return mantissa, exponent.astype(float)


@kernel.extension
def _teach_numba() -> None:
    from driftlab.jit.simd_lowering import register

    register(globals())
