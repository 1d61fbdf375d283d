"""What takes the place, in a stored result, of the parts that a live one works out or borrows from its data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftlab.core.schema import Floats, Integers
from driftlab.numeric.distributions import DriftMagnitude
from driftlab.simulation.metrics.drift_magnitude import DriftEstimator
from driftlab.streams.base import MAX_RUN_LENGTH


class Surveyed(DriftEstimator):
    """A survey that is complete, and so needs no stream."""

    def __init__(self, lag: int, movement: DriftMagnitude) -> None:
        self.lag, self.movement = lag, movement

    @classmethod
    def of(cls, survey: DriftEstimator) -> "Surveyed":
        return cls(survey.lag, survey.up_to(MAX_RUN_LENGTH))

    def up_to(self, position: int) -> DriftMagnitude:
        steps, *distances = self.movement
        wanted = int(np.searchsorted(steps, position, side="right"))
        return DriftMagnitude(steps[:wanted], *(values[:wanted] for values in distances))

    def ending_at(self, position: int) -> DriftMagnitude:
        return self.up_to(position)


class Column(NamedTuple):
    """The cells of a time column, of which there may be millions: numbers, or else texts laid end to end."""

    numbers: Floats | None
    utf8: NDArray[np.uint8] | None
    ends: Integers | None

    @classmethod
    def of(cls, cells: Sequence[str | float | None]) -> "Column":
        if isinstance(cells, Cells):
            return cells.column
        values = list(cells)
        if not any(isinstance(value, str) for value in values):
            return cls(np.array(values, float), None, None)
        texts = [str(value or "").encode() for value in values]
        return cls(None, np.frombuffer(b"".join(texts), np.uint8), np.cumsum(list(map(len, texts)), dtype=np.int64))


@dataclass(frozen=True)
class Cells(Sequence[Any]):
    """A column, read a cell at a time. NaN and empty text stand for a missing one."""

    column: Column

    def __len__(self) -> int:
        numbers, utf8, ends = self.column
        return len(numbers) if numbers is not None else 0 if utf8 is None or ends is None else len(ends)

    def __getitem__(self, index: Any) -> Any:
        numbers, utf8, ends = self.column
        if numbers is not None:
            return None if np.isnan(numbers[index]) else float(numbers[index])
        assert utf8 is not None and ends is not None
        return utf8[ends[index - 1] if index else 0 : ends[index]].tobytes().decode(errors="replace") or None
