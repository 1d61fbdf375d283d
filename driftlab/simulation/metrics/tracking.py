"""The tracking criterion: a learner's mistakes, plus a price on how far its weights move. It is only a score."""

from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Floats, Integers
from driftlab.jit import kernel
from driftlab.learners.core.arrays import zeros
from driftlab.learners.core.delegate import Delegate
from driftlab.learners.core.prequential import PrequentialLoop
from driftlab.learners.core.protocol import BlockLearner, LearnerState, list_weights
from driftlab.simulation.metrics.recorder import ACTUAL, CORRECT


class Tracking(NamedTuple):
    """Sums over the run, averaged over repeats."""

    score: float
    mistakes: float
    change: float
    """The squared distance between the weights before and after each lesson."""


@kernel.state
class WeightChangeHook(NamedTuple):
    penalty: float
    last_weights: Floats
    """[slot, weight]"""
    new_weights: Floats
    travelled: Floats

    def after_update(self, base: LearnerState, slot: int) -> None:
        list_weights(base, slot, self.new_weights)
        change = 0.0
        for index in range(len(self.new_weights)):
            change += (self.new_weights[index] - self.last_weights[slot, index]) ** 2
            self.last_weights[slot, index] = self.new_weights[index]
        self.travelled[slot] += change

    def after_reset(self, base: LearnerState, slot: int) -> None:
        self.after_update(base, slot)

    def memory_bytes(self, slot: int) -> float:
        """Nothing, since it is no part of the learner."""
        return 0.0


def fit_odometer(model: BlockLearner, repeats: int, penalty: float | None) -> WeightChangeHook | None:
    """Have a new model's changes added up, if they have a price and it has a weight vector."""
    if penalty is None or not isinstance(model, PrequentialLoop):
        return None
    if not (size := list_weights(model.state, 0, np.empty(0))):
        return None
    odometer = WeightChangeHook(penalty, zeros(repeats, size), zeros(size), zeros(repeats))
    for slot in range(repeats):
        list_weights(model.state, slot, odometer.last_weights[slot])
    model.state = Delegate(model.state, odometer, 0)
    return odometer


def tracking(odometer: WeightChangeHook, tally: Integers) -> Tracking:
    mistakes = float((tally[:, ACTUAL] - tally[:, CORRECT]).sum() / len(tally))
    change = float(odometer.travelled.mean())
    return Tracking(mistakes + odometer.penalty * change, mistakes, change)
