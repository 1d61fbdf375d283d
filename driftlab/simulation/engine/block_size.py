"""Timing work, and choosing how many examples to run at once."""

import sys
import time
from collections.abc import Callable


def work_clock(compiled: bool) -> Callable[[], float]:
    """The clock to time work with: processor time, which leaves out waiting for a busy core.

    Not for plain Python, which may wait for anything, nor on Windows, which counts it coarsely.
    """
    return time.thread_time if compiled and sys.platform != "win32" else time.perf_counter


class BlockSizer:
    """Sizes blocks to take about ``seconds`` each, so that pause and stop respond at once."""

    def __init__(self, seconds: float, first: int = 1, largest: int = 1 << 40, chunk: int = 1 << 40) -> None:
        self._seconds, self._largest, self._chunk = seconds, max(largest, 1), chunk
        self.length = max(min(first, largest), 1)
        self._start_time = self.total_seconds = 0.0

    def begin(self, position: int, end: int) -> int:
        """Start timing a block, and return its length."""
        self._start_time = time.perf_counter()
        return min(self.length, end - position)

    def end(self, count: int) -> None:
        seconds_taken = time.perf_counter() - self._start_time
        self.total_seconds += seconds_taken
        affordable = int(count * self._seconds / max(seconds_taken, 1e-6))
        # A block in which no chunk ended says nothing of what a fit costs, so it must not grow to hold many.
        growth = min(16 * self.length, max(2 * self.length, self._chunk))
        self.length = max(1, min(affordable, growth, self._largest))
