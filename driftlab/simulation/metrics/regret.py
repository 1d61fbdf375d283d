"""The regret of a learner that samples its experts: its expected loss less that of the best choice in hindsight."""

from collections.abc import Collection

import numpy as np

from driftlab.bounds.monitor import CumulativeLosses
from driftlab.core.schema import Flags, Floats, Integers
from driftlab.jit import kernel
from driftlab.learners.core.arrays import zeros
from driftlab.numeric.running_sums import completed_rows, steps_in_block


class RegretTracker:
    """Regret against the best sequence of experts with at most s switches, for several s. 0 is the best expert."""

    def __init__(self, steps: Integers, repeats: int, experts: int, switches: Collection[int]) -> None:
        self._steps, self._position = steps, 0
        self._switches = sorted(switches)
        self._expected = np.zeros((repeats, 1))
        self._table = zeros(repeats, min(self._switches[-1], int(steps[-1])) + 1, experts, dtype=np.int32)
        self._regrets = {s: np.zeros((len(steps), repeats)) for s in self._switches}
        self._latest = np.zeros((len(self._switches), repeats))

    def add(self, expected_losses: Floats, expert_mistakes: Flags) -> CumulativeLosses:
        """Add the next block, as [repeat, step] and [expert, repeat, step]."""
        # One running sum from the first step on, so that its rounding does not depend on the block size.
        expected = np.hstack([self._expected, expected_losses]).cumsum(axis=1)[:, 1:]
        best = np.empty((len(self._switches), *expected.shape), np.int64)
        _update_best_losses(self._table, expert_mistakes, np.minimum(self._switches, self._table.shape[1] - 1), best)
        rows = steps_in_block(self._steps, self._position, expected.shape[1])
        columns = self._steps[rows] - self._position - 1
        for regrets, least in zip(self._regrets.values(), best, strict=True):
            regrets[rows] = (expected[:, columns] - least[:, columns]).T
        self._expected, self._latest = expected[:, -1:], expected[:, -1] - best[..., -1]
        self._position += expected.shape[1]
        return CumulativeLosses(expected, dict(zip(self._switches, best, strict=True)))

    def recorded(self) -> dict[int, Floats]:
        """The regrets at the grid points so far and at the present step, as [point, repeat], by the most switches."""
        regrets = {s: completed_rows(rows, self._steps, self._position) for s, rows in self._regrets.items()}
        if self._position in self._steps:
            return regrets
        return {s: np.vstack([rows, latest]) for (s, rows), latest in zip(regrets.items(), self._latest, strict=True)}


@kernel.EntryPoint
def _update_best_losses(table: Integers, mistakes: Flags, switches: Integers, best: Integers) -> None:
    """``table[repeat, k, i]`` is the least loss of a sequence that has at most k switches and ends with expert i."""
    for repeat in range(mistakes.shape[1]):
        for step in range(mistakes.shape[2]):
            # The least loss before this step with one switch fewer, from which any expert can be reached.
            fewer, wanted = 1 << 40, 0
            for k in range(table.shape[1]):
                before = after = 1 << 40
                for expert in range(table.shape[2]):
                    before = min(before, int(table[repeat, k, expert]))
                    loss = min(int(table[repeat, k, expert]), fewer) + int(mistakes[expert, repeat, step])
                    table[repeat, k, expert] = loss
                    after = min(after, loss)
                fewer = before
                while wanted < len(switches) and switches[wanted] == k:
                    best[wanted, repeat, step] = after
                    wanted += 1
