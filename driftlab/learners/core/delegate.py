"""A wrapper's state that leaves all the learning to its base, and calls a hook after each update and reset."""

from typing import NamedTuple, Protocol

from driftlab.core.schema import Floats
from driftlab.jit import kernel
from driftlab.learners.core.forwarding import Forwarding
from driftlab.learners.core.protocol import LearnerState, free_capacity_for, resized, step


class LearnHook(Protocol):
    def after_update(self, base: LearnerState, slot: int) -> None: ...

    def after_reset(self, base: LearnerState, slot: int) -> None: ...

    def memory_bytes(self, slot: int) -> float: ...


class _DelegateFields(NamedTuple):
    base: LearnerState
    hook: LearnHook
    reset_updates: int
    """The most examples that the hook trains on after a reset, for which there must always be capacity."""


@kernel.state
class Delegate(_DelegateFields, Forwarding):
    def step(self, slot: int, x: Floats, y: int, weight: float) -> int:
        prediction = step(self.base, slot, x, y, weight)
        self.hook.after_update(self.base, slot)
        return prediction

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self.base.learn(slot, x, y, weight)
        self.hook.after_update(self.base, slot)

    def reset(self, slot: int) -> None:
        self.base.reset(slot)
        self.hook.after_reset(self.base, slot)

    def free_capacity(self) -> int:
        return free_capacity_for(self.base, self.reset_updates + 1)

    def resized(self) -> "Delegate":
        return self._replace(base=resized(self.base))

    def memory_bytes(self, slot: int) -> float:
        return self.base.memory_bytes(slot) + self.hook.memory_bytes(slot)
