"""The base of the forgetting wrappers: a base learner, a ring buffer of examples, and refitting on that buffer."""

from dataclasses import replace
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers
from driftlab.detectors.base import QUIET
from driftlab.jit import kernel
from driftlab.learners.basic.naive_bayes import NaiveBayes
from driftlab.learners.core import protocol
from driftlab.learners.core.arrays import zeros
from driftlab.learners.core.base import AnyLearner, Learner, LearnerFacts
from driftlab.learners.core.delegate import Forwarding, forwarded_facts
from driftlab.learners.core.event_clock import LEARNING, PHASE, REPLAYING, STEP, UNTIMED, labels_due, set_clock
from driftlab.learners.core.protocol import BuildContext, LearnerState, StoredExamples
from driftlab.learners.core.ring_buffer import RingBuffer, create_ring_buffer

_NO_STEP = -1


class Policy(Protocol):
    """Decides what to forget and when to refit. It may define ``note``, and has no state that a reset must clear."""

    def after_example(self, state: "ForgettingState", slot: int, wrong: bool) -> None:
        """Called after each example has entered the buffer, with whether the base had predicted it wrongly."""


class ForgettingLearner(Learner):
    group = "Forgetting"
    counts_buffer: ClassVar[bool] = True
    """Whether the memory panel counts the examples in the buffer, rather than what the base stores."""

    base: AnyLearner = parameter(NaiveBayes(name="naive-bayes"), "The base learner, which is made to forget.")

    @property
    def seed_role(self) -> str:
        return self.base.seed_role

    def facts(self) -> LearnerFacts:
        facts = forwarded_facts(self.base)
        return replace(facts, stores="examples") if self.counts_buffer else facts

    def create_state(
        self, context: BuildContext, base: LearnerState, policy: Policy, size: int, learns_until: int = 1 << 62
    ) -> "ForgettingState":
        """Create the state of a wrapper that buffers up to ``size`` examples."""
        nested = [part.facts() for _, part in self.base.tree()]
        scores_advice = context.delayed and any(facts.experts for facts in nested)
        timing = None
        if size and not self.base.is_batch_learner and (scores_advice or any(facts.chunked for facts in nested)):
            steps = zeros(context.slots, size, dtype=np.int64)
            timing = ReplayTiming(steps, context.batch, context.delay, scores_advice)
        return ForgettingState(
            base,
            create_ring_buffer(context, size),
            policy,
            timing,
            context.clock,
            fitted_at=zeros(context.slots, dtype=np.int64),
            excluded=zeros(context.slots, dtype=np.int64),
            status=np.full(context.slots, QUIET, np.int64),
            learns_until=learns_until,
            batch_base=self.base.is_batch_learner,
            counts_buffer=self.counts_buffer,
        )


@kernel.state
class ReplayTiming(NamedTuple):
    """What a refit needs in order to give the base its examples with the timing that they had in the stream."""

    stream_steps: Integers
    """[slot, position]: the step of each example in the buffer."""
    batch_size: int
    label_delay: int
    predicts_first: bool
    """Whether the base scores experts by what they predicted before the label arrived."""


class _ForgettingFields(NamedTuple):
    base: LearnerState
    buffer: RingBuffer
    policy: Policy
    timing: ReplayTiming | None
    """None if nothing in the base reads the event clock."""
    clock: Integers
    fitted_at: Integers
    """[slot]: how many examples had arrived at the latest refit."""
    excluded: Integers
    """[slot]: how many of the examples in the buffer that refit left out."""
    status: Integers
    """[slot]: the base's signal at the latest example. Signals during a refit are about old examples, and ignored."""
    learns_until: int
    """How many examples the base learns as they arrive. After that, only a refit changes it."""
    batch_base: bool
    """Whether the base is a batch learner. It follows its own chunks until the first refit, and then only refits."""
    counts_buffer: bool
    """Whether ``stored_count`` and ``stored_examples`` describe the buffer rather than the base."""


@kernel.state
class ForgettingState(_ForgettingFields, Forwarding):
    def step(self, slot: int, x: Floats, y: int, weight: float) -> int:
        learning = self.buffer.arrived[slot] < self.learns_until
        prediction = protocol.step(self.base, slot, x, y, weight) if learning else self.base.predict(slot, x)
        self.status[slot] = protocol.signal(self.base, slot) if learning else QUIET
        _record_step(self.timing, self.clock, self.buffer, slot)
        self.buffer.push(slot, x, y, weight)
        self.policy.after_example(self, slot, prediction != y)
        return prediction

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self.step(slot, x, y, weight)

    def refit_base(self, slot: int, fade: float) -> None:
        """Refit the base on the buffer, with each weight multiplied by ``fade`` for every step of age."""
        refit_on_range(self, slot, self.buffer.oldest[slot], self.buffer.arrived[slot], 1, fade)
        self.fitted_at[slot] = self.buffer.arrived[slot]

    def finish(self, slot: int) -> None:
        # A batch base has pending only the examples since it was last fitted, and must not be fitted on those alone.
        if not self.batch_base:
            protocol.finish(self.base, slot)
        elif self.fitted_at[slot] == 0:
            self.refit_base(slot, 1.0)

    def reset(self, slot: int) -> None:
        self.base.reset(slot)
        self.buffer.reset(slot)
        self.fitted_at[slot] = self.excluded[slot] = 0
        self.status[slot] = QUIET

    def signal(self, slot: int) -> int:
        return self.status[slot]

    def stored_count(self, slot: int) -> float:
        if self.counts_buffer:
            return float(self.buffer.length(slot) - self.excluded[slot])
        return protocol.stored_count(self.base, slot)

    def stored_examples(self, slot: int, limit: int) -> StoredExamples | None:
        return protocol.stored_examples(self.buffer if self.counts_buffer else self.base, slot, limit)

    def free_capacity(self) -> int:
        return min(self.buffer.free_capacity(), _base_capacity(self))

    def resized(self) -> "ForgettingState":
        if self.buffer.free_capacity() <= _base_capacity(self):
            return self._replace(buffer=self.buffer.resized())
        return self._replace(base=protocol.resized(self.base))

    def note(self) -> str:
        own = protocol.note(self.policy) if self.fitted_at.any() else ""
        return "; ".join(filter(None, (own, protocol.note(self.base))))

    def memory_bytes(self, slot: int) -> float:
        return self.base.memory_bytes(slot) + self.buffer.memory_bytes(slot)


@kernel.noinline
def refit_on_range(state: ForgettingState, slot: int, first: int, last: int, stride: int, fade: float) -> None:
    protocol.reset_for_refit(state.base, slot)
    replay(state, slot, first, last, stride, fade)
    protocol.finish(state.base, slot)


@kernel.noinline
def replay(state: ForgettingState, slot: int, first: int, last: int, stride: int, fade: float) -> None:
    """Train the base on a range of the buffer's examples, oldest first."""
    buffer, predicted = state.buffer, first
    phase, now = state.clock[PHASE], state.clock[STEP]
    for number in range(first, last, stride):
        predicted = _advance_to_label(state.timing, state, slot, number, predicted, last, stride)
        position = buffer.position_of(number)
        weight = buffer.weights[slot, position]
        if fade < 1:
            weight *= fade ** float(buffer.arrived[slot] - number)
        state.base.learn(slot, buffer.inputs[slot, position], buffer.labels[slot, position], weight)
    set_clock(state.clock, phase, now)


@kernel.inlined
def _record_step(timing: ReplayTiming | None, clock: Integers, buffer: RingBuffer, slot: int) -> None:
    if timing is not None:
        step = clock[STEP] if clock[PHASE] == LEARNING else _NO_STEP
        timing.stream_steps[slot, buffer.position_of(buffer.arrived[slot])] = step


@kernel.inlined
def _advance_to_label(
    timing: ReplayTiming | None, state: ForgettingState, slot: int, number: int, predicted: int, last: int, stride: int
) -> int:
    """Let the base predict the examples that came before this one's label. Returns the next example to predict."""
    if timing is None:
        return predicted
    buffer, steps = state.buffer, timing.stream_steps[slot]
    own_step = steps[buffer.position_of(number)]
    while timing.predicts_first and own_step != _NO_STEP and predicted < last:
        position = buffer.position_of(predicted)
        if labels_due(steps[position], timing.batch_size, timing.label_delay) > own_step:
            break
        if steps[position] != _NO_STEP:
            set_clock(state.clock, REPLAYING, steps[position])
            state.base.predict(slot, buffer.inputs[slot, position])
        predicted += stride
    set_clock(state.clock, UNTIMED if own_step == _NO_STEP else LEARNING, own_step)
    return predicted


@kernel.inlined
def _base_capacity(state: ForgettingState) -> int:
    """Any example may trigger a refit, which trains a reset slot on the whole buffer."""
    return protocol.free_capacity_for(state.base, state.buffer.labels.shape[1] + 1)
