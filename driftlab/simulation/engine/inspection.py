"""What a simulation lets be looked at: its learners, and the latest examples of its first repeat."""

from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Floats, Labels
from driftlab.learners.core.protocol import BlockLearner
from driftlab.session.model import Session
from driftlab.session.view import MAX_SPACE_EXAMPLES
from driftlab.streams.base import Source

_MOST_VALUES = 100_000
_FEWEST = 20


class Recent:
    """A ring, since a run pays for this whether or not anybody looks."""

    def __init__(self, features: int) -> None:
        self._size = min(max(_MOST_VALUES // max(features, 1), _FEWEST), MAX_SPACE_EXAMPLES)
        self._x, self._y = np.zeros((self._size, features)), np.zeros(self._size, np.int16)
        self._seen = 0

    def add(self, x: Floats, y: Labels) -> None:
        """Take a block, given as [repeat, step]."""
        self._seen += y.shape[1]
        count = min(y.shape[1], self._size)
        start = (self._seen - count) % self._size
        fitting = min(count, self._size - start)
        for ring, rows in ((self._x, x[0, y.shape[1] - count :]), (self._y, y[0, y.shape[1] - count :])):
            ring[start : start + fitting], ring[: count - fitting] = rows[:fitting], rows[fitting:]

    def latest(self, count: int) -> "Latest":
        numbers = np.arange(max(self._seen - min(count, self._size), 0), self._seen)
        return Latest(self._x[numbers % self._size], self._y[numbers % self._size], min(count, self._size))


class Latest(NamedTuple):
    """Oldest first."""

    x: Floats
    y: Labels
    span: int
    """How many there are once the run is long enough."""


class SimulationView(NamedTuple):
    """It holds only until the next block."""

    session: Session
    source: Source
    position: int
    seconds: float
    """How long its blocks have taken so far."""
    recent: Recent
    models: tuple[BlockLearner | None, ...]
    """None for a learner that has failed."""
