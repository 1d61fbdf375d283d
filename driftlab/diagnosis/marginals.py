"""Whether each column's own law moved, by permuting blocks of rows between the periods."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftlab.core.progress import ProgressCallback
from driftlab.core.schema import Flags, Floats, Integers
from driftlab.diagnosis.bins import BINS, MISSING, Codes

PERMUTATIONS = 1000
"""With the periods as they are among them, so no p-value is below one in this many."""

_AT_ONCE = 64


def shift(values: Floats, nominal: bool, late: Flags) -> float:
    """The most that the share of examples changed in any range of values, or any set of categories.

    Those are Kuiper's distance and the total variation. Missing values may be counted in with either.
    """
    present, weights = ~np.isnan(values), np.where(late, 1 / late.sum(), -1 / (~late).sum())
    inverse = np.unique(values[present], return_inverse=True)[1]
    gains = np.append(np.bincount(inverse, weights[present], minlength=1), weights[~present].sum())
    return min(float(_distance(gains, np.array(nominal))), 1.0)


def corrected_p_values(codes: Codes, nominal: Flags, late: Flags, blocks: Integers, report: ProgressCallback) -> Floats:
    """For each of [column, row]: how often chance moves any column as far, each in its own standard deviations.

    This is the single-step max-T correction of Westfall and Young.
    """
    sizes = np.bincount(blocks)
    dealt = np.tile(np.bincount(blocks, late) > 0, (PERMUTATIONS, 1))
    dealt[1:] = np.random.default_rng(0).permuted(dealt[1:], axis=1)
    # Sums of whole numbers are exact, so they do not depend on how the product is shared among threads.
    chosen, after = dealt.astype(np.float32), (dealt @ sizes)[:, None, None]
    observed, largest = np.zeros(len(codes)), np.zeros(PERMUTATIONS)
    for first in range(0, len(codes), _AT_ONCE):
        report("Comparing the features", first / len(codes))
        part = slice(first, first + _AT_ONCE)
        cells = (blocks * (BINS + 1) + column for column in codes[part])
        counts = np.hstack([np.bincount(one, minlength=len(sizes) * (BINS + 1)).reshape(-1, BINS + 1) for one in cells])
        taken = (chosen @ counts.astype(np.float32)).reshape(PERMUTATIONS, -1, MISSING + 1)
        left = counts.sum(axis=0).reshape(-1, MISSING + 1) - taken
        distances = _distance(taken / after - left / (len(late) - after), nominal[part])
        scores = (distances - distances.mean(axis=0)) / np.maximum(distances.std(axis=0), 1e-6)
        observed[part], largest = scores[0], np.maximum(largest, scores.max(axis=1))
    return 1 - np.searchsorted(np.sort(largest), observed - 1e-6) / PERMUTATIONS


def _distance(gains: NDArray[Any], nominal: Flags) -> Floats:
    """From the share that each bin gained, along the last axis, which ends with the missing values."""
    running, missing = gains[..., :-1].cumsum(axis=-1), gains[..., -1]
    rise = (running - np.minimum.accumulate(np.minimum(running, 0), axis=-1)).max(axis=-1)
    fall = (np.maximum.accumulate(np.maximum(running, 0), axis=-1) - running).max(axis=-1)
    ranged = np.maximum(rise + np.maximum(missing, 0), fall + np.maximum(-missing, 0))
    return np.where(nominal, np.abs(gains).sum(axis=-1) / 2, ranged)
