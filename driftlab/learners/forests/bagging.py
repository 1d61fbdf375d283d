"""The state that the four resampling ensembles share, so that over one kind of member they are one compile."""

from typing import NamedTuple

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers, Keys
from driftlab.detectors.adwin import AdwinState, create_adwin
from driftlab.detectors.base import ALARM, QUIET
from driftlab.jit import kernel
from driftlab.learners.core.arrays import argmax, fill, nonnegative, normalise, zeros
from driftlab.learners.core.base import Learner, LearnerFacts, MemoryNeed
from driftlab.learners.core.protocol import (
    BuildContext,
    LearnerState,
    free_capacity_for,
    note,
    probabilities,
    reseed,
    signal,
    step_probabilities,
    stored_count,
)
from driftlab.learners.core.sampling import apply_mask, draw_feature_mask, poisson_cdf, poisson_count
from driftlab.numeric import rng

# Which member goes when one's error rises: none, the one with the most errors, or that one, for its understudy.
NOBODY, THE_WORST, ITSELF = range(3)
# What a slot counts: examples learned, members ever seated, and models ever started; and what members just raised.
_SEEN, _BORN, _STARTED, _RAISED = range(4)
# What a seat records: its member's number, which of its two models that is, whether the other is an understudy,
# and the examples that the member has seen and has got right.
_NUMBER, _SIDE, _UNDERSTUDIED, _TRIED, _RIGHT = range(5)

RATE_HELP = "λ: each member counts an example k times, with k drawn from Poisson(λ)."
WARNING_HELP = "δ of the ADWIN that starts a member's replacement in the background."
DRIFT_HELP = "δ of the ADWIN that replaces a member."
MOST_RATE = 100


class Resampling(Learner):
    group = "Ensembles"

    size: int = parameter(10, "How many members vote.", unit="members", ge=1, le=1000)

    def member(self) -> Learner:
        raise NotImplementedError

    def members(self, context: BuildContext) -> LearnerState:
        return self.member().build(context)

    def facts(self) -> LearnerFacts:
        member = self.member().facts()
        return LearnerFacts(max_members=self.size, stores=member.stores, detects=member.detects)

    def memory_need(self, length: int, batch: int, features: int) -> MemoryNeed:
        # A member skips the examples for which it draws the weight 0.
        return MemoryNeed(
            copies=self.size, initial_copies=self.size, learned_fraction=0.5, implicit_member=self.member()
        )

    def bag(
        self,
        context: BuildContext,
        rate: float,
        renewal: int = NOBODY,
        deltas: tuple[float, float] = (1.0, 1.0),
        patch: int = 0,
    ) -> "BaggingState":
        """``deltas`` are those of the warning and of the drift. ``patch`` features, unless 0, are all a member sees."""
        models, max_members = 1 + (renewal == ITSELF), context.slots * self.size
        features = len(context.schema.features) if patch else 0
        return BaggingState(
            self.members(context.for_members(models * self.size)),
            warning_watch=create_adwin(max_members if renewal == ITSELF else 0, deltas[0], restarts=True),
            drift_watch=create_adwin(max_members if renewal != NOBODY else 0, deltas[1]),
            roster=zeros(context.slots, self.size, 5, dtype=np.int64),
            counters=zeros(context.slots, 4, dtype=np.int64),
            veils=zeros(max_members * models, features),
            seeds=context.keys.copy(),
            poisson=poisson_cdf(rate),
            glimpse=zeros(features),
            opinion=zeros(context.classes),
            votes=zeros(context.classes),
            renewal=renewal,
            subspace=patch,
        )


@kernel.state
class BaggingState(NamedTuple):
    """A slot's members are seated at its first lesson."""

    base: LearnerState
    warning_watch: AdwinState
    drift_watch: AdwinState
    roster: Integers
    """[slot, seat, record]"""
    counters: Integers
    veils: Floats
    """[slot of the base, feature]"""
    seeds: Keys
    poisson: Floats
    glimpse: Floats
    opinion: Floats
    votes: Floats
    renewal: int
    subspace: int

    def predict(self, slot: int, x: Floats) -> int:
        self.probabilities(slot, x, self.votes)
        return argmax(self.votes)

    def probabilities(self, slot: int, x: Floats, out: Floats) -> bool:
        fill(out, 0.0)
        for seat in range(self.roster.shape[1]):
            model = _model(self, slot, seat, 0)
            seen = self.glimpse if apply_mask(x, self.veils[model], self.glimpse) else x
            probabilities(self.base, model, seen, self.opinion)
            _count_vote(self, slot, seat, out)
        return normalise(out, out)

    def step_probabilities(self, slot: int, x: Floats, y: int, weight: float, out: Floats) -> None:
        size = self.roster.shape[1]
        if weight == 0:
            _poll(self, slot, x, out)
            return
        if not self.counters[slot, _BORN]:
            for seat in range(size):
                _replace(self, slot, seat)
        fill(out, 0.0)
        alarms, raised = 0, QUIET
        for seat in range(size):
            count = poisson_count(self.poisson, self.seeds[slot], self.counters[slot, _SEEN] * size + seat)
            # The understudy goes first, which leaves the member's opinion behind.
            for role in range(self.roster[slot, seat, _UNDERSTUDIED], -1, -1):
                model = _model(self, slot, seat, role)
                seen = self.glimpse if apply_mask(x, self.veils[model], self.glimpse) else x
                step_probabilities(self.base, model, seen, y, count * weight, self.opinion)
            _count_vote(self, slot, seat, out)
            if count:
                raised = max(raised, signal(self.base, model))
            if self.renewal != NOBODY:
                # As published, the weight counts a member's answer before the lesson, and the detectors the one after.
                alarms += _grade(self, slot, seat, argmax(self.opinion) == y, _misclassifies(self, model, seen, y))
        for _ in range(alarms):
            _replace(self, slot, _worst(self, slot))
        self.counters[slot, _SEEN] += 1
        self.counters[slot, _RAISED] = raised
        normalise(out, out)

    def step(self, slot: int, x: Floats, y: int, weight: float) -> int:
        self.step_probabilities(slot, x, y, weight, self.votes)
        return argmax(self.votes)

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self.step(slot, x, y, weight)

    def reset(self, slot: int) -> None:
        for seat in range(self.roster.shape[1]):
            for role in range(1 + self.roster[slot, seat, _UNDERSTUDIED]):
                _dismiss(self, _model(self, slot, seat, role))
        fill(self.roster[slot], 0)
        fill(self.counters[slot], 0)

    def list_members(self, slot: int, numbers: Integers, weights: Floats) -> None:
        for seat in range(self.roster.shape[1]):
            numbers[seat], weights[seat] = max(self.roster[slot, seat, _NUMBER], seat + 1), _say(self, slot, seat)

    def signal(self, slot: int) -> int:
        return self.counters[slot, _RAISED]

    def stored_count(self, slot: int) -> float:
        held = 0.0
        for seat in range(self.roster.shape[1]):
            for role in range(1 + self.roster[slot, seat, _UNDERSTUDIED]):
                held += stored_count(self.base, _model(self, slot, seat, role))
        return held

    def free_capacity(self) -> int:
        return free_capacity_for(self.base, 2 * self.roster.shape[1])

    def note(self) -> str:
        return note(self.base)

    def memory_bytes(self, slot: int) -> float:
        size, used = self.roster.shape[1], self.roster[slot].nbytes
        for seat in range(size):
            for role in range(1 + self.roster[slot, seat, _UNDERSTUDIED]):
                model = int(_model(self, slot, seat, role))
                used += self.base.memory_bytes(model) + self.veils[model].nbytes
        return used + (self.renewal * size * self.drift_watch.memory_bytes(0) if self.renewal != NOBODY else 0)


@kernel.inlined
def _model(bag: BaggingState, slot: int, seat: int, role: int) -> int:
    """The base's slot for a seat's member (role 0) or its understudy (role 1)."""
    place = slot * bag.roster.shape[1] + seat
    return nonnegative(2 * place + (bag.roster[slot, seat, _SIDE] ^ role) if bag.renewal == ITSELF else place)


@kernel.inlined
def _say(bag: BaggingState, slot: int, seat: int) -> float:
    if bag.renewal != ITSELF:
        return 1.0
    return (bag.roster[slot, seat, _RIGHT] + 1) / (bag.roster[slot, seat, _TRIED] + 2)


@kernel.inlined
def _count_vote(bag: BaggingState, slot: int, seat: int, votes: Floats) -> None:
    say = _say(bag, slot, seat)
    for label in range(len(votes)):
        votes[label] += say * bag.opinion[label]


@kernel.noinline
def _poll(bag: BaggingState, slot: int, x: Floats, out: Floats) -> None:
    bag.probabilities(slot, x, out)


@kernel.noinline
def _misclassifies(bag: BaggingState, model: int, x: Floats, y: int) -> bool:
    return bag.base.predict(model, x) != y


@kernel.inlined
def _grade(bag: BaggingState, slot: int, seat: int, right: bool, wrong_after: bool) -> bool:
    """Record how a member did before and after learning, and act on that. True if the worst member is to go."""
    place, mistake = slot * bag.roster.shape[1] + seat, 1.0 if wrong_after else 0.0
    drifted = bag.drift_watch.update(place, mistake) == ALARM
    if bag.renewal == THE_WORST:
        return drifted
    bag.roster[slot, seat, _TRIED] += 1
    bag.roster[slot, seat, _RIGHT] += right
    if drifted:
        _replace(bag, slot, seat)
    elif bag.warning_watch.update(place, mistake) == ALARM:
        bag.roster[slot, seat, _UNDERSTUDIED] = 1
        _start(bag, slot, seat)
    return False


@kernel.inlined
def _worst(bag: BaggingState, slot: int) -> int:
    first, worst = slot * bag.roster.shape[1], 0
    for seat in range(bag.roster.shape[1]):
        if bag.drift_watch.estimate(first + seat) > bag.drift_watch.estimate(first + worst):
            worst = seat
    return worst


@kernel.noinline
def _replace(bag: BaggingState, slot: int, seat: int) -> None:
    """Seat the understudy if there is one, and otherwise a new model."""
    record, place = bag.roster[slot, seat], slot * bag.roster.shape[1] + seat
    if record[_UNDERSTUDIED]:
        _dismiss(bag, _model(bag, slot, seat, 0))
        record[_SIDE] ^= 1
    else:
        _start(bag, slot, seat)
    bag.counters[slot, _BORN] += 1
    record[_NUMBER] = bag.counters[slot, _BORN]
    record[_UNDERSTUDIED] = record[_TRIED] = record[_RIGHT] = 0
    if bag.renewal != NOBODY:
        bag.drift_watch.reset(place)
    if bag.renewal == ITSELF:
        bag.warning_watch.reset(place)


@kernel.noinline
def _start(bag: BaggingState, slot: int, seat: int) -> None:
    """Begin a seat's understudy afresh if it has one, and otherwise its member."""
    model = _model(bag, slot, seat, bag.roster[slot, seat, _UNDERSTUDIED])
    bag.counters[slot, _STARTED] += 1
    key = np.uint64(rng.uniform(~bag.seeds[slot], bag.counters[slot, _STARTED]) * 2.0**53)
    _dismiss(bag, model)
    reseed(bag.base, model, key)
    veil, spare = bag.veils[model], 0
    draw_feature_mask(veil, bag.subspace, ~key, 0)
    # A feature that no member sees could be the only one that matters, so it takes the place of one that others see.
    for column in range(len(veil)):
        if veil[column] != 0 and not _seen_by_others(bag, slot, seat, column):
            while spare < len(veil) and not (veil[spare] == 0 and _seen_by_others(bag, slot, seat, spare)):
                spare += 1
            if spare < len(veil):
                veil[spare], veil[column] = veil[column], 0.0


@kernel.inlined
def _seen_by_others(bag: BaggingState, slot: int, seat: int, column: int) -> bool:
    for other in range(bag.roster.shape[1]):
        if other != seat and bag.roster[slot, other, _NUMBER] and bag.veils[_model(bag, slot, other, 0), column] == 0:
            return True
    return False


@kernel.noinline
def _dismiss(bag: BaggingState, model: int) -> None:
    bag.base.reset(model)
