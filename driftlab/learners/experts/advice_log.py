"""What experts said of each example, kept until its label arrives.

Asked again at that time, they would already know the labels of all the examples before it. One that merely repeats
the last label would then seem far better than it is.
"""

import math
from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Floats, Integers
from driftlab.jit import kernel
from driftlab.learners.core.arrays import zeros
from driftlab.learners.core.event_clock import LEARNING, PHASE, PREDICTING, REPLAYING, STEP
from driftlab.learners.core.protocol import BuildContext


@kernel.state
class AdviceLog(NamedTuple):
    """A ring for each slot. It has no places if every label follows its own prediction."""

    entries: Floats
    """[slot, place, value]"""
    stamps: Integers
    """[slot, place]: an entry's step, and its slot's epoch when it was written."""
    epochs: Integers
    """[slot]: from 1, and one more after each reset."""
    clock: Integers
    log_stride: int
    """Only one example in so many is logged."""

    def write_advice(self, slot: int, advice: Floats) -> None:
        """Log the advice, if it is being given for a prediction that will be judged."""
        phase, step = self.clock[PHASE], self.clock[STEP]
        if self.entries.shape[1] and phase in (PREDICTING, REPLAYING) and step % self.log_stride == 0:
            place = self.position_of(step)
            self.stamps[slot, place, 0], self.stamps[slot, place, 1] = step, self.epochs[slot]
            for index in range(advice.size):
                self.entries[slot, place, index] = advice.flat[index]

    def read_advice(self, slot: int, advice: Floats) -> bool:
        """Overwrite the advice with that logged for the example at hand, if there is any."""
        if not self.entries.shape[1]:
            return False
        place = self.position_of(self.clock[STEP])
        if self.stamps[slot, place, 0] != self.clock[STEP] or self.stamps[slot, place, 1] != self.epochs[slot]:
            return False
        for index in range(advice.size):
            advice.flat[index] = self.entries[slot, place, index]
        return True

    def advice_to_judge(self, slot: int, advice: Floats) -> bool:
        """Replace fresh advice on a late example by what was said of it. False if the slot never predicted it."""
        return not self.entries.shape[1] or self.clock[PHASE] != LEARNING or self.read_advice(slot, advice)

    def position_of(self, number: int) -> int:
        return number // self.log_stride % self.entries.shape[1]

    def reset(self, slot: int) -> None:
        self.epochs[slot] += 1

    def memory_bytes(self, slot: int) -> float:
        return self.entries[slot].nbytes + self.stamps[slot].nbytes


def advice_log(context: BuildContext, values: int, most_bytes: float = math.inf) -> AdviceLog:
    """For advice of so many numbers. Past ``most_bytes`` in a slot, it logs an even sample of the examples."""
    wait = min(context.batch + context.delay, context.length or context.batch + context.delay)
    stride = max(math.ceil(wait * 8 * values / most_bytes), 1)
    shape = context.slots, wait // stride + 2 if context.delayed else 0
    epochs = np.ones(context.slots, np.int64)
    return AdviceLog(zeros(*shape, values), zeros(*shape, 2, dtype=np.int64), epochs, context.clock, stride)
