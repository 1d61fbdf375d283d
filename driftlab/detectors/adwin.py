import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftlab.core.component import parameter
from driftlab.core.schema import Floats
from driftlab.detectors.base import ALARM, QUIET, Detector
from driftlab.jit import kernel

# The histogram has this many rows of so many buckets, and a bucket of row r sums 2^r values.
_ROWS, _BUCKETS = 20, 5
_MIN_SUBWINDOW = 5
# A slot's totals: the width and the sum of its window, and the number of values since the last check.
_WIDTH, _SUM, _SINCE_CHECK = range(3)


class Adwin(Detector):
    """Adaptive windowing keeps recent errors, and drops the oldest whenever two subwindows differ in their means.

    The window of W values is held as an exponential histogram. Once a clock period, it is split at every bucket
    into an older subwindow of n₀ values and a newer one of n₁, each at least 5. It gives no warnings.

    Beyond the paper: a decrease in error shortens the window with no alarm, and an alarm empties it, so that one change
    raises one alarm. The window holds at most five million values.
    """

    title = "ADWIN"
    formula = (
        r"|\hat{\mu}_0 - \hat{\mu}_1| > \sqrt{2 r \sigma^2 L} + \tfrac{2}{3} r L",
        r"r = \frac{1}{n_0 - 4} + \frac{1}{n_1 - 4}, \quad L = \ln \frac{2 \ln W}{\delta}",
    )
    citation = "Bifet and Gavaldà (2007), SIAM International Conference on Data Mining."

    kind: str = "adwin"
    delta: float = parameter(0.002, "δ: the probability of a false cut that a check allows.", gt=0, lt=1)
    clock: int = parameter(32, "How often the window is checked.", unit="examples", ge=1, le=10**9)
    two_sided: bool = parameter(False, "Whether a decrease in error raises an alarm too.")

    def build(self, slots: int) -> "AdwinState":
        return create_adwin(slots, self.delta, self.clock, self.two_sided, restarts=True)


@kernel.state
class AdwinState(NamedTuple):
    """Values lie in [0, 1]. Their variance is taken as μ(1 − μ): exact for 0/1 errors, and otherwise an upper bound."""

    bucket_sums: NDArray[np.float32]
    """[slot, row, bucket], the oldest of a row first."""
    row_lengths: NDArray[np.uint8]
    """[slot, row]"""
    window_totals: Floats
    delta: float
    clock_period: int
    two_sided: bool
    restarts: bool

    def update(self, slot: int, value: float) -> int:
        totals = self.window_totals
        totals[slot, _WIDTH] += 1
        totals[slot, _SUM] += value
        totals[slot, _SINCE_CHECK] += 1
        self._insert(slot, value)
        if totals[slot, _SINCE_CHECK] < self.clock_period:
            return QUIET
        return self._shrink_window(slot)

    def estimate(self, slot: int) -> float:
        """The mean of the window, or 0 if it is empty."""
        return self.window_totals[slot, _SUM] / max(self.window_totals[slot, _WIDTH], 1.0)

    def width(self, slot: int) -> int:
        return int(self.window_totals[slot, _WIDTH])

    def reset(self, slot: int) -> None:
        for row in range(_ROWS):
            self.row_lengths[slot, row] = 0
        for part in range(3):
            self.window_totals[slot, part] = 0.0

    def memory_bytes(self, slot: int) -> float:
        return sum(array[slot].nbytes for array in self[:3])

    def with_slots(self, slots: int) -> "AdwinState":
        larger = create_adwin(slots, *self[3:])
        kept = slice(len(self.window_totals))
        larger.bucket_sums[kept], larger.row_lengths[kept], larger.window_totals[kept] = self[:3]
        return larger

    def _insert(self, slot: int, value: float) -> None:
        """Add a bucket to the first row. A full row merges its two oldest buckets and passes them to the next."""
        sums, lengths = self.bucket_sums, self.row_lengths
        carried = np.float32(value)
        for row in range(_ROWS):
            length = lengths[slot, row]
            if length < _BUCKETS:
                sums[slot, row, length] = carried
                lengths[slot, row] = length + 1
                return
            merged = sums[slot, row, 0] + sums[slot, row, 1]
            for bucket in range(_BUCKETS - 2):
                sums[slot, row, bucket] = sums[slot, row, bucket + 2]
            sums[slot, row, _BUCKETS - 2] = carried
            lengths[slot, row] = _BUCKETS - 1
            carried = merged
        self.window_totals[slot, _WIDTH] -= 1 << _ROWS
        self.window_totals[slot, _SUM] -= carried

    @kernel.noinline
    def _shrink_window(self, slot: int) -> int:
        """Drop the oldest bucket for as long as some split shows a change, and return the signal."""
        sums, lengths, totals = self.bucket_sums[slot], self.row_lengths[slot], self.window_totals[slot]
        totals[_SINCE_CHECK] = 0.0
        width, before = totals[_WIDTH], self.estimate(slot)
        top = _ROWS - 1
        while totals[_WIDTH] > 2 * _MIN_SUBWINDOW:
            while lengths[top] == 0:
                top -= 1
            if not _has_cut(sums, lengths, top, totals[_WIDTH], totals[_SUM], self.delta):
                break
            totals[_WIDTH] -= 1 << top
            totals[_SUM] -= sums[top, 0]
            lengths[top] -= 1
            for bucket in range(lengths[top]):
                sums[top, bucket] = sums[top, bucket + 1]
        if totals[_WIDTH] == width or not (self.two_sided or self.estimate(slot) > before):
            return QUIET
        if self.restarts:
            self.reset(slot)
        return ALARM


@kernel.inlined
def _has_cut(
    sums: NDArray[np.float32], lengths: NDArray[np.uint8], top: int, width: float, total: float, delta: float
) -> bool:
    level = math.log(2 * math.log(width) / delta)
    spread = 2 * level * max(total * (width - total), 0.0) / (width * width)
    older = older_sum = 0.0
    for row in range(top, -1, -1):
        for bucket in range(lengths[row]):
            older += 1 << row
            older_sum += sums[row, bucket]
            newer = width - older
            if min(older, newer) >= _MIN_SUBWINDOW:
                # The rule, multiplied out and squared: a division and a root would cost more than all the rest.
                sizes = older * newer
                trimmed = (older - _MIN_SUBWINDOW + 1) * (newer - _MIN_SUBWINDOW + 1)
                scaled_r = (width - 2 * _MIN_SUBWINDOW + 2) * sizes
                excess = abs(older_sum * width - total * older) * trimmed - 2 / 3 * level * scaled_r
                if excess * abs(excess) > spread * scaled_r * sizes * trimmed:
                    return True
    return False


def create_adwin(
    slots: int, delta: float = 0.002, clock: int = 32, two_sided: bool = False, restarts: bool = False
) -> AdwinState:
    """Without ``restarts``, an alarm only shrinks the window, as in the paper, so one change may raise several."""
    sums, lengths = np.zeros((slots, _ROWS, _BUCKETS), np.float32), np.zeros((slots, _ROWS), np.uint8)
    return AdwinState(sums, lengths, np.zeros((slots, 3)), float(delta), clock, two_sided, restarts)
