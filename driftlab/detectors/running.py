"""What the detectors that keep only a few running figures have in common."""

from typing import NamedTuple, Protocol

import numpy as np

from driftlab.core.schema import Floats
from driftlab.detectors.base import ALARM
from driftlab.jit import kernel


class RiseTest(Protocol):
    """A detector's rule for a rise in the mean, as a compiled state that holds only its settings."""

    def assess(self, figures: Floats, value: float) -> int:
        """Bring the running figures, which start as zeros, up to date, and say what they show."""


@kernel.state
class RunningTests(NamedTuple):
    """A fall is found as a rise in the share of examples that are right."""

    rise_test: RiseTest
    figures: Floats
    """[slot, side, figure]"""

    def update(self, slot: int, value: float) -> int:
        raised = 0
        for side in range(self.figures.shape[1]):
            raised = max(raised, self.rise_test.assess(self.figures[slot, side], 1.0 - value if side else value))
        if raised == ALARM:
            self.reset(slot)
        return raised

    def reset(self, slot: int) -> None:
        for side in range(self.figures.shape[1]):
            for figure in range(self.figures.shape[2]):
                self.figures[slot, side, figure] = 0.0

    def memory_bytes(self, slot: int) -> float:
        return self.figures[slot].nbytes


def running(test: RiseTest, slots: int, figures: int, two_sided: bool = False) -> RunningTests:
    return RunningTests(test, np.zeros((slots, 1 + two_sided, figures)))
