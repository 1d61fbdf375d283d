"""One repeat's experts and their vote. A rule is a subclass that says what happens at the end of a chunk."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from driftlab.core.schema import Floats, Integers, Labels
from driftlab.jit import kernel
from driftlab.learners.chunks.chunk import Chunk
from driftlab.learners.chunks.model_store import ModelStore
from driftlab.learners.core.arrays import argmax, fill
from driftlab.learners.core.protocol import BuildContext

SPARE_PLACES = 3
"""How many models a rule may have on trial beside a full ensemble."""

# Inputs are predicted this many at a time, which bounds the table of opinions.
_MOST_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Expert:
    number: int
    """From 1, in order of birth."""
    place: int


class Ensemble:
    def __init__(self, bank: ModelStore, context: BuildContext) -> None:
        self.bank = bank
        self.classes = context.classes
        self.experts: list[Expert] = []
        self.weights: Floats = np.empty(0)
        self._born = 0
        self._taken: set[int] = set()

    def learn(self, chunk: Chunk) -> None:
        """Fit what the rule fits, and ``seat`` the experts who vote from now on."""
        raise NotImplementedError

    def foresee(self, x: Floats, start: int) -> None:
        """Look at the inputs of the batch that it is about to predict, which begins at that position."""

    def stored_count(self) -> float:
        return len(self.experts)

    def rehearse(self, nothing: Floats) -> None:
        """Compile now what would otherwise hold up the first chunk."""
        self.bank.rehearse()
        self.vote(self.opinions([], nothing), self.weights)

    def predict(self, x: Floats) -> Labels:
        if len(x) > _MOST_ROWS:
            return np.concatenate([self.predict(x[row : row + _MOST_ROWS]) for row in range(0, len(x), _MOST_ROWS)])
        return self.decide(x)

    def decide(self, x: Floats) -> Labels:
        return self.vote(self.opinions(self.voters(), x), self.weights[self.weights != 0])

    def certainties(self, x: Floats) -> Floats:
        """As a state's ``margin``, of the vote of the experts whose weight is positive. One expert has none."""
        max_members = np.flatnonzero(self.weights > 0)
        if len(max_members) < 2 or self.classes < 2:
            return np.full(len(x), np.nan)
        votes = np.zeros((len(x), self.classes))
        for weight, opinion in zip(
            self.weights[max_members], self.opinions([self.experts[seat] for seat in max_members], x), strict=True
        ):
            votes[np.arange(len(x)), opinion] += weight
        runner_up, best = np.sort(votes, axis=1)[:, -2:].T
        return (best - runner_up) / (best + runner_up)

    def voters(self) -> list[Expert]:
        """The experts that have a say."""
        return [self.experts[seat] for seat in np.flatnonzero(self.weights).tolist()]

    def opinions(self, experts: Sequence[Expert], x: Floats) -> Labels:
        """As [expert, input]."""
        return self.bank.predict([expert.place for expert in experts], np.require(x, np.float64, ["C", "W"]))

    def vote(self, opinions: Labels, weights: Floats) -> Labels:
        """For each input, the first class with the largest sum of weights."""
        winners = np.empty(opinions.shape[1], np.int16)
        _vote(opinions, weights, np.empty(self.classes), winners)
        return winners

    def recruit(self, chunk: Chunk, number: int | None = None) -> Expert:
        """Fit an expert, which lasts until a ``seat`` leaves it out."""
        place = min(set(range(len(self._taken) + 1)) - self._taken)
        self._taken.add(place)
        self.bank.fit(place, chunk)
        self._born += number is None
        return Expert(self._born if number is None else number, place)

    def held_out(self, chunk: Chunk, folds: int) -> Labels:
        """Each example's prediction by a model that was fitted on the other folds. A lone example has only its own."""
        count = len(chunk.y)
        predictions, fold = np.empty(count, np.int16), np.arange(count) % folds
        for tested in range(min(folds, count)):
            stand_in = self.recruit(chunk.rows(fold != tested) if count > 1 else chunk, number=0)
            predictions[fold == tested] = self.opinions([stand_in], chunk.x[fold == tested])[0]
            self._release(stand_in.place)
        return predictions

    def seat(self, experts: Sequence[Expert], weights: Floats, reserves: Sequence[Expert] = ()) -> None:
        """Let these experts vote, equally if none has any weight, and drop all others but the reserves."""
        self.experts = list(experts)
        self.weights = weights if weights.any() else np.ones(len(experts))
        for place in self._taken - {expert.place for expert in (*experts, *reserves)}:
            self._release(place)

    def list_members(self, numbers: Integers, weights: Floats) -> None:
        numbers[..., : len(self.experts)] = [expert.number for expert in self.experts]
        weights[..., : len(self.experts)] = self.weights

    def breakpoints(self) -> Floats | None:
        voters = self.voters()
        known = [found for expert in voters if (found := self.bank.breakpoints(expert.place)) is not None]
        return np.unique(np.concatenate([[], *known])) if len(known) == len(voters) else None

    def memory_bytes(self) -> float:
        return self.weights.nbytes + sum(map(self.bank.memory_bytes, self._taken))

    def _release(self, place: int) -> None:
        self._taken.remove(place)
        self.bank.clear(place)


def strongest(merit: Floats, count: int) -> list[int]:
    """The seats of the ``count`` experts of most merit, in order. Of two equals, the younger stays."""
    return sorted(np.argsort(merit, kind="stable")[::-1][:count].tolist())


@kernel.EntryPoint
def _vote(opinions: Labels, weights: Floats, votes: Floats, winners: Labels) -> None:
    for index in range(len(winners)):
        fill(votes, 0.0)
        for expert in range(len(weights)):
            votes[opinions[expert, index]] += weights[expert]
        winners[index] = argmax(votes)
