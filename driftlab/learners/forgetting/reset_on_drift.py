from dataclasses import replace
from typing import NamedTuple

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers
from driftlab.detectors.base import ALARM, QUIET, WARNING, AnyDetector, DetectorState
from driftlab.detectors.ddm import Ddm
from driftlab.jit import kernel
from driftlab.learners.basic.naive_bayes import NaiveBayes
from driftlab.learners.core.arrays import zeros
from driftlab.learners.core.base import AnyLearner, Learner, LearnerFacts
from driftlab.learners.core.forwarding import Forwarding, forwarded_facts
from driftlab.learners.core.protocol import BuildContext, LearnerState, free_capacity_for, signal, step

# Which of a slot's two models is in use, and what its detector raised at the latest lesson.
_IN_USE, _RAISED = range(2)


class ResetOnDrift(Learner):
    """Watches its model's mistakes with a drift detector, and replaces the model at each alarm.

    The replacement starts learning when a warning begins, and is thrown away if the warning passes. With a detector
    that gives no warnings, it knows only the example that raised the alarm.

    A mistake is judged when its label arrives, by the model of that moment, and counts once whatever its weight.
    """

    title = "Reset on drift"
    group = "Forgetting"
    citation = Ddm.citation
    revision = 2

    kind: str = "reset-on-drift"
    detector: AnyDetector = parameter(Ddm(), "What watches the mistakes.")
    base: AnyLearner = parameter(NaiveBayes(name="naive-bayes"), "The learner that is replaced.")

    @property
    def seed_role(self) -> str:
        return self.base.seed_role

    def facts(self) -> LearnerFacts:
        return replace(forwarded_facts(self.base), detects=True)

    def build(self, context: BuildContext) -> "ResetOnDriftState":
        base, watch = self.base.build(context.for_members(2, first_inherits=True)), self.detector.build(context.slots)
        return ResetOnDriftState(base, watch, zeros(context.slots, 2, dtype=np.int64))


class _UnderstudiedFields(NamedTuple):
    base: LearnerState
    watch: DetectorState
    counters: Integers


@kernel.state
class ResetOnDriftState(_UnderstudiedFields, Forwarding):
    def model_in_use(self, slot: int) -> int:
        return 2 * slot + self.counters[slot, _IN_USE]

    def step(self, slot: int, x: Floats, y: int, weight: float) -> int:
        guess = step(self.base, self.model_in_use(slot), x, y, weight)
        raised = self.watch.update(slot, 0.0 if guess == y else 1.0)
        if raised != QUIET or self.counters[slot, _RAISED] == WARNING:
            _respond(self, slot, raised, x, y, weight)
        self.counters[slot, _RAISED] = raised
        return guess

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self.step(slot, x, y, weight)

    def signal(self, slot: int) -> int:
        return max(self.counters[slot, _RAISED], signal(self.base, self.model_in_use(slot)))

    def reset(self, slot: int) -> None:
        for model in range(2 * slot, 2 * slot + 2):
            self.base.reset(model)
        self.watch.reset(slot)
        self.counters[slot, _IN_USE], self.counters[slot, _RAISED] = 0, QUIET

    def free_capacity(self) -> int:
        return free_capacity_for(self.base, 2)

    def memory_bytes(self, slot: int) -> float:
        return self.base.memory_bytes(2 * slot) + self.base.memory_bytes(2 * slot + 1) + self.watch.memory_bytes(slot)


@kernel.noinline
def _respond(pair: ResetOnDriftState, slot: int, raised: int, x: Floats, y: int, weight: float) -> None:
    """Teach the replacement. It takes over at an alarm, and is dropped when a warning has passed."""
    if raised != QUIET:
        pair.base.learn(pair.model_in_use(slot) ^ 1, x, y, weight)
    if raised == ALARM:
        pair.counters[slot, _IN_USE] ^= 1
    if raised != WARNING:
        pair.base.reset(pair.model_in_use(slot) ^ 1)
