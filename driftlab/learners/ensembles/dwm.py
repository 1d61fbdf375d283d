from typing import NamedTuple

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers
from driftlab.detectors.base import QUIET
from driftlab.jit import kernel
from driftlab.learners.basic.naive_bayes import NaiveBayes
from driftlab.learners.core.arrays import argmax, fill, nonnegative, normalise, zeros
from driftlab.learners.core.base import AnyLearner, Learner, LearnerFacts, MemoryNeed
from driftlab.learners.core.protocol import (
    BuildContext,
    LearnerState,
    free_capacity_for,
    list_breakpoints,
    signal,
    step,
)

# What a slot counts: examples learned, members ever born, and seats in use (some of which may be empty).
_SEEN, _BORN, _SEATS = range(3)


class Dwm(Learner):
    """A weighted vote that adds a member when it is wrong and drops those whose weight has faded.

    All members learn every example. Once a period, each member that is wrong has its weight multiplied by β,
    the weights are scaled so that the largest is 1, and members below θ are dropped. If the vote was wrong
    too, a new member joins with weight 1.

    Beyond the paper: when the ensemble is full, the newcomer replaces the weakest member.
    """

    title = "Dynamic weighted majority"
    group = "Ensembles"
    formula = (
        r"\hat{y} = \operatorname{argmax}_c \sum_{i \,:\, h_i(x) = c} w_i",
        r"w_i \leftarrow \beta w_i \text{ if } h_i(x) \neq y",
    )
    citation = "Kolter and Maloof (2007), Journal of Machine Learning Research 8."
    revision = 2

    kind: str = "dwm"
    period: int = parameter(50, "How often weights and members change.", unit="examples", ge=1, le=10**9)
    beta: float = parameter(0.5, "β: the factor on the weight of a member that is wrong.", gt=0, lt=1)
    theta: float = parameter(0.01, "θ: a member whose weight falls below this is dropped.", ge=0, lt=1)
    max_members: int = parameter(100, "The most members at once.", ge=1, le=1000)
    base: AnyLearner = parameter(NaiveBayes(name="naive-bayes"), "What each member is.")

    def facts(self) -> LearnerFacts:
        return LearnerFacts(max_members=self.max_members, stores="members", detects=self.base.facts().detects)

    def memory_need(self, length: int, batch: int, features: int) -> MemoryNeed:
        return MemoryNeed(copies=self.max_members, parameter="max_members")

    def build(self, context: BuildContext) -> "DwmState":
        vote = DwmState(
            self.base.build(context.for_members(self.max_members)),
            weights=zeros(context.slots, self.max_members),
            numbers=zeros(context.slots, self.max_members, dtype=np.int64),
            counters=zeros(context.slots, 3, dtype=np.int64),
            votes=zeros(context.classes),
            period=self.period,
            beta=self.beta,
            theta=self.theta,
        )
        vote.weights[:, 0] = vote.numbers[:, 0] = vote.counters[:, _BORN] = vote.counters[:, _SEATS] = 1
        return vote


@kernel.state
class DwmState(NamedTuple):
    base: LearnerState
    weights: Floats
    """[slot, seat]"""
    numbers: Integers
    """[slot, seat]: a member's place in the order of birth, or 0 for an empty seat."""
    counters: Integers
    votes: Floats
    period: int
    beta: float
    theta: float

    def predict(self, slot: int, x: Floats) -> int:
        fill(self.votes, 0.0)
        for seat in range(self.counters[slot, _SEATS]):
            if self.numbers[slot, seat]:
                self.votes[self.base.predict(self.member(slot, seat), x)] += self.weights[slot, seat]
        return argmax(self.votes)

    def step(self, slot: int, x: Floats, y: int, weight: float) -> int:
        self.counters[slot, _SEEN] += 1
        review = self.counters[slot, _SEEN] % self.period == 0
        fill(self.votes, 0.0)
        for seat in range(self.counters[slot, _SEATS]):
            if self.numbers[slot, seat]:
                opinion = step(self.base, self.member(slot, seat), x, y, weight)
                self.votes[opinion] += self.weights[slot, seat]
                if review and opinion != y:
                    self.weights[slot, seat] *= self.beta
        guess = argmax(self.votes)
        if review:
            _review(self, slot, x, y, weight)
        return guess

    def probabilities(self, slot: int, x: Floats, out: Floats) -> bool:
        self.predict(slot, x)
        return normalise(self.votes, out)

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self.step(slot, x, y, weight)

    def reset(self, slot: int) -> None:
        for seat in range(self.counters[slot, _SEATS]):
            self.dismiss(slot, seat)
        self.weights[slot, 0] = self.numbers[slot, 0] = 1
        self.counters[slot, _SEEN] = 0
        self.counters[slot, _BORN] = self.counters[slot, _SEATS] = 1

    def member(self, slot: int, seat: int) -> int:
        return nonnegative(slot * self.weights.shape[1] + seat)

    def dismiss(self, slot: int, seat: int) -> None:
        self.base.reset(self.member(slot, seat))
        self.weights[slot, seat] = self.numbers[slot, seat] = 0

    def list_members(self, slot: int, numbers: Integers, weights: Floats) -> None:
        for seat in range(self.counters[slot, _SEATS]):
            numbers[seat], weights[seat] = self.numbers[slot, seat], self.weights[slot, seat]

    def list_breakpoints(self, slot: int, found: Floats, count: int) -> int:
        for seat in range(self.counters[slot, _SEATS]):
            if self.numbers[slot, seat]:
                count = list_breakpoints(self.base, self.member(slot, seat), found, count)
        return count

    def signal(self, slot: int) -> int:
        highest = QUIET
        for seat in range(self.counters[slot, _SEATS]):
            if self.numbers[slot, seat]:
                highest = max(highest, signal(self.base, self.member(slot, seat)))
        return highest

    def stored_count(self, slot: int) -> float:
        living = 0.0
        for seat in range(self.counters[slot, _SEATS]):
            living += self.numbers[slot, seat] > 0
        return living

    def free_capacity(self) -> int:
        return free_capacity_for(self.base, self.weights.shape[1] + 1)

    def memory_bytes(self, slot: int) -> float:
        max_members = np.flatnonzero(self.numbers[slot]).tolist()
        return sum(self.base.memory_bytes(self.member(slot, seat)) + 16 for seat in max_members)


@kernel.noinline
def _review(vote: DwmState, slot: int, x: Floats, y: int, weight: float) -> None:
    """Rescale, drop the faded, and add a member if the vote is wrong even with the penalties applied."""
    for label in range(len(vote.votes)):
        if label != y:
            vote.votes[label] *= vote.beta
    weights, numbers = vote.weights[slot], vote.numbers[slot]
    strongest = weights[argmax(weights)]
    for seat in range(vote.counters[slot, _SEATS]):
        weights[seat] /= strongest
        if numbers[seat] and weights[seat] < vote.theta:
            vote.dismiss(slot, seat)
    if argmax(vote.votes) == y:
        return

    chosen = 0
    for seat in range(len(weights)):
        if not numbers[seat] or weights[seat] < weights[chosen]:
            chosen = seat
        if not numbers[seat]:
            break
    vote.dismiss(slot, chosen)
    vote.counters[slot, _BORN] += 1
    vote.counters[slot, _SEATS] = max(vote.counters[slot, _SEATS], chosen + 1)
    weights[chosen], numbers[chosen] = 1.0, vote.counters[slot, _BORN]
    vote.base.learn(vote.member(slot, chosen), x, y, weight)
