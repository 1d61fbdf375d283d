import math
from typing import NamedTuple

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers
from driftlab.detectors.base import ALARM, QUIET, WARNING, AnyDetector, DetectorState
from driftlab.detectors.hddm import HddmA
from driftlab.jit import kernel
from driftlab.learners.basic.naive_bayes import NaiveBayes
from driftlab.learners.core.arrays import fill, zeros
from driftlab.learners.core.base import AnyLearner, Learner, LearnerFacts, MemoryNeed
from driftlab.learners.core.forwarding import Forwarding
from driftlab.learners.core.protocol import BuildContext, LearnerState, free_capacity_for, signal, step

# What a slot keeps: the seats of the model in use and of the newcomer, the examples left of a trial, the examples
# seen, the models ever kept, and what the latest lesson raised in its detector and in the model in use.
_IN_USE, _NEWCOMER, _TRIAL_LEFT, _SEEN, _BORN, _RAISED, _BASE_RAISED = range(7)
# What a seat keeps: its model's number (0 for none), its record while in use, when that last was, and its mistakes
# in the present trial.
_NUMBER, _EXAMPLES, _MISTAKES, _LAST_USED, _TRIAL_MISTAKES = range(5)
_STANDARD_ERRORS = 2.0


class Recurring(Learner):
    """Keeps the model of each past concept, and recalls it when its concept comes back.

    An alarm starts a trial, in which a newcomer learns while the stored models are only tested, and whichever has
    made the fewest mistakes predicts. A stored model fits if it made no more mistakes than the newcomer, and not
    significantly more than its own record leads one to expect. The best that fits goes back into use. If none does,
    the newcomer is kept, in place of the longest unused if there is no room.

    As in Reset on drift, the newcomer starts learning when a warning begins. The model that raised the alarm is on
    trial too, so a false alarm seldom loses anything.

    The paper picks models with a referee for each. Testing them on the new labels, as here, is simpler.
    """

    title = "Recurring concepts"
    group = "Forgetting"
    formula = (r"\text{a model fits if } m \leq n p + 2 \sqrt{n p (1 - p)} + 1",)
    citation = "After Gama and Kosina (2014), Knowledge and Information Systems 40."
    revision = 2

    kind: str = "recurring"
    size: int = parameter(10, "The most models that it keeps.", ge=1, le=1000)
    trial: int = parameter(200, "n: how long the models are compared after an alarm.", unit="examples", ge=1, le=10**9)
    detector: AnyDetector = parameter(HddmA(), "What watches the mistakes.")
    base: AnyLearner = parameter(NaiveBayes(name="naive-bayes"), "What each model is.")

    @property
    def seed_role(self) -> str:
        return self.base.seed_role

    def facts(self) -> LearnerFacts:
        return LearnerFacts(max_members=self.size + 1, stores="models", detects=True)

    def memory_need(self, length: int, batch: int, features: int) -> MemoryNeed:
        return MemoryNeed(copies=self.size)

    def build(self, context: BuildContext) -> "RecurringState":
        repertoire = RecurringState(
            self.base.build(context.for_members(self.size + 1, first_inherits=True)),
            self.detector.build(context.slots),
            counters=zeros(context.slots, 7, dtype=np.int64),
            records=zeros(context.slots, self.size + 1, 5, dtype=np.int64),
            trial_length=self.trial,
        )
        repertoire.counters[:, _NEWCOMER] = repertoire.counters[:, _BORN] = repertoire.records[:, 0, _NUMBER] = 1
        return repertoire


class _RepertoireFields(NamedTuple):
    base: LearnerState
    watch: DetectorState
    counters: Integers
    records: Integers
    """[slot, seat, figure]. One seat is always left for the newcomer."""
    trial_length: int


@kernel.state
class RecurringState(_RepertoireFields, Forwarding):
    def member(self, slot: int, seat: int) -> int:
        return slot * self.records.shape[1] + seat

    def model_in_use(self, slot: int) -> int:
        return self.member(slot, self.counters[slot, _IN_USE])

    def step(self, slot: int, x: Floats, y: int, weight: float) -> int:
        counters = self.counters[slot]
        counters[_SEEN] += 1
        if counters[_TRIAL_LEFT]:
            return _try_all(self, slot, x, y, weight)
        guess = step(self.base, self.model_in_use(slot), x, y, weight)
        counters[_BASE_RAISED] = signal(self.base, self.model_in_use(slot))
        record = self.records[slot, counters[_IN_USE]]
        record[_EXAMPLES] += 1
        record[_MISTAKES] += guess != y
        record[_LAST_USED] = counters[_SEEN]
        raised = self.watch.update(slot, 0.0 if guess == y else 1.0)
        if raised != QUIET:
            _teach_newcomer(self, slot, x, y, weight)
        elif counters[_RAISED] == WARNING:
            self.dismiss(slot, counters[_NEWCOMER])
        if raised == ALARM:
            counters[_TRIAL_LEFT] = self.trial_length
        counters[_RAISED] = raised
        return guess

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self.step(slot, x, y, weight)

    def signal(self, slot: int) -> int:
        return max(self.counters[slot, _RAISED], self.counters[slot, _BASE_RAISED])

    def dismiss(self, slot: int, seat: int) -> None:
        self.base.reset(self.member(slot, seat))
        fill(self.records[slot, seat], 0)

    def reset(self, slot: int) -> None:
        for seat in range(self.records.shape[1]):
            if self.records[slot, seat, _NUMBER] or seat == self.counters[slot, _NEWCOMER]:
                self.dismiss(slot, seat)
        self.watch.reset(slot)
        fill(self.counters[slot], 0)
        self.counters[slot, _NEWCOMER] = self.counters[slot, _BORN] = self.records[slot, 0, _NUMBER] = 1

    def list_members(self, slot: int, numbers: Integers, weights: Floats) -> None:
        """All the weight is on the model in use. A newcomer on trial has the number that it would keep."""
        for seat in range(len(numbers)):
            numbers[seat] = self.records[slot, seat, _NUMBER]
        seat = self.counters[slot, _IN_USE]
        weights[seat] = 1.0
        if not numbers[seat]:
            numbers[seat] = self.counters[slot, _BORN] + 1

    def stored_count(self, slot: int) -> float:
        return float(min(self.counters[slot, _BORN], self.records.shape[1] - 1))

    def free_capacity(self) -> int:
        return free_capacity_for(self.base, 2)

    def memory_bytes(self, slot: int) -> float:
        max_members = [*np.flatnonzero(self.records[slot, :, _NUMBER]).tolist(), int(self.counters[slot, _NEWCOMER])]
        models = sum(
            self.base.memory_bytes(self.member(slot, seat)) + self.records[slot, seat].nbytes for seat in max_members
        )
        return models + self.watch.memory_bytes(slot)


@kernel.noinline
def _teach_newcomer(models: RecurringState, slot: int, x: Floats, y: int, weight: float) -> int:
    return step(models.base, models.member(slot, models.counters[slot, _NEWCOMER]), x, y, weight)


@kernel.noinline
def _try_all(models: RecurringState, slot: int, x: Floats, y: int, weight: float) -> int:
    """One example of a trial, after which the model with the fewest mistakes is in use."""
    counters, records = models.counters[slot], models.records[slot]
    leader = counters[_NEWCOMER]
    guess = _teach_newcomer(models, slot, x, y, weight)
    records[leader, _TRIAL_MISTAKES] += guess != y
    for seat in range(len(records)):
        if records[seat, _NUMBER]:
            opinion = models.base.predict(models.member(slot, seat), x)
            records[seat, _TRIAL_MISTAKES] += opinion != y
            if seat == counters[_IN_USE]:
                guess = opinion
            if records[seat, _TRIAL_MISTAKES] < records[leader, _TRIAL_MISTAKES]:
                leader = seat
    counters[_IN_USE], counters[_RAISED], counters[_BASE_RAISED] = leader, QUIET, QUIET
    counters[_TRIAL_LEFT] -= 1
    if not counters[_TRIAL_LEFT]:
        models.dismiss(slot, _conclude(counters, records, models.trial_length))
    return guess


@kernel.noinline
def _conclude(counters: Integers, records: Integers, trial: int) -> int:
    """Put the winner of a trial in use, and return the seat to clear for the next newcomer."""
    newcomer = counters[_NEWCOMER]
    chosen, stalest, fewest = newcomer, -1, records[newcomer, _TRIAL_MISTAKES] + 1
    for seat in range(len(records)):
        mistakes, rate = records[seat, _TRIAL_MISTAKES], records[seat, _MISTAKES] / max(records[seat, _EXAMPLES], 1)
        records[seat, _TRIAL_MISTAKES] = 0
        allowed = trial * rate + _STANDARD_ERRORS * math.sqrt(trial * rate * (1 - rate)) + 1
        if records[seat, _NUMBER] and mistakes < fewest and mistakes <= allowed:
            chosen, fewest = seat, mistakes
        if seat != newcomer and (stalest < 0 or records[seat, _LAST_USED] < records[stalest, _LAST_USED]):
            stalest = seat
    counters[_IN_USE] = chosen
    if chosen == newcomer:
        counters[_BORN] += 1
        records[newcomer, _NUMBER], counters[_NEWCOMER] = counters[_BORN], stalest
    return counters[_NEWCOMER]
