import math
from dataclasses import replace
from typing import NamedTuple

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers
from driftlab.jit import kernel
from driftlab.learners.core.arrays import argmax, fill, normalise, zeros
from driftlab.learners.core.base import LearnerFacts
from driftlab.learners.core.protocol import BuildContext
from driftlab.learners.experts.base import ExpertLearner


class WeightedMajority(ExpertLearner):
    """A weighted vote of a fixed list of experts, in which every mistake multiplies an expert's weight by β.

    On any sequence at all, it makes at most a constant times the best expert's mistakes. The experts are
    learners of any kind, and go on learning.
    """

    title = "Weighted majority"
    formula = (r"\hat{y} = \operatorname{argmax}_c \sum_{i \,:\, h_i(x) = c} \beta^{\,\text{mistakes}_i}",)
    citation = "Littlestone and Warmuth (1994), Information and Computation 108."
    revision = 2

    kind: str = "weighted-majority"
    beta: float = parameter(0.5, "β: the factor on the weight of an expert that is wrong.", gt=0, lt=1)

    def facts(self) -> LearnerFacts:
        return replace(super().facts(), vote_penalty=self.beta)

    def build_combiner(self, context: BuildContext) -> "WeightedMajorityState":
        scores = zeros(context.slots, len(self.experts))
        return WeightedMajorityState(scores, zeros(context.classes), math.log(self.beta))


@kernel.state
class WeightedMajorityState(NamedTuple):
    scores: Floats
    """[slot, expert]: minus the mistakes. Weights are derived from these, since stored ones would underflow."""
    votes: Floats
    log_beta: float

    def predict(self, slot: int, x: Floats) -> int:
        fill(self.votes, 0.0)
        leader = argmax(self.scores[slot])
        for expert in range(len(x)):
            self.votes[int(x[expert])] += self.expert_weight(slot, expert, leader)
        return argmax(self.votes)

    def probabilities(self, slot: int, x: Floats, out: Floats) -> bool:
        self.predict(slot, x)
        return normalise(self.votes, out)

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        for expert in range(len(x)):
            if x[expert] != y:
                self.scores[slot, expert] -= weight

    def reset(self, slot: int) -> None:
        fill(self.scores[slot], 0.0)

    def expert_weight(self, slot: int, expert: int, leader: int) -> float:
        """An expert's weight when the leader's is 1."""
        exponent = self.log_beta * (self.scores[slot, leader] - self.scores[slot, expert])
        return math.exp(exponent) if exponent > -700 else 0.0

    def list_members(self, slot: int, numbers: Integers, weights: Floats) -> None:
        leader = argmax(self.scores[slot])
        for expert in range(len(numbers)):
            numbers[expert], weights[expert] = expert + 1, self.expert_weight(slot, expert, leader)

    def memory_bytes(self, slot: int) -> float:
        return self.scores[slot].nbytes
