"""Where each example of a run stands among its changes."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from driftlab.core.schema import Floats, Integers

_GROWTH = 4.0

RATES: dict[str, Callable[[Floats], Floats]] = {
    "constant": lambda time: time,
    "sinusoidal": lambda time: (1 - np.cos(np.pi * time)) / 2,
    "exponential": lambda time: np.expm1(_GROWTH * time) / np.expm1(_GROWTH),
}


class Span(NamedTuple):
    """A change: the number of examples before it starts, and before it is complete."""

    start: int
    end: int


class Blend(NamedTuple):
    """Examples on the way from one stage to the next. Stages are numbered from 0, and a settled one is its own next."""

    old: int
    new: int
    fraction: Any = 0.0
    """How far along they are: one number for all, or one each."""

    @property
    def moving(self) -> bool:
        return self.old != self.new

    def mix(self, parameters: Callable[[int], Any]) -> Any:
        """A stage's parameters, moved that far towards those of the next."""
        old = parameters(self.old)
        return old + self.fraction * (parameters(self.new) - old) if self.moving else old


class Timeline:
    """Changes that overlap add up, so a stage never shows before its change starts, nor after the next is complete."""

    def __init__(self, starts: list[int], width: int, rate: str, recurring: bool, length: int) -> None:
        self.starts, self.width, self.length = np.array(starts, np.int64), width, length
        self._ends, self._rate, self._recurring = self.starts + width, RATES[rate], recurring

    @property
    def spans(self) -> tuple[Span, ...]:
        """The changes, as far as they lie within the run."""
        spans = (Span(start, min(start + self.width, self.length)) for start in self.starts.tolist())
        return tuple(span for span in spans if span.end)

    def progress(self, elapsed: Integers) -> Floats:
        """How many changes, whole or in part, lie behind the examples that follow these sorted numbers of others."""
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
        """A block cut wherever its two stages change: each part's start, count and blend."""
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
