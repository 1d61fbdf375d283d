"""The no-change baseline, which repeats the last label."""

from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Floats, Integers
from driftlab.jit import kernel
from driftlab.learners.core.arrays import zeros
from driftlab.learners.core.base import Learner
from driftlab.learners.core.protocol import BuildContext


class NoChange(Learner):
    """Predicts the last label that it was given, and the first class before any.

    It never looks at the inputs. Where labels come in runs it is hard to beat, and a learner that does not
    beat it has learned nothing useful. Kappa-T measures a learner against it.
    """

    title = "No change"
    group = "Baselines"
    formula = (r"\hat{y}_t = y_{t-1}",)
    citation = "Žliobaitė, Bifet, Read, Pfahringer and Holmes (2015), Machine Learning 98."

    kind: str = "no-change"

    def build(self, context: BuildContext) -> "NoChangeState":
        return NoChangeState(zeros(context.slots, dtype=np.int64))


@kernel.state
class NoChangeState(NamedTuple):
    label: Integers

    def predict(self, slot: int, x: Floats) -> int:
        return self.label[slot]

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self.label[slot] = y

    def reset(self, slot: int) -> None:
        self.label[slot] = 0

    def list_breakpoints(self, slot: int, out: Floats, count: int) -> int:
        return count

    def memory_bytes(self, slot: int) -> float:
        return self.label.itemsize
