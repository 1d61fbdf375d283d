"""Choosing a block length at which blocks of autocorrelated rows are nearly independent."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftlab.core.schema import Floats, Integers
from driftlab.diagnosis.bins import Codes
from driftlab.diagnosis.sample import Sample

Cuts = tuple[int, ...]

_MIN_BLOCKS = 10
"""The fewest blocks in a period. With fewer, no permutation could give a small p-value."""

_MAX_BLOCKS = 400
_TIMES_PER_BLOCK = 5
_MIN_Z = 5.0
"""In standard errors. Independent rows almost never reach it, even among thousands of columns."""
_MIN_CORRELATION = 0.1
_MAX_COLUMNS_EXAMINED = 16


class Dependence(NamedTuple):
    time: float
    """The longest autocorrelation time of any column: how many rows are worth an independent one. 1 if none."""
    column: int | None

    @property
    def detected(self) -> bool:
        return self.column is not None

    def block_length(self, sample: Sample) -> int:
        """Independent rows are grouped too, which costs no validity and bounds the work."""
        wanted = max(round(_TIMES_PER_BLOCK * self.time) if self.detected else 1, len(sample.y) // _MAX_BLOCKS)
        return max(min(wanted, min(sample.sizes) // _MIN_BLOCKS), 1)

    def outlasts_blocks(self, sample: Sample) -> bool:
        return self.detected and 2 * self.block_length(sample) < _TIMES_PER_BLOCK * self.time

    def blocks(self, sample: Sample) -> Integers:
        """The block of each row, numbered from 0 through both periods."""
        sizes = np.array(sample.sizes)
        counts, side = sizes // self.block_length(sample), sample.is_after.astype(np.int64)
        indices = np.concatenate([np.arange(size) for size in sizes])
        return indices * counts[side] // sizes[side] + side * counts[0]


def find_dependence(codes: Codes, boundary: int, cuts: Sequence[Cuts]) -> Dependence:
    """Estimate the autocorrelations of [column, row] within periods and between cuts, so that a step adds none."""
    strongest = Dependence(1.0, None)

    def centred(column: int, side: slice) -> Floats:
        return residuals(codes[column], (*cuts[column], boundary))[side]

    for side in (slice(boundary), slice(boundary, None)):
        correlations = np.array([_lag_1_correlation(centred(column, side)) for column in range(len(codes))])
        threshold = max(_MIN_Z / np.sqrt(len(codes[0, side])), _MIN_CORRELATION)
        for column in np.argsort(-correlations, kind="stable")[:_MAX_COLUMNS_EXAMINED].tolist():
            time = autocorrelation_time(centred(column, side)) if correlations[column] > threshold else 0
            if time > strongest.time:
                strongest = Dependence(time, column)
    return strongest


def residuals(series: NDArray[Any], cuts: Cuts) -> Floats:
    """Subtract from each segment its own mean."""
    return np.concatenate([part - part.mean() for part in np.split(series, sorted(cuts))])


def _lag_1_correlation(series: Floats) -> float:
    products = series[1:] * series[:-1]
    # Two rare values that happen to be neighbours are no evidence, however large a correlation they make.
    if products.sum() <= 2 * np.sqrt(products @ products):
        return 0.0
    return float(products.sum() / (series @ series))


def autocorrelation_time(series: Floats) -> float:
    """The integrated autocorrelation time, summed up to the first lag that has none."""
    covariances = np.fft.irfft(np.abs(np.fft.rfft(series, 2 * len(series))) ** 2)[: len(series)]
    return float(2 * covariances[: np.argmax(covariances <= 0)].sum() / covariances[0] - 1)
