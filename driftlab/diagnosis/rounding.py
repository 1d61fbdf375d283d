"""Making numbers equal that differ only by how they were stored or computed.

The tests work on ranks, to which 0.1 and 0.10000000149 are as far apart as any two values. A plain tolerance would
not do, since timestamps and ids differ by less than that and are exact.
"""

import numpy as np

from driftlab.core.schema import Flags, Floats, Integers

_FLOAT32_ERROR, _FLOAT64_ERROR = 5e-7, 1e-13
"""Relative errors that a few operations leave, in 32 bits and in 64."""
_SAFE_DIGITS, _MAX_DIGITS = 6, 16
"""A number with up to the first many digits survives 32 bits unchanged. The second is all that 64 bits hold."""
_LAST_BITS = 4e-16
_MIN_RUN, _MIN_EXCESS_DIGITS = 20, 4
_MAX_DECIMALS, _MAX_WITH_DECIMALS, _MAX_WHOLE = 3, 1e11, 2.0**53


def without_rounding_errors(values: Floats) -> Floats:
    result, finite = values.copy(), np.isfinite(values)
    if finite.any():
        result[finite] = _at_common_precision(_merge_clusters(_without_residues(values[finite])))
    return result


def _without_residues(values: Floats) -> Floats:
    """Zero the remains of a difference that should be 0, which are tiny and have only a few bits."""
    tiny = np.abs(values) < _FLOAT32_ERROR * min(np.abs(values).max(), 1)
    return np.where(tiny & (np.frexp(values)[0] * 256 % 1 == 0), 0.0, values)


def _at_common_precision(values: Floats) -> Floats:
    """Round all values to 32 bits, if a run of rows was evidently stored that way."""
    distinct, inverse = np.unique(values, return_inverse=True)
    digits = _float32_digits(distinct)
    breaks = np.flatnonzero(np.concatenate([[True], digits[inverse] == 0, [True]]))
    longest = np.diff(breaks).argmax()
    run = inverse[breaks[longest] : breaks[longest + 1] - 1]
    # Short numbers fit 32 bits anyway, so only their further digits are evidence.
    excess = np.sum(digits[np.unique(run)] - _SAFE_DIGITS)
    return _float32(values) if len(run) >= _MIN_RUN and excess >= _MIN_EXCESS_DIGITS else values


def _merge_clusters(values: Floats) -> Floats:
    """Give one value to each tight cluster that looks like versions of one number."""
    distinct, inverse = np.unique(values, return_inverse=True)
    for tolerance, slack in ((_FLOAT64_ERROR, 0), (_FLOAT32_ERROR, _LAST_BITS)):
        starts = np.flatnonzero(np.append(True, np.diff(distinct) > tolerance * np.abs(distinct[1:])))
        if len(starts) == len(distinct):
            continue
        sizes, lowest = np.diff(starts, append=len(distinct)), distinct[starts]
        alike = distinct[starts + sizes - 1] - lowest <= 2 * tolerance * np.abs(lowest)
        alike &= np.add.reduceat(_is_exact(distinct, slack), starts) <= 1
        if tolerance == _FLOAT32_ERROR:
            # One number may come in full and cut short. More than that are measurements with a large offset.
            alike &= np.add.reduceat(_float32_digits(distinct) == 0, starts) <= 2
        distinct, merged = np.unique(np.where(alike.repeat(sizes), lowest.repeat(sizes), distinct), return_inverse=True)
        inverse = merged[inverse]
    return distinct[inverse]


def _is_exact(values: Floats, slack: float) -> Flags:
    """Whole numbers and those with a few decimals, such as ids, times and money, in which every digit is meant."""
    clipped = np.clip(values, -_MAX_WHOLE, _MAX_WHOLE)
    short = np.abs(np.round(clipped, _MAX_DECIMALS) - values) <= slack * np.abs(values)
    return (np.rint(clipped) == values) | (short & (np.abs(values) < _MAX_WITH_DECIMALS))


def _float32(values: Floats) -> Floats:
    """Round to 32 bits. Values outside that range stay as they are."""
    limits = np.finfo(np.float32)
    within = (np.abs(values) >= limits.tiny) & (np.abs(values) <= limits.max)
    return np.where(within, np.where(within, values, 0).astype(np.float32), values)


def _float32_digits(values: Floats) -> Integers:
    """The significant digits, at least 6, with which each value is a written 32-bit number, or 0 if it is not one."""
    single, digits = _float32(values), np.zeros(len(values), np.int64)
    magnitude = 10 ** np.floor(np.log10(np.clip(np.abs(single), 1e-40, 1e40)))
    digits[np.abs(single - values) <= _LAST_BITS * np.abs(values)] = _MAX_DIGITS
    for count in range(_MAX_DIGITS - 1, _SAFE_DIGITS - 1, -1):
        unit = magnitude * 10.0 ** (1 - count)
        digits[np.abs(np.rint(single / unit) * unit - values) <= _LAST_BITS * np.abs(values)] = count
    return digits
