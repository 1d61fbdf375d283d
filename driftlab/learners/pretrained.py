from dataclasses import replace
from typing import NamedTuple

import numpy as np

from driftlab import kernel
from driftlab.component import parameter
from driftlab.errors import InputError
from driftlab.learners.arrays import zeros
from driftlab.learners.base import AnyLearner, Learner, LearnerFacts
from driftlab.learners.chunks.bank import finish
from driftlab.learners.event_clock import PHASE, UNTIMED, event_clock
from driftlab.learners.forwarding import forwarded_facts
from driftlab.learners.naive_bayes import NaiveBayes
from driftlab.learners.protocol import Model, Setup, Slots
from driftlab.learners.relay import Relay
from driftlab.learners.stepwise import Stepwise
from driftlab.schema import UNLABELLED, Floats, Integers, Labels
from driftlab.streams.base import AnyStream
from driftlab.streams.borrowing import Translation, borrow
from driftlab.streams.generators.family import Drift
from driftlab.streams.generators.sea import Sea


class Pretrained(Learner):
    """Learns the first examples of another stream before the run begins, and then goes on learning as usual.

    Set beside its base alone, it shows whether what was learned there helps here. A generated source gives each
    repeat its own examples, independent of the run's. The source must have the features of the run's stream, and
    no class or category that this lacks. If a wrapper resets it, it goes back to what the source taught it.
    """

    title = "Pretrained model"
    group = "Transfer"
    formula = (r"h_t = \operatorname{fit}(z'_1, \ldots, z'_n, \; z_1, \ldots, z_{t-1})",)
    revision = 2

    kind: str = "pretrained"
    examples: int = parameter(1000, "n: how many of the source it learns.", unit="examples", ge=1, le=10**6)
    base: AnyLearner = parameter(NaiveBayes(name="naive-bayes"), "The learner that is given the head start.")
    source: AnyStream = parameter(Sea(drift=Drift(kind="none")), "The stream that it learns first.")

    @property
    def source_length(self) -> int:
        return self.examples

    def facts(self) -> LearnerFacts:
        return forwarded_facts(self.base)

    def check(self, setup: Setup) -> None:
        for place, part in self.base.tree(("base",)):
            if part.facts().looks_ahead:
                raise InputError(f"{part.kind} uses the inputs of the coming batch, so it cannot be pretrained", place)
        Translation(borrow(self.source, 0, 1, self.examples).schema, setup.schema)

    def build(self, setup: Setup) -> Relay:
        schooling = self._schooling(setup)
        return Relay(self._taught(setup, schooling), schooling, self.examples)

    def model(self, setup: Setup) -> Model:
        """Nothing resets a learner that stands alone, so it keeps no examples and runs as its base does."""
        return Stepwise(self._taught(setup, self._schooling(setup)), setup, self.facts().seats)

    def _schooling(self, setup: Setup) -> "Schooling":
        x = zeros(setup.slots, self.examples, len(setup.schema.features))
        source = borrow(self.source, int(setup.keys[0]), setup.slots, self.examples)
        x[:], y = Translation(source.schema, setup.schema).apply(*source.read(0, self.examples))
        return Schooling(x, y, setup.clock)

    def _taught(self, setup: Setup, schooling: "Schooling") -> Slots:
        # The source's labels are all there before the run, however late the run's own arrive.
        gaps = bool((schooling.source_labels == UNLABELLED).any())
        timing = replace(setup, batch=1, delay=0, gaps=gaps, clock=event_clock())
        school = Stepwise(self.base.build(setup), timing, self.facts().seats)
        school.advance(schooling.source_inputs, schooling.source_labels, np.empty(0, np.int64))
        for slot in range(setup.slots):
            finish(school.state, slot)
        return school.state


@kernel.state
class Schooling(NamedTuple):
    source_inputs: Floats
    source_labels: Labels
    """[slot, example]"""
    clock: Integers

    def after_lesson(self, base: Slots, slot: int) -> None:
        pass

    def after_reset(self, base: Slots, slot: int) -> None:
        _teach_again(self, base, slot)

    def footprint(self, slot: int) -> float:
        return self.source_inputs[slot].nbytes + self.source_labels[slot].nbytes


@kernel.outlined
def _teach_again(schooling: Schooling, base: Slots, slot: int) -> None:
    phase, schooling.clock[PHASE] = schooling.clock[PHASE], UNTIMED
    for index in range(schooling.source_labels.shape[1]):
        label = int(np.int64(schooling.source_labels[slot, index]))
        if label != UNLABELLED:
            base.learn(slot, schooling.source_inputs[slot, index], label, 1.0)
    finish(base, slot)
    schooling.clock[PHASE] = phase
