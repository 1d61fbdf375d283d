"""When a stream changes, kept apart from what its concepts are."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Literal

from pydantic import Field, field_validator

from driftlab.core.component import Settings, parameter
from driftlab.core.errors import InputError, SuggestedFix
from driftlab.core.schema import Floats, Integers
from driftlab.streams.steering import UNSTEERED, Steering
from driftlab.streams.timeline import Blend, Span, Timeline

MAX_CHANGES = 10_000
_LATEST = 10**12


class Schedule(Settings):
    kind: Literal["none", "abrupt", "gradual", "incremental"] = parameter(
        "abrupt",
        "An abrupt change is made at once. A gradual one mixes the old and the new by chance, and an incremental one "
        "moves the parameters from the old to the new.",
    )
    at: tuple[Annotated[int, Field(ge=0, le=_LATEST)], ...] | None = parameter(
        None,
        "The number of examples before each change starts. Left unset, each concept gets an equal share of the run.",
        unset="evenly spaced",
        max_length=MAX_CHANGES,
    )
    width: int | None = parameter(
        1000,
        "How long a gradual or incremental change takes. Left unset, as long as it can without meeting the next.",
        unit="examples",
        unset="up to the next",
        ge=0,
        le=_LATEST,
    )
    rate: Literal["constant", "sinusoidal", "exponential"] = parameter(
        "constant", "Its pace within that width: even, slow at both ends, or ever faster."
    )
    recurring: bool = parameter(False, "Whether every second change goes back to how the run began.")

    @field_validator("at")
    @classmethod
    def _require_order(cls, at: tuple[int, ...] | None) -> tuple[int, ...] | None:
        for earlier, later in pairwise(at or ()):
            if later <= earlier:
                raise InputError(f"changes must be in increasing order, but {later} follows {earlier}")
        return at

    @property
    def takes_time(self) -> bool:
        return self.kind in ("gradual", "incremental")

    @property
    def is_empty(self) -> bool:
        return self.kind == "none" or self.at == ()

    def unused_parameters(self) -> set[str]:
        """The parameters that make no difference, given the others."""
        if self.kind == "none":
            return set(type(self).model_fields) - {"kind"}
        return set() if self.takes_time else {"width", "rate"}

    def timeline(self, concepts: int, length: int, steering: Steering = UNSTEERED) -> Timeline:
        """The changes that start within a run. A faster run goes on to later ones, at the same spacing if even."""
        even = sorted({length * part // concepts for part in range(1, concepts)} - {0})
        starts = [step for step in (even if self.at is None else self.at) if step < length and self.kind != "none"]
        room = min((later - earlier for earlier, later in pairwise([*starts, length])), default=0)
        width = (room if self.width is None else self.width) if self.takes_time else 0
        if not steering.speeds or self.is_empty:
            return Timeline(starts, width, self.rate, self.recurring, length)
        parts = range(concepts, concepts * (int(steering.drift_time(length)) // length + 1))
        later = sorted({length * part // concepts for part in parts}) if self.at is None else self.at[len(starts) :]
        return SteeredTimeline([*starts, *later], width, self.rate, self.recurring, length, steering)

    def steered(
        self, concepts: int, length: int, steering: Steering, forced_like_scheduled: bool
    ) -> tuple[Timeline, Steering]:
        """Its timeline, and what is left for the interventions to do, if a forced drift is like one of its own."""
        timeline = self.timeline(concepts, length, steering)
        if forced_like_scheduled and len(steering.drift_steps) and not timeline.width:
            steering = steering.without_drifts_at({span.start for span in timeline.spans})
        return timeline, steering


NO_DRIFT_TO_SPEED_UP = "It has no scheduled change, so there is no drift to speed up or slow down."


def incremental_error(subject: str) -> InputError:
    place = "stream", "drift", "kind"
    reason = f"an incremental change moves parameters, but {subject} has none to move"
    return InputError(reason, place, SuggestedFix("Make the changes gradual", place, "gradual"))


# MERGED: A schedule that is gone through at a steered speed.


class SteeredTimeline(Timeline):
    """Its ``starts`` and ``width`` are on the steered clock, and its ``spans`` in examples."""

    def __init__(
        self, starts: list[int], width: int, rate: str, recurring: bool, length: int, steering: Steering
    ) -> None:
        super().__init__(starts, width, rate, recurring, length)
        self._steering = steering

    @property
    def spans(self) -> tuple[Span, ...]:
        """A change that is frozen on its way ends there, and goes on as a new one."""
        steering, length = self._steering, self.length
        edges = (steering.steps_reaching(clocks, length).tolist() for clocks in (self.starts, self._ends))
        spans = [Span(start, end) for start, end in zip(*edges, strict=True) if start < length]
        turns = steering.speed_steps.tolist()
        for halt, speed, thaw in zip(turns, steering.speeds, [*turns[1:], length], strict=True):
            if not speed:
                spans = [part for span in spans for part in _outside(span, halt, thaw)]
        return tuple(sorted(span for span in spans if span.end))

    def progress(self, elapsed: Integers) -> Floats:
        return super().progress(self._steering.drift_time(elapsed))

    def segments(self, start: int, count: int) -> Iterator[tuple[int, int, Blend]]:
        return self._cut(start, count) if count else super().segments(start, count)


def _outside(span: Span, halt: int, thaw: int) -> list[Span]:
    if span.end <= halt or span.start >= thaw:
        return [span]
    return [part for part in (Span(span.start, halt), Span(thaw, span.end)) if part.start < part.end]
