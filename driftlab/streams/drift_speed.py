"""A schedule that is gone through at a steered speed."""

from collections.abc import Iterator

from driftlab.core.schema import Floats, Integers
from driftlab.streams.steering import Steering
from driftlab.streams.timeline import Blend, Span, Timeline


class PacedTimeline(Timeline):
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
        edges = (steering.reaching(clocks, length).tolist() for clocks in (self.starts, self._ends))
        spans = [Span(start, end) for start, end in zip(*edges, strict=True) if start < length]
        turns = steering.speed_from.tolist()
        for halt, speed, thaw in zip(turns, steering.speeds, [*turns[1:], length], strict=True):
            if not speed:
                spans = [part for span in spans for part in _outside(span, halt, thaw)]
        return tuple(sorted(span for span in spans if span.end))

    def progress(self, elapsed: Integers) -> Floats:
        return super().progress(self._steering.clock(elapsed))

    def stretches(self, start: int, count: int) -> Iterator[tuple[int, int, Blend]]:
        return self._cut(start, count) if count else super().stretches(start, count)


def _outside(span: Span, halt: int, thaw: int) -> list[Span]:
    if span.end <= halt or span.start >= thaw:
        return [span]
    return [part for part in (Span(span.start, halt), Span(thaw, span.end)) if part.start < part.end]
