"""Following one expert, sampled by weight. A ``Weighting`` defines how the weights are updated."""

from typing import NamedTuple, Protocol

import numpy as np

from driftlab.core.schema import Floats, Integers, Keys
from driftlab.jit import kernel
from driftlab.learners.core.arrays import fill, normalise, zeros
from driftlab.learners.core.protocol import BuildContext
from driftlab.learners.experts.base import ExpertLearner
from driftlab.numeric import rng


class Weighting(Protocol):
    @property
    def weights(self) -> Floats:
        """[slot, expert]; each row sums to 1."""

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        """Update after a round in which the experts advised ``x``, and each wrong one loses ``weight``."""

    def reset(self, slot: int) -> None: ...

    def memory_bytes(self, slot: int) -> float: ...


class RandomisedLearner(ExpertLearner):
    is_randomised = True

    def weighting(self, context: BuildContext) -> Weighting:
        raise NotImplementedError

    def build_combiner(self, context: BuildContext) -> "RandomisedState":
        # The experts get the same keys, and a randomised one must not make the same draws. Its tree is smaller.
        keys = context.keys ^ rng.keys(len(list(self.tree())), 1, "draws")
        return RandomisedState(self.weighting(context), keys, zeros(context.slots, dtype=np.int64))


def equal_weights(slots: int, experts: int) -> Floats:
    return zeros(slots, experts) + 1 / experts


@kernel.inlined
def count_wrong(advice: Floats, y: int) -> int:
    wrong = 0
    for expert in range(len(advice)):
        wrong += advice[expert] != y
    return wrong


@kernel.state
class RandomisedState(NamedTuple):
    """A row of input is the advice. If it is twice as long, ``predict`` writes the weights into its second half."""

    weighting: Weighting
    keys: Keys
    updates: Integers
    """[slot]: the number of the next draw. A prediction changes nothing, so only an update brings a new draw."""

    def predict(self, slot: int, x: Floats) -> int:
        weights, remaining = self.weighting.weights, rng.uniform(self.keys[slot], self.updates[slot])
        chosen, experts = 0, weights.shape[1]
        for expert in range(len(x) - experts):
            x[experts + expert] = weights[slot, expert]
        for expert in range(experts):
            # Rounding can leave a remainder at the end, which must not fall to an expert without weight.
            if remaining >= 0 and weights[slot, expert] > 0:
                chosen = expert
            remaining -= weights[slot, expert]
        return int(x[chosen])

    def probabilities(self, slot: int, x: Floats, out: Floats) -> bool:
        fill(out, 0.0)
        for expert in range(len(x)):
            out[int(x[expert])] += self.weighting.weights[slot, expert]
        return normalise(out, out)

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self.weighting.learn(slot, x[: self.weighting.weights.shape[1]], y, weight)
        self.updates[slot] += 1

    def reset(self, slot: int) -> None:
        self.weighting.reset(slot)
        self.updates[slot] = 0

    def list_members(self, slot: int, numbers: Integers, weights: Floats) -> None:
        for expert in range(len(numbers)):
            numbers[expert], weights[expert] = expert + 1, self.weighting.weights[slot, expert]

    def memory_bytes(self, slot: int) -> float:
        return self.weighting.memory_bytes(slot) + 16
