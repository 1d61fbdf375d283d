"""The test-then-train loop, which runs a per-example learner over blocks."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftlab.core.schema import UNLABELLED, Floats, Integers, Labels
from driftlab.jit import kernel
from driftlab.learners.core.arrays import nonnegative
from driftlab.learners.core.event_clock import LEARNING, PREDICTING, WAITING, labels_due, set_clock
from driftlab.learners.core.exact_risk import RiskRequest, measure_risk
from driftlab.learners.core.label_budget import LabelBudget
from driftlab.learners.core.protocol import (
    NO_UPDATE,
    BlockOutput,
    BuildContext,
    LearnerState,
    MemberRecords,
    StoredExamples,
    free_capacity,
    list_breakpoints,
    list_members,
    note,
    preview,
    resized,
    signal,
    step,
    stored_count,
    stored_examples,
)

# Why a driver returned.
_DONE, _STATE_FULL, _EXAM_FULL = range(3)


class PrequentialLoop:
    """A ``BlockLearner`` made of ``LearnerState``, one slot a repeat."""

    def __init__(
        self, state: LearnerState, context: BuildContext, max_members: int, purse: LabelBudget | None = None
    ) -> None:
        self.state = state
        self.compiled = kernel.compilable(state)
        self._context = context
        self._max_members = max_members
        self._purse = purse
        self._position = 0
        self._inputs, self._labels = ExampleQueue(), ExampleQueue()

    def advance(self, x: Floats, y: Labels, record_at: Integers, exam: RiskRequest | None = None) -> BlockOutput:
        signals = np.full(y.shape, NO_UPDATE, np.int16) if kernel.overrides(self.state, "signal") else None
        outcome = BlockOutput(
            np.empty(y.shape, np.int16), MemberRecords.blank(len(record_at), self._max_members), signals=signals
        )
        driver: Callable[..., int] = _run_immediate
        examples: tuple[Any, ...] = self._context.clock, self._position, x, y
        if self._purse or not self._context.immediate:
            # Labels that are not bought are struck from this copy, and from what is taken of it below.
            y, waiting = y.copy() if self._purse else y, self._labels.length
            due = self._labels_due(y.shape[1])
            self._inputs.put(x)
            self._labels.put(y)
            late = self._inputs.take(int(due[-1])), self._labels.take(int(due[-1]))
            driver, examples = _run_deferred, (*examples[:2], self._purse, x, y, waiting, *late, due)
        cursor = np.zeros(4, np.int64)
        while full := driver(
            self.state, exam, *examples, outcome.predictions, signals, record_at, *outcome.members, cursor
        ):
            if exam and full == _EXAM_FULL:
                exam = exam.resized_scratch()
            else:
                self.state = resized(self.state)
        self._position += y.shape[1]
        return outcome

    def preview(self, x: Floats) -> None:
        preview(self.state, x)

    def predict(self, x: Floats) -> Labels:
        predictions = np.empty(x.shape[:2], np.int16)
        _predict(self.state, np.ascontiguousarray(x), predictions)
        return predictions

    def breakpoints(self) -> Floats | None:
        counts, found = np.zeros(self._context.slots, np.int64), np.empty((self._context.slots, 0))
        _list_breakpoints(self.state, found, counts)
        found = np.full((len(counts), counts.max()), np.nan)
        _list_breakpoints(self.state, found, counts)
        return found if np.count_nonzero(found == found) == counts.sum() else None

    def stored_examples(self, slot: int, limit: int) -> StoredExamples | None:
        return stored_examples(self.state, slot, limit)

    def memory_bytes(self) -> float:
        return self.state.memory_bytes(0)

    def note(self) -> str:
        return note(self.state)

    def _labels_due(self, count: int) -> Integers:
        """How many waiting examples have been learned before each step of a block, and after its last."""
        steps = np.arange(self._position, self._position + count + 1)
        learned = labels_due(steps, self._context.batch, self._context.delay)
        return learned - learned[0]


@kernel.EntryPoint
def _run_immediate(
    state: LearnerState,
    exam: RiskRequest | None,
    clock: Integers,
    start: int,
    x: Floats,
    y: Labels,
    predictions: Labels,
    signals: Labels | None,
    record_at: Integers,
    numbers: Integers,
    weights: Floats,
    stored_counts: Floats,
    cursor: Integers,
) -> int:
    """Go on from the cursor until the block ends or something needs more room."""
    slot, index, mark = cursor[0], cursor[1], cursor[2]
    while slot < y.shape[0]:
        while index < y.shape[1]:
            slot, index = nonnegative(slot), nonnegative(index)
            set_clock(clock, LEARNING, start + index)
            full = _STATE_FULL if free_capacity(state) < 1 else _examine(exam, state, slot, index)
            if full:
                cursor[0], cursor[1], cursor[2] = slot, index, mark
                return full
            predictions[slot, index] = step(
                state, slot, x[slot, index], nonnegative(int(np.int64(y[slot, index]))), 1.0
            )
            _listen(signals, state, slot, index)
            if mark < record_at.size and record_at[mark] == index:
                list_members(state, slot, numbers[mark], weights[mark])
                stored_counts[mark] = stored_count(state, slot)
                mark += 1
            index += 1
        slot, index = slot + 1, 0
    return _DONE


@kernel.EntryPoint
def _run_deferred(
    state: LearnerState,
    exam: RiskRequest | None,
    clock: Integers,
    start: int,
    purse: LabelBudget | None,
    x: Floats,
    y: Labels,
    waiting: int,
    late_x: Floats,
    late_y: Labels,
    due: Integers,
    predictions: Labels,
    signals: Labels | None,
    record_at: Integers,
    numbers: Integers,
    weights: Floats,
    stored_counts: Floats,
    cursor: Integers,
) -> int:
    """The same for batches, late labels and missing ones: learn what is due, then predict."""
    slot, index, learned, mark = cursor[0], cursor[1], cursor[2], cursor[3]
    while slot < x.shape[0]:
        set_clock(clock, WAITING, start + index)
        if learned < due[index]:
            if free_capacity(state) < 1:
                cursor[0], cursor[1], cursor[2], cursor[3] = slot, index, learned, mark
                return _STATE_FULL
            if late_y[slot, learned] != UNLABELLED:
                set_clock(clock, LEARNING, start - waiting + learned)
                state.learn(slot, late_x[slot, learned], int(np.int64(late_y[slot, learned])), 1.0)
                _listen(signals, state, slot, index - 1)
            learned += 1
        elif mark < len(record_at) and record_at[mark] < index:
            list_members(state, slot, numbers[mark], weights[mark])
            stored_counts[mark] = stored_count(state, slot)
            mark += 1
        elif index < x.shape[1]:
            if _examine(exam, state, slot, index):
                cursor[0], cursor[1], cursor[2], cursor[3] = slot, index, learned, mark
                return _EXAM_FULL
            set_clock(clock, PREDICTING, start + index)
            predictions[slot, index] = state.predict(slot, x[slot, index])
            if y[slot, index] != UNLABELLED and _declines(purse, state, slot, x[slot, index]):
                y[slot, index] = UNLABELLED
                if waiting + index < late_y.shape[1]:
                    late_y[slot, waiting + index] = UNLABELLED
            index += 1
        else:
            slot, index, learned = slot + 1, 0, 0
    return _DONE


@kernel.inlined
def _examine(exam: RiskRequest | None, state: LearnerState, slot: int, index: int) -> int:
    if exam is None:
        return _DONE
    row = exam.rows[index]
    return _DONE if row < 0 or measure_risk(exam, state, slot, row) else _EXAM_FULL


@kernel.inlined
def _listen(signals: Labels | None, state: LearnerState, slot: int, index: int) -> None:
    if signals is not None:
        signals[slot, index] = max(signals[slot, index], signal(state, slot))


@kernel.inlined
def _declines(purse: LabelBudget | None, state: LearnerState, slot: int, x: Floats) -> bool:
    if purse is None:
        return False
    return not purse.queries(slot, purse.certainty(state, slot, x))


@kernel.EntryPoint
def _predict(state: LearnerState, x: Floats, predictions: Labels) -> None:
    for slot in range(x.shape[0]):
        for index in range(x.shape[1]):
            predictions[slot, index] = state.predict(slot, x[slot, index])


@kernel.EntryPoint
def _list_breakpoints(state: LearnerState, found: Floats, counts: Integers) -> None:
    for slot in range(len(counts)):
        counts[slot] = list_breakpoints(state, slot, found[slot], 0)


# MERGED: Examples that wait for their turn.


class ExampleQueue:
    """Steps of all repeats, put in and taken out in blocks of any length, as [repeat, step]."""

    def __init__(self) -> None:
        self._blocks: deque[NDArray[Any]] = deque()
        self.length = 0

    def put(self, block: NDArray[Any]) -> None:
        self._blocks.append(block)
        self.length += block.shape[1]

    def take(self, count: int) -> NDArray[Any]:
        """A copy of the oldest steps. Even none has the shape of a block, so one must have been put in."""
        self.length -= count
        parts: list[NDArray[Any]] = []
        while count or not parts:
            block = self._blocks.popleft()
            if block.shape[1] > count:
                self._blocks.appendleft(block[:, count:])
            parts.append(block[:, :count])
            count -= parts[-1].shape[1]
        return np.concatenate(parts, axis=1)
