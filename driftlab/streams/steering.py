"""Interventions in a stream, and what they come to at each example."""

from collections.abc import Container, Iterable, Iterator
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from driftlab.core.component import Settings, parameter
from driftlab.core.errors import InputError
from driftlab.core.schema import Floats, Integers
from driftlab.streams.timeline import Span

InterventionKind = Literal["drift", "noise", "speed"]
INTERVENTION_KINDS: tuple[InterventionKind, ...] = "drift", "noise", "speed"
MAX_INTERVENTIONS = 200
FASTEST = 100


class Intervention(Settings):
    at: int = Field(
        description="The number of examples before it, all of which it leaves as they were.", ge=0, le=10**12
    )
    kind: InterventionKind = Field(
        description="Go on to another concept at once, set the label noise, or set how fast the stream drifts."
    )
    value: float | None = parameter(
        None,
        "The noise from then on, below 0.5; or the factor on the stream's own speed, of which 0 freezes it.",
        unset="none, for a drift",
        ge=0,
        le=FASTEST,
    )

    @model_validator(mode="after")
    def _require_its_value(self) -> Self:
        if (self.value is None) != (self.kind == "drift"):
            raise InputError(
                "a drift takes none" if self.kind == "drift" else f"is required for {self.kind}", ("value",)
            )
        if self.kind == "noise" and self.level >= 0.5:
            raise InputError(f"must be below 0.5, not {self.value!r}", ("value",))
        return self

    @property
    def level(self) -> float:
        return self.value or 0.0

    @property
    def label(self) -> str:
        if self.kind == "speed":
            return f"speed ×{self.level:.3g}" if self.level else "frozen"
        return "drift" if self.kind == "drift" else f"noise {100 * self.level:.3g}%"


def sort_interventions(interventions: Iterable[Intervention]) -> tuple[Intervention, ...]:
    """By step. Of several of one kind at one step, the last stands."""
    latest = {(one.at, INTERVENTION_KINDS.index(one.kind)): one for one in interventions}
    return tuple(latest[key] for key in sorted(latest))


class Steering:
    """Ordered interventions. An example is given by ``elapsed``, the number before it, alone or in an array.

    What holds for an example depends on no intervention that comes after it, to the last bit.
    """

    def __init__(self, interventions: Iterable[Intervention] = ()) -> None:
        self.interventions = tuple(interventions)
        self.drift_steps, self._noise_from, self.speed_steps = (
            np.array([one.at for one in self.interventions if one.kind == kind], np.int64)
            for kind in INTERVENTION_KINDS
        )
        self.noises, self.speeds = (
            [one.level for one in self.interventions if one.kind == kind] for kind in INTERVENTION_KINDS[1:]
        )
        # The step that leads to the first steered example is already taken at the new speed.
        self._turns, self._paces = np.append(0, np.maximum(self.speed_steps - 1, 0)), np.array([1.0, *self.speeds])
        self._clocks = np.append(0, np.cumsum(np.diff(self._turns) * self._paces[:-1]))

    def drift_count(self, elapsed: Any) -> Any:
        """How many drifts have been forced."""
        return np.searchsorted(self.drift_steps, elapsed, side="right")

    def noise(self, elapsed: Any, usual: float) -> Any:
        return np.array([usual, *self.noises])[np.searchsorted(self._noise_from, elapsed, side="right")]

    def speed(self, elapsed: int) -> float:
        return float(self._paces[np.searchsorted(self.speed_steps, elapsed, side="right")])

    def drift_time(self, elapsed: Any) -> Any:
        """How many examples the unsteered stream would have taken to drift as far."""
        if not self.speeds:
            return elapsed
        leg = np.searchsorted(self.speed_steps, elapsed, side="right")
        return self._clocks[leg] + self._paces[leg] * (elapsed - self._turns[leg])

    def steps_reaching(self, clocks: Integers | Floats, length: int) -> Integers:
        """The first example at which the clock has reached each of these, or ``length`` if none of a run has."""
        # Dividing by the speed could round differently from the clock itself.
        low, high = np.zeros(len(clocks), np.int64), np.full(len(clocks), length)
        for _ in range(length.bit_length()):
            middle = (low + high) // 2
            there = (self.drift_time(middle) >= clocks) | (middle == high)
            low, high = np.where(there, low, middle + 1), np.where(there, middle, high)
        return high

    def segments(self, start: int, count: int) -> Iterator[tuple[int, int]]:
        """A block cut at the interventions: each part's start and count."""
        cuts = dict.fromkeys(one.at for one in self.interventions if start < one.at < start + count)
        return ((first, last - first) for first, last in pairwise([start, *cuts, start + count]))

    def changes(self, initial_noise: float) -> tuple[Span, ...]:
        """Where it makes the law jump."""
        moved = np.diff([initial_noise, *self.noises]) != 0
        return tuple(Span(at, at) for at in np.union1d(self.drift_steps, self._noise_from[moved]).tolist() if at)

    def without_drifts_at(self, scheduled: Container[int]) -> "Steering":
        """Without the drifts that a schedule makes at the same step anyway. The two could cancel out."""
        return Steering(one for one in self.interventions if one.kind != "drift" or one.at not in scheduled)


UNSTEERED = Steering()
