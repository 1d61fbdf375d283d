"""What the forgetting wrappers share: a base, a shelf of examples, and fitting the one afresh on the other."""

from dataclasses import replace
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers
from driftlab.detectors.base import QUIET
from driftlab.jit import kernel
from driftlab.learners.basic.naive_bayes import NaiveBayes
from driftlab.learners.core.arrays import zeros
from driftlab.learners.core.base import AnyLearner, Learner, LearnerFacts
from driftlab.learners.core.event_clock import LEARNING, PHASE, REPLAYING, STEP, UNTIMED, labels_due, set_clock
from driftlab.learners.core.forwarding import Forwarding, forwarded_facts
from driftlab.learners.core.protocol import (
    BuildContext,
    LearnerState,
    StoredExamples,
    finish,
    free_capacity_for,
    note,
    reset_for_refit,
    resized,
    signal,
    step,
    stored_count,
    stored_examples,
)
from driftlab.learners.core.ring_buffer import RingBuffer, create_ring_buffer

_NO_STEP = -1


class Policy(Protocol):
    """What a wrapper keeps. It may define ``note``, and has no state that a reset would need to clear."""

    def revise_memory(self, memory: "ForgettingState", slot: int, wrong: bool) -> None:
        """Called after each example has been shelved, with whether the base had predicted it wrongly."""


class ForgettingLearner(Learner):
    group = "Forgetting"
    shows_shelf: ClassVar[bool] = True
    """Whether the memory panel counts its stored examples, rather than what the base holds."""

    base: AnyLearner = parameter(NaiveBayes(name="naive-bayes"), "The learner whose memory is managed.")

    @property
    def seed_role(self) -> str:
        return self.base.seed_role

    def facts(self) -> LearnerFacts:
        facts = forwarded_facts(self.base)
        return replace(facts, stores="examples") if self.shows_shelf else facts

    def wrap(
        self, context: BuildContext, base: LearnerState, policy: Policy, size: int, learns_until: int = 1 << 62
    ) -> "ForgettingState":
        """The state of a wrapper that shelves up to ``size`` examples."""
        nested = [part.facts() for _, part in self.base.tree()]
        judges = context.delayed and any(facts.experts for facts in nested)
        timing = None
        if size and not self.base.is_batch_learner and (judges or any(facts.chunked for facts in nested)):
            steps = zeros(context.slots, size, dtype=np.int64)
            timing = ReplayTiming(steps, context.clock, context.batch, context.delay, judges)
        return ForgettingState(
            base,
            create_ring_buffer(context, size),
            policy,
            timing,
            fitted_at=zeros(context.slots, dtype=np.int64),
            left_out=zeros(context.slots, dtype=np.int64),
            raised=np.full(context.slots, QUIET, np.int64),
            learns_until=learns_until,
            waits=self.base.is_batch_learner,
            counts_examples=self.shows_shelf,
        )


@kernel.state
class ReplayTiming(NamedTuple):
    """What a refit needs in order to give the base its examples as the stream did."""

    shelf_steps: Integers
    """[slot, place]: where in the stream each example of the shelf stood."""
    clock: Integers
    batch_size: int
    label_delay: int
    predicts_first: bool
    """Whether the base judges experts by what they said before a label arrived."""


class _ForgetfulFields(NamedTuple):
    base: LearnerState
    shelf: RingBuffer
    policy: Policy
    timing: ReplayTiming | None
    """None if nothing in the base reads the event clock."""
    fitted_at: Integers
    """[slot]: how many examples had arrived at the latest refit."""
    left_out: Integers
    """[slot]: how many of those on the shelf it passed over."""
    raised: Integers
    """[slot]: the base's signal at the latest example. What it raises during a refit is old news."""
    learns_until: int
    """How many examples the base learns as they arrive. After that, only a refit changes it."""
    waits: bool
    """Whether the base is a batch learner. It follows its own chunks until the first refit, and then only refits."""
    counts_examples: bool
    """Whether the occupancy is that of the shelf rather than the base's."""


@kernel.state
class ForgettingState(_ForgetfulFields, Forwarding):
    def step(self, slot: int, x: Floats, y: int, weight: float) -> int:
        learning = self.shelf.arrived[slot] < self.learns_until
        guess = step(self.base, slot, x, y, weight) if learning else self.base.predict(slot, x)
        self.raised[slot] = signal(self.base, slot) if learning else QUIET
        _note_step(self.timing, self.shelf, slot)
        self.shelf.push(slot, x, y, weight)
        self.policy.revise_memory(self, slot, guess != y)
        return guess

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self.step(slot, x, y, weight)

    def refit_base(self, slot: int, fade: float) -> None:
        """Fit the base afresh on the shelf, with each weight multiplied by ``fade`` for every step of age."""
        reset_for_refit(self.base, slot)
        replay(self, slot, self.shelf.oldest[slot], self.shelf.arrived[slot], 1, fade)
        finish(self.base, slot)
        self.fitted_at[slot] = self.shelf.arrived[slot]

    def finish(self, slot: int) -> None:
        # A batch base holds back only the examples since it was last fitted, and must not be fitted on those alone.
        if not self.waits:
            finish(self.base, slot)
        elif self.fitted_at[slot] == 0:
            self.refit_base(slot, 1.0)

    def reset(self, slot: int) -> None:
        self.base.reset(slot)
        self.shelf.reset(slot)
        self.fitted_at[slot] = self.left_out[slot] = 0
        self.raised[slot] = QUIET

    def signal(self, slot: int) -> int:
        return self.raised[slot]

    def stored_count(self, slot: int) -> float:
        if self.counts_examples:
            return float(self.shelf.held(slot) - self.left_out[slot])
        return stored_count(self.base, slot)

    def stored_examples(self, slot: int, limit: int) -> StoredExamples | None:
        return stored_examples(self.shelf if self.counts_examples else self.base, slot, limit)

    def free_capacity(self) -> int:
        return min(self.shelf.free_capacity(), _room_to_refit(self))

    def resized(self) -> "ForgettingState":
        if self.shelf.free_capacity() <= _room_to_refit(self):
            return self._replace(shelf=self.shelf.resized())
        return self._replace(base=resized(self.base))

    def note(self) -> str:
        return "; ".join(filter(None, (note(self.policy) if self.fitted_at.any() else "", note(self.base))))

    def memory_bytes(self, slot: int) -> float:
        return self.base.memory_bytes(slot) + self.shelf.memory_bytes(slot)


@kernel.noinline
def replay(memory: ForgettingState, slot: int, first: int, last: int, stride: int, fade: float) -> None:
    """Teach the base a range of the shelf's examples, oldest first."""
    kept, predicted = memory.shelf, first
    phase, now = _read_clock(memory.timing)
    for number in range(first, last, stride):
        predicted = _advance_to_label(memory.timing, memory, slot, number, predicted, last, stride)
        place = kept.position_of(number)
        weight = kept.weights[slot, place]
        if fade < 1:
            weight *= fade ** float(kept.arrived[slot] - number)
        memory.base.learn(slot, kept.inputs[slot, place], kept.labels[slot, place], weight)
    _restore_clock(memory.timing, phase, now)


@kernel.inlined
def _note_step(timing: ReplayTiming | None, kept: RingBuffer, slot: int) -> None:
    if timing is not None:
        step = timing.clock[STEP] if timing.clock[PHASE] == LEARNING else _NO_STEP
        timing.shelf_steps[slot, kept.position_of(kept.arrived[slot])] = step


@kernel.inlined
def _advance_to_label(
    timing: ReplayTiming | None, memory: ForgettingState, slot: int, number: int, predicted: int, last: int, stride: int
) -> int:
    """Have the base predict what came before this example's label did. Returns the next example to predict."""
    if timing is None:
        return predicted
    kept, steps = memory.shelf, timing.shelf_steps[slot]
    own = steps[kept.position_of(number)]
    while timing.predicts_first and own != _NO_STEP and predicted < last:
        place = kept.position_of(predicted)
        if labels_due(steps[place], timing.batch_size, timing.label_delay) > own:
            break
        if steps[place] != _NO_STEP:
            set_clock(timing.clock, REPLAYING, steps[place])
            memory.base.predict(slot, kept.inputs[slot, place])
        predicted += stride
    set_clock(timing.clock, UNTIMED if own == _NO_STEP else LEARNING, own)
    return predicted


@kernel.inlined
def _read_clock(timing: ReplayTiming | None) -> tuple[int, int]:
    if timing is None:
        return UNTIMED, 0
    return timing.clock[PHASE], timing.clock[STEP]


@kernel.inlined
def _restore_clock(timing: ReplayTiming | None, phase: int, step: int) -> None:
    if timing is not None:
        set_clock(timing.clock, phase, step)


@kernel.inlined
def _room_to_refit(memory: ForgettingState) -> int:
    """Any one example may bring a refit, which teaches a whole shelf to a slot that has been reset."""
    return free_capacity_for(memory.base, memory.shelf.labels.shape[1] + 1)
