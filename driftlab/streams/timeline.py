"""The position of each example of a run among the scheduled changes."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from driftlab.core.schema import Floats, Integers

_EXPONENTIAL_RATE = 4.0

_RATES: dict[str, Callable[[Floats], Floats]] = {
    "constant": lambda time: time,
    "sinusoidal": lambda time: (1 - np.cos(np.pi * time)) / 2,
    "exponential": lambda time: np.expm1(_EXPONENTIAL_RATE * time) / np.expm1(_EXPONENTIAL_RATE),
}


class Span(NamedTuple):
    """A change: the number of examples before it starts, and before it is complete."""

    start: int
    end: int


class Blend(NamedTuple):
    """Examples between two stages. Stages are numbered from 0, and outside a change ``old`` equals ``new``."""

    old: int
    new: int
    fraction: Any = 0.0
    """How far the change has got, from 0 to 1: one number for all examples, or one each."""

    @property
    def moving(self) -> bool:
        return self.old != self.new

    def mix(self, parameters: Callable[[int], Any]) -> Any:
        """Interpolate between the parameters of the two stages."""
        old = parameters(self.old)
        return old + self.fraction * (parameters(self.new) - old) if self.moving else old


class Timeline:
    """The changes of a run. A stage is the concept between two of them.

    Overlapping changes add up, so a stage never appears before its change starts, nor after the next is complete.
    """

    def __init__(self, starts: list[int], width: int, rate: str, recurring: bool, length: int) -> None:
        self.starts, self.width, self.length = np.array(starts, np.int64), width, length
        self._ends, self._rate, self._recurring = self.starts + width, _RATES[rate], recurring

    @property
    def spans(self) -> tuple[Span, ...]:
        """The changes, as far as they lie within the run."""
        spans = (Span(start, min(start + self.width, self.length)) for start in self.starts.tolist())
        return tuple(span for span in spans if span.end)

    def progress(self, elapsed: Integers) -> Floats:
        """How many changes, with fractions, have happened after each of these sorted numbers of examples."""
        done = np.searchsorted(self._ends, elapsed, side="right").astype(float)
        if self.width and len(elapsed):
            for start in self.starts[(self.starts <= elapsed[-1]) & (self._ends > elapsed[0])].tolist():
                during = slice(*np.searchsorted(elapsed, (start, start + self.width)))
                done[during] += self._rate(np.minimum((elapsed[during] - start + 0.5) / self.width, 1))
        return done

    def stage(self, changes: Any) -> Any:
        """The stage after a whole number of changes."""
        return changes % 2 if self._recurring else changes

    def at(self, step: int) -> Blend:
        """The blend of one example, counted from 1."""
        changes, fraction = divmod(float(self.progress(np.array([step - 1]))[0]), 1)
        return Blend(self.stage(int(changes)), self.stage(int(changes) + (fraction > 0)), fraction)

    def segments(self, start: int, count: int) -> Iterator[tuple[int, int, Blend]]:
        """Cut a block wherever its pair of stages changes, and give each part's start, count and blend."""
        complete = int(self._ends.searchsorted(start, side="right"))
        if not count or complete == len(self.starts) or self.starts[complete] >= start + count:
            return iter([(start, count, Blend(self.stage(complete), self.stage(complete)))])
        return self._cut(start, count)

    def _cut(self, start: int, count: int) -> Iterator[tuple[int, int, Blend]]:
        progress = self.progress(np.arange(start, start + count))
        below, above = np.floor(progress), np.ceil(progress)
        for first, last in pairwise([0, *(np.flatnonzero(np.diff(below + above)) + 1).tolist(), count]):
            old, new = int(below[first]), int(above[first])
            yield start + first, last - first, Blend(self.stage(old), self.stage(new), progress[first:last] - old)
