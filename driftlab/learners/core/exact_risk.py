"""The exact risk of a learner's present hypothesis, under laws that a stream knows exactly."""

import math
from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Floats, Integers
from driftlab.jit import kernel
from driftlab.learners.core.arrays import sort
from driftlab.learners.core.protocol import (
    BlockLearner,
    LearnerState,
    list_breakpoints,
    measure_positive,
    training_error,
)
from driftlab.numeric.distributions import Distributions


@kernel.state
class RiskRequest(NamedTuple):
    """Taken inside the compiled loop, just before some examples of a block are predicted."""

    laws: Distributions
    rows: Integers
    """For each example of the block, its row of the laws, or -1."""
    risks: Floats
    """[repeat, row]; NaN where the learner cannot say where its prediction changes."""
    training_errors: Floats
    """[repeat, row]: the error on its stored examples, or NaN."""
    scratch: Floats
    query: Floats

    def resized_scratch(self) -> "RiskRequest":
        return self._replace(scratch=np.empty(4 * len(self.scratch)))


def create_risk_request(laws: Distributions, positions: Integers, count: int, repeats: int) -> RiskRequest:
    rows = np.full(count, -1, np.int64)
    rows[positions] = np.arange(len(positions))
    shape = repeats, len(positions)
    return RiskRequest(laws, rows, np.empty(shape), np.empty(shape), np.empty(laws.edges.shape[1] + 256), np.empty(1))


@kernel.noinline
def measure_risk(exam: RiskRequest, state: LearnerState, slot: int, row: int) -> bool:
    """False if the scratch space is too small."""
    laws, scratch = exam.laws, exam.scratch
    points, edges = len(laws.points), laws.edges[row]
    wrong, count = 0.0, points
    if not points:
        wrong = laws.target_mass(row)
        if measure_positive(state, slot, edges, scratch):
            for piece in range(len(edges) - 1):
                if edges[piece + 1] > edges[piece]:
                    share = (scratch[piece + 1] - scratch[piece]) / (edges[piece + 1] - edges[piece])
                    wrong += share * (laws.excess[row, piece + 1] - laws.excess[row, piece])
        else:
            count = list_breakpoints(state, slot, scratch, 0) + 2
            if count > len(scratch):
                return False
            scratch[count - 2], scratch[count - 1] = edges[0], edges[-1]
            for index in range(count):
                if scratch[index] != scratch[index]:
                    wrong, count = math.nan, 0
                scratch[index] = min(max(scratch[index], edges[0]), edges[-1])
            sort(scratch[:count])
            count -= 1

    # One loop for points and for stretches between breakpoints, so that ``predict`` is compiled into it once.
    for index in range(count):
        if not points and scratch[index] == scratch[index + 1]:
            continue
        exam.query[0] = laws.points[index] if points else (scratch[index] + scratch[index + 1]) / 2
        says_one = state.predict(slot, exam.query) == 1
        if points:
            wrong += laws.point_masses[row, index] * (says_one != laws.point_ones[slot, index])
        elif says_one:
            wrong += laws.excess_at(row, scratch[index + 1]) - laws.excess_at(row, scratch[index])
    exam.risks[slot, row] = laws.risk(row, wrong)
    exam.training_errors[slot, row] = training_error(state, slot)
    return True


def risks_between_blocks(model: BlockLearner, laws: Distributions, row: int, repeats: int) -> Floats:
    """The same for a model that is no compiled loop: each repeat's risk for the next example."""
    if len(laws.points):
        says_one = model.predict(np.tile(laws.points[:, None], (repeats, 1, 1))) == 1
        wrong = (says_one != laws.point_ones) @ laws.point_masses[row]
    elif (breakpoints := model.breakpoints()) is None:
        return np.full(repeats, np.nan)
    else:
        edges = laws.edges[row]
        cuts = np.hstack([np.nan_to_num(breakpoints, nan=edges[0]), np.tile(edges[[0, -1]], (repeats, 1))])
        cuts = np.sort(cuts.clip(edges[0], edges[-1]), axis=1)
        says_one = model.predict((cuts[:, :-1, None] + cuts[:, 1:, None]) / 2) == 1
        wrong = laws.target_mass(row) + (np.diff(np.interp(cuts, edges, laws.excess[row])) * says_one).sum(axis=1)
    return np.array([laws.risk(row, mass) for mass in wrong.tolist()])
