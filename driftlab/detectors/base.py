"""The detector family."""

from typing import Annotated, Protocol

from driftlab.core.component import Component, any_of
from driftlab.core.errors import InputError

QUIET, WARNING, ALARM = range(3)


class DetectorState(Protocol):
    """Many independent copies of a detector, as a compiled state."""

    def update(self, slot: int, value: float) -> int:
        """Take the next value, 1 for a mistake and 0 for none. A warning lasts; an alarm is raised once."""

    def reset(self, slot: int) -> None:
        """Forget everything."""

    def memory_bytes(self, slot: int) -> float:
        """The bytes that a slot has in use. Never compiled."""


class Detector(Component):
    """A test for a change in the rate of mistakes. After an alarm it starts afresh."""

    def build(self, slots: int) -> DetectorState:
        raise NotImplementedError


AnyDetector = Annotated[Detector, *any_of(Detector)]


def require_order(warning: float, alarm: float, name: str, rising: bool) -> None:
    """Refuse a warning level, called ``name``, that would be reached only after the alarm's."""
    if warning > alarm if rising else warning < alarm:
        limit = "at most" if rising else "at least"
        raise InputError(f"must be {limit} the alarm's {alarm:g}, so that a warning comes first", (name,))
