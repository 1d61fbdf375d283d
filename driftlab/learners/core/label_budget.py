"""A label budget, spent on the examples of which a learner is least certain.

Certainties are compared only by rank among the latest ones, so that their scale does not matter, and ties are broken
by chance. A learner that is equally certain of everything therefore buys at random.
"""

import math
from typing import NamedTuple

import numpy as np

from driftlab.core.schema import UNLABELLED, Floats, Integers, Keys, Labels
from driftlab.jit import kernel
from driftlab.learners.core.arrays import argmax, zeros
from driftlab.learners.core.protocol import LearnerState, probabilities
from driftlab.numeric import rng

_REMEMBERED = 200
_OFFERED, _BOUGHT, _UNRANKED = range(3)


@kernel.overridable
def margin(state: LearnerState, slot: int, x: Floats, scratch: Floats) -> float:
    """The lead of the likeliest class over the runner-up, as a share of both; NaN without probabilities."""
    if not probabilities(state, slot, x, scratch):
        return math.nan
    best, runner_up = argmax(scratch), 0.0
    for label in range(len(scratch)):
        if label != best:
            runner_up = max(runner_up, scratch[label])
    return (scratch[best] - runner_up) / (scratch[best] + runner_up)


@kernel.state
class LabelBudget(NamedTuple):
    budget: float
    keys: Keys
    counts: Integers
    """[slot]: the labels on offer so far, those bought, and those offered with no certainty."""
    latest: Floats
    """[slot]: a ring of certainties."""
    scratch: Floats

    def certainty(self, state: LearnerState, slot: int, x: Floats) -> float:
        return margin(state, slot, x, self.scratch)

    def queries(self, slot: int, certainty: float) -> bool:
        """It never owns more than the budget's share of the labels offered, rounded up."""
        offered, remembered = self.counts[slot, _OFFERED], self.latest.shape[1]
        place = rng.uniform(self.keys[slot], offered)
        if certainty == certainty:
            known, below, equal = min(offered - self.counts[slot, _UNRANKED], remembered), 0, 1
            for index in range(known):
                below += self.latest[slot, index] < certainty
                equal += self.latest[slot, index] == certainty
            self.latest[slot, (offered - self.counts[slot, _UNRANKED]) % remembered] = certainty
            place = (below + place * equal) / (known + 1)
        else:
            self.counts[slot, _UNRANKED] += 1
        self.counts[slot, _OFFERED] += 1
        # Savings raise the bar a little, so that they do not pile up unspent.
        savings = self.budget * (offered + 1) - self.counts[slot, _BOUGHT]
        bought = savings > 1e-9 and place < self.budget * (1 + savings / 50)
        self.counts[slot, _BOUGHT] += bought
        return bought

    def queried_fraction(self) -> float | None:
        """The share of the labels on offer that it has bought."""
        offered, bought, _ = self.counts.sum(axis=0).tolist()
        return bought / offered if offered else None

    def note(self) -> str:
        offered, _, unranked = self.counts.sum(axis=0).tolist()
        return "It has no probabilities, so its labels were bought at random" if 0 < offered == unranked else ""


def create_label_budget(budget: float, keys: Keys, classes: int) -> LabelBudget:
    counts = zeros(len(keys), 3, dtype=np.int64)
    return LabelBudget(float(budget), keys, counts, zeros(len(keys), _REMEMBERED), zeros(classes))


def mask_unqueried(purse: LabelBudget, y: Labels, certainties: Floats | None = None) -> Labels:
    """A block's labels, less those that are not bought."""
    bought = y.copy()
    _spend(purse, np.full(y.shape, np.nan) if certainties is None else certainties, bought)
    return bought


@kernel.EntryPoint
def _spend(purse: LabelBudget, certainties: Floats, y: Labels) -> None:
    for slot in range(y.shape[0]):
        for index in range(y.shape[1]):
            if y[slot, index] != UNLABELLED and not purse.queries(slot, certainties[slot, index]):
                y[slot, index] = UNLABELLED
