from typing import NamedTuple

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.errors import InputError
from driftlab.core.schema import Flags
from driftlab.jit import kernel
from driftlab.learners.core.arrays import zeros
from driftlab.learners.core.base import DEFAULT_CHUNK_HELP, MemoryNeed, default_chunk
from driftlab.learners.core.protocol import BuildContext, finish, reset_for_refit
from driftlab.learners.core.ring_buffer import MAX_BUFFER_SIZE
from driftlab.learners.forgetting.adaptive_window import clearly_worse
from driftlab.learners.forgetting.base import ForgettingLearner, ForgettingState, replay


class BatchSelection(ForgettingLearner):
    """Learns from those past batches that agree with the newest, however old they are.

    At the end of each batch the base is fitted on that batch alone and tested on each older one. It is then
    fitted afresh on the newest and all those where its error was not clearly higher than on the newest. A batch
    that is left out stays in store, so a concept that returns brings its old examples back.

    Beyond the paper, which is about support vector machines and their own error estimate: the error on the newest
    batch is estimated by two-fold cross-validation, errors are compared by a significance test, and the base goes
    on learning during a batch.
    """

    title = "Batch selection"
    formula = (r"\text{use batch } b \text{ unless } e_b - e_{\text{newest}} > z \sqrt{2 e (1 - e) / m}",)
    citation = "Klinkenberg (2004), Intelligent Data Analysis 8."
    revision = 2

    kind: str = "batch-selection"
    chunk: int | None = parameter(
        None,
        f"m: the length of a batch. Left unset it is {DEFAULT_CHUNK_HELP}.",
        unit="examples",
        unset="automatic",
        ge=2,
        le=MAX_BUFFER_SIZE,
    )
    size: int = parameter(20, "The most batches that it stores, the newest included.", unit="batches", ge=1, le=1000)
    threshold: float = parameter(1.5, "z: the excess error at which a batch is left out.", unit="standard errors", ge=0)

    def chunk_in(self, context: BuildContext) -> int:
        return self.chunk or default_chunk(context.length)

    def check(self, context: BuildContext) -> None:
        if self.size * self.chunk_in(context) > MAX_BUFFER_SIZE:
            raise InputError(f"that many batches would hold more than {MAX_BUFFER_SIZE:,} examples", ("size",))

    def memory_need(self, length: int, batch: int, features: int) -> MemoryNeed:
        return MemoryNeed(examples=self.size * (self.chunk or default_chunk(length)))

    def build(self, context: BuildContext) -> ForgettingState:
        policy = BatchSelectionPolicy(self.chunk_in(context), self.threshold, zeros(self.size, dtype=np.bool_))
        return self.wrap(context, self.base.build(context), policy, (self.size + 1) * policy.chunk)


@kernel.state
class BatchSelectionPolicy(NamedTuple):
    chunk: int
    threshold: float
    agreeing: Flags
    """Scratch space, for each batch from the oldest."""

    def revise_memory(self, memory: ForgettingState, slot: int, wrong: bool) -> None:
        if memory.shelf.arrived[slot] % self.chunk == 0:
            _select(self, memory, slot)


@kernel.noinline
def _select(rule: BatchSelectionPolicy, memory: ForgettingState, slot: int) -> None:
    chunk, end = rule.chunk, memory.shelf.arrived[slot]
    oldest, newest = max(end - len(rule.agreeing) * chunk, 0), end - chunk
    memory.shelf.oldest[slot] = oldest
    older, expected = (newest - oldest) // chunk, 0.0
    if older:
        for fold in range(2):
            _fit(memory, slot, newest + fold, end, 2)
            expected += _mistakes(memory, slot, newest + 1 - fold, end, 2)
        _fit(memory, slot, newest, end, 1)
    for batch in range(older):
        mistakes = _mistakes(memory, slot, oldest + batch * chunk, oldest + (batch + 1) * chunk, 1)
        rule.agreeing[batch] = not clearly_worse(mistakes, chunk, expected, chunk, rule.threshold)
    rule.agreeing[older] = True

    reset_for_refit(memory.base, slot)
    memory.fitted_at[slot], memory.left_out[slot] = end, 0
    for batch in range(older + 1):
        if rule.agreeing[batch]:
            replay(memory, slot, oldest + batch * chunk, oldest + (batch + 1) * chunk, 1, 1.0)
        else:
            memory.left_out[slot] += chunk
    finish(memory.base, slot)


@kernel.noinline
def _fit(memory: ForgettingState, slot: int, first: int, last: int, stride: int) -> None:
    reset_for_refit(memory.base, slot)
    replay(memory, slot, first, last, stride, 1.0)
    finish(memory.base, slot)


@kernel.noinline
def _mistakes(memory: ForgettingState, slot: int, first: int, last: int, stride: int) -> float:
    count = 0.0
    for number in range(first, last, stride):
        place = memory.shelf.position_of(number)
        count += memory.base.predict(slot, memory.shelf.inputs[slot, place]) != memory.shelf.labels[slot, place]
    return count
