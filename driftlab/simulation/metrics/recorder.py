"""What is kept of a run."""

import hashlib
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from driftlab.bounds.monitor import BlockRecord
from driftlab.core.schema import UNLABELLED, Flags, Floats, Integers, Labels
from driftlab.jit import kernel
from driftlab.learners.core.base import LearnerFacts
from driftlab.learners.core.protocol import BlockOutput, MemberRecords
from driftlab.numeric.running_sums import Grid, RecentFlags, RunningSums, completed_rows, steps_in_block
from driftlab.simulation.metrics.regret import RegretTracker

# A tally's counts for each class.
ACTUAL, PREDICTED, CORRECT = range(3)

_MEMBER_POINTS = 1000


class _Digest(NamedTuple):
    state: Any

    def __deepcopy__(self, _: object) -> "_Digest":
        return _Digest(self.state.copy())


class Recorder:
    """One learner's mistakes, class counts, digest, members and regrets."""

    def __init__(
        self, grid: Grid, repeats: int, classes: int, facts: LearnerFacts, switches: Collection[int] = ()
    ) -> None:
        """If the learner draws its experts, regret is kept against the best one and for each number of switches."""
        self._grid = grid
        self._switches = {0, *switches}
        self._hindsight: RegretTracker | None = None
        self._position = 0
        self._digest = _Digest(hashlib.sha256())
        self.mistakes = RunningSums(grid.steps, repeats)
        self.recent_mistakes = RecentFlags(grid.steps, repeats)
        self.experts: list[RunningSums] = []
        self.tally = np.zeros((repeats, 3, classes), np.int64)
        self._moments = Grid.for_length(int(grid.steps[-1]), _MEMBER_POINTS).steps[
            1 : None if facts.max_members or facts.stores else 1
        ]
        self._members = MemberRecords.blank(len(self._moments), facts.max_members)
        self._latest_members = MemberRecords.blank(0, facts.max_members)

    def record_at(self, count: int) -> Integers:
        """The positions in the next block after which the members are wanted. The run may stop at its last."""
        record_at = self._moments[steps_in_block(self._moments, self._position, count)] - self._position - 1
        return np.union1d(record_at, [count - 1]) if len(self._moments) else record_at

    def record(self, outcome: BlockOutput, truth: Labels, scored: Flags) -> BlockRecord:
        """Take the next block. ``truth`` is unlabelled wherever an example is not scored."""
        start, count = self._position, truth.shape[1]
        mistakes = np.empty(truth.shape, np.bool_)
        _score(outcome.predictions, truth, mistakes, self.tally)
        self.mistakes.add(mistakes)
        self.recent_mistakes.add(mistakes, scored)
        # Step by step rather than repeat by repeat, so that the digest does not depend on the block size.
        self._digest.state.update(outcome.predictions.T.astype("<i2", copy=False).tobytes())

        rows = steps_in_block(self._moments, start, count)
        listed = rows.stop - rows.start
        for kept, new in zip(self._members, outcome.members, strict=True):
            kept[rows] = new[:listed]
        self._latest_members = MemberRecords._make(part[listed:].copy() for part in outcome.members)
        expert_mistakes = totals = None
        if outcome.advice is not None:
            expert_mistakes = (outcome.advice != truth) & scored
            self.experts = self.experts or [RunningSums(self._grid.steps, len(truth)) for _ in expert_mistakes]
            for sums, block in zip(self.experts, expert_mistakes, strict=True):
                sums.add(block)
            if outcome.expert_probabilities is not None:
                if self._hindsight is None:
                    self._hindsight = RegretTracker(self._grid.steps, len(truth), len(self.experts), self._switches)
                # Expert by expert: NumPy's own sum picks its order, and so its rounding, by the shape of the block.
                expected = sum(map(np.multiply, outcome.expert_probabilities, expert_mistakes), np.zeros(truth.shape))
                totals = self._hindsight.add(expected, expert_mistakes)
        self._position += count
        return BlockRecord(start, scored, mistakes, expert_mistakes, totals=totals)

    def regrets(self) -> dict[int, Floats]:
        return self._hindsight.recorded() if self._hindsight else {}

    def digest(self) -> str:
        return self._digest.state.hexdigest()

    def members(self) -> tuple[Integers, MemberRecords]:
        """The steps at which the members have been listed so far, and the lists."""
        steps, *parts = (
            completed_rows(rows, self._moments, self._position) for rows in (self._moments, *self._members)
        )
        if len(self._latest_members.stored_counts):
            steps = np.append(steps, self._position)
            parts = [np.concatenate(pair) for pair in zip(parts, self._latest_members, strict=True)]
        return steps, MemberRecords(*parts)


@kernel.EntryPoint
def _score(predictions: Labels, truth: Labels, mistakes: Flags, tally: Integers) -> None:
    for repeat in range(truth.shape[0]):
        guesses, labels, counts = predictions[repeat], truth[repeat], tally[repeat]
        scored = wrong = ones = guessed_ones = 0
        for step in range(len(labels)):
            guess, label = guesses[step], labels[step]
            mistakes[repeat, step] = mistake = (label != UNLABELLED) & (guess != label)
            scored, wrong = scored + int(label != UNLABELLED), wrong + int(mistake)
            ones, guessed_ones = ones + int(label == 1), guessed_ones + int((label != UNLABELLED) & (guess == 1))
        if counts.shape[1] == 2:
            # These four sums are taken many steps at a time, and for two classes they settle the rest.
            right_ones = (ones + guessed_ones - wrong) // 2
            _count_pair(counts[ACTUAL], scored, ones)
            _count_pair(counts[PREDICTED], scored, guessed_ones)
            _count_pair(counts[CORRECT], scored - wrong, right_ones)
            continue
        for step in range(len(labels)):
            guess, label = guesses[step], labels[step]
            if label != UNLABELLED:
                counts[ACTUAL, label] += 1
                counts[PREDICTED, guess] += 1
                counts[CORRECT, label] += guess == label


@kernel.inlined
def _count_pair(counts: Integers, both: int, ones: int) -> None:
    counts[0] += both - ones
    counts[1] += ones
