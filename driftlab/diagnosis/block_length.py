"""How long a block of rows must be for blocks to be nearly independent."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftlab.core.schema import Floats, Integers
from driftlab.diagnosis.bins import Codes
from driftlab.diagnosis.sample import Sample

Cuts = tuple[int, ...]

FEWEST_BLOCKS = 10
"""In each period. With fewer, no permutation could give a small p-value."""

_MOST_BLOCKS = 400
_SPANS_A_BLOCK = 5
_CLEAR = 5.0
"""Standard errors: chance all but never gets there, even among thousands of columns."""
_WEAKEST = 0.1
_EXAMINED = 16


class Dependence(NamedTuple):
    span: float
    """How many rows are worth one independent row, in the column where that is most. 1 if none is found."""
    column: int | None

    @property
    def found(self) -> bool:
        return self.column is not None

    def block_length(self, sample: Sample) -> int:
        """Independent rows are grouped too, which costs no validity and bounds the work."""
        wanted = max(round(_SPANS_A_BLOCK * self.span) if self.found else 1, len(sample.y) // _MOST_BLOCKS)
        return max(min(wanted, min(sample.sizes) // FEWEST_BLOCKS), 1)

    def outlasts_blocks(self, sample: Sample) -> bool:
        return self.found and 2 * self.block_length(sample) < _SPANS_A_BLOCK * self.span

    def blocks(self, sample: Sample) -> Integers:
        """The block of each row, numbered from 0 through both periods."""
        sizes = np.array(sample.sizes)
        counts, side = sizes // self.block_length(sample), sample.late.astype(np.int64)
        return sample.places() * counts[side] // sizes[side] + side * counts[0]


def find_dependence(codes: Codes, boundary: int, cuts: Sequence[Cuts]) -> Dependence:
    """From the autocorrelations of [column, row] in each period and between its cuts, so that a step adds none."""
    found = Dependence(1.0, None)

    def centred(column: int, side: slice) -> Floats:
        return residuals(codes[column], (*cuts[column], boundary))[side]

    for side in (slice(boundary), slice(boundary, None)):
        first = np.array([_next_correlation(centred(column, side)) for column in range(len(codes))])
        least = max(_CLEAR / np.sqrt(len(codes[0, side])), _WEAKEST)
        for column in np.argsort(-first, kind="stable")[:_EXAMINED].tolist():
            if first[column] > least and (span := autocorrelation_time(centred(column, side))) > found.span:
                found = Dependence(span, column)
    return found


def residuals(series: NDArray[Any], cuts: Cuts) -> Floats:
    """Each segment less its own mean."""
    return np.concatenate([part - part.mean() for part in np.split(series, sorted(cuts))])


def _next_correlation(series: Floats) -> float:
    products = series[1:] * series[:-1]
    # Two rare values that happen to be neighbours are no evidence, however large a correlation they make.
    if products.sum() <= 2 * np.sqrt(products @ products):
        return 0.0
    return float(products.sum() / (series @ series))


def autocorrelation_time(series: Floats) -> float:
    """The integrated autocorrelation time, summed up to the first lag that has none."""
    covariances = np.fft.irfft(np.abs(np.fft.rfft(series, 2 * len(series))) ** 2)[: len(series)]
    return float(2 * covariances[: np.argmax(covariances <= 0)].sum() / covariances[0] - 1)
