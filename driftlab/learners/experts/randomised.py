"""Following one expert, drawn by weight.

How the weights move is a ``Weighting`` of its own, so that another way to combine the experts can use it too.
"""

from typing import NamedTuple, Protocol

import numpy as np

from driftlab.core.schema import Floats, Integers, Keys, Labels
from driftlab.jit import kernel
from driftlab.learners.core.arrays import fill, normalise, zeros
from driftlab.learners.core.prequential import PrequentialLoop
from driftlab.learners.core.protocol import BlockLearner, BlockOutput, BuildContext
from driftlab.learners.experts.base import AdviceLearner, ExpertBlockLearner, as_inputs
from driftlab.numeric import rng


class Weighting(Protocol):
    @property
    def weights(self) -> Floats:
        """[slot, expert]; each row sums to 1."""

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        """Take a round in which the experts advised ``x``, and each wrong one loses ``weight``."""

    def reset(self, slot: int) -> None: ...

    def memory_bytes(self, slot: int) -> float: ...


class DrawingLearner(AdviceLearner):
    def weighting(self, context: BuildContext) -> Weighting:
        raise NotImplementedError

    def build_combiner(self, context: BuildContext) -> "Draws":
        # Experts get the same keys, and one that draws too must not toss the same coins. It has a smaller tree.
        keys = context.keys ^ rng.keys(len(list(self.tree())), 1, "draws")
        return Draws(self.weighting(context), keys, zeros(context.slots, dtype=np.int64))

    def model(self, context: BuildContext) -> BlockLearner:
        rule = PrequentialLoop(NotedDraws(self.build_combiner(context)), context, len(self.experts))
        return _DrawingCommittee([expert.model(context) for expert in self.experts], rule)


def equal_weights(slots: int, experts: int) -> Floats:
    return zeros(slots, experts) + 1 / experts


@kernel.inlined
def count_wrong(advice: Floats, y: int) -> int:
    wrong = 0
    for expert in range(len(advice)):
        wrong += advice[expert] != y
    return wrong


@kernel.state
class Draws(NamedTuple):
    weighting: Weighting
    keys: Keys
    updates: Integers
    """[slot]: the number of the next draw. A prediction changes nothing, so only a lesson brings a new one."""

    def predict(self, slot: int, x: Floats) -> int:
        weights, left = self.weighting.weights, rng.uniform(self.keys[slot], self.updates[slot])
        chosen = 0
        for expert in range(len(x)):
            # Rounding can leave a little over at the end, which must not fall to an expert without weight.
            if left >= 0 and weights[slot, expert] > 0:
                chosen = expert
            left -= weights[slot, expert]
        return int(x[chosen])

    def probabilities(self, slot: int, x: Floats, out: Floats) -> bool:
        fill(out, 0.0)
        for expert in range(len(x)):
            out[int(x[expert])] += self.weighting.weights[slot, expert]
        return normalise(out, out)

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self.weighting.learn(slot, x, y, weight)
        self.updates[slot] += 1

    def reset(self, slot: int) -> None:
        self.weighting.reset(slot)
        self.updates[slot] = 0

    def list_members(self, slot: int, numbers: Integers, weights: Floats) -> None:
        for expert in range(len(numbers)):
            numbers[expert], weights[expert] = expert + 1, self.weighting.weights[slot, expert]

    def memory_bytes(self, slot: int) -> float:
        return self.weighting.memory_bytes(slot) + 16


@kernel.state
class NotedDraws(NamedTuple):
    """Draws that note the weights with which each is made. A row of input is the advice, then room for those."""

    draws: Draws

    def predict(self, slot: int, x: Floats) -> int:
        experts = len(x) // 2
        for expert in range(experts):
            x[experts + expert] = self.draws.weighting.weights[slot, expert]
        return self.draws.predict(slot, x[:experts])

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self.draws.learn(slot, x[: len(x) // 2], y, weight)

    def reset(self, slot: int) -> None:
        self.draws.reset(slot)

    def list_members(self, slot: int, numbers: Integers, weights: Floats) -> None:
        self.draws.list_members(slot, numbers, weights)

    def memory_bytes(self, slot: int) -> float:
        return self.draws.memory_bytes(slot)


class _DrawingCommittee(ExpertBlockLearner):
    def decide(self, advice: Labels, y: Labels, record_at: Integers) -> BlockOutput:
        rows = as_inputs([*advice, *advice])
        return self.rule.advance(rows, y, record_at)._replace(
            expert_probabilities=np.moveaxis(rows[..., len(advice) :], -1, 0)
        )

    def foresee(self, advice: Labels) -> Labels:
        return self.rule.predict(as_inputs([*advice, *advice]))
