"""A wrapper's state that leaves all the learning to its base, and only watches or prepares it."""

from typing import NamedTuple, Protocol

from driftlab import kernel
from driftlab.learners.forwarding import Forwarding
from driftlab.learners.protocol import Slots, grown, room_for, step
from driftlab.schema import Floats


class Attendant(Protocol):
    def after_lesson(self, base: Slots, slot: int) -> None: ...

    def after_reset(self, base: Slots, slot: int) -> None: ...

    def footprint(self, slot: int) -> float: ...


class _RelayFields(NamedTuple):
    base: Slots
    attendant: Attendant
    reset_lessons: int
    """The most examples that the attendant teaches after a reset, for which there must always be room."""


@kernel.state
class Relay(_RelayFields, Forwarding):
    def step(self, slot: int, x: Floats, y: int, weight: float) -> int:
        guess = step(self.base, slot, x, y, weight)
        self.attendant.after_lesson(self.base, slot)
        return guess

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self.base.learn(slot, x, y, weight)
        self.attendant.after_lesson(self.base, slot)

    def reset(self, slot: int) -> None:
        self.base.reset(slot)
        self.attendant.after_reset(self.base, slot)

    def room(self) -> int:
        return room_for(self.base, self.reset_lessons + 1)

    def grown(self) -> "Relay":
        return self._replace(base=grown(self.base))

    def footprint(self, slot: int) -> float:
        return self.base.footprint(slot) + self.attendant.footprint(slot)
