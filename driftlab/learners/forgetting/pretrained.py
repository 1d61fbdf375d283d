from dataclasses import replace
from typing import NamedTuple

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.errors import InputError
from driftlab.core.schema import UNLABELLED, Floats, Integers, Labels
from driftlab.jit import kernel
from driftlab.learners.basic.naive_bayes import NaiveBayes
from driftlab.learners.core.arrays import zeros
from driftlab.learners.core.base import AnyLearner, Learner, LearnerFacts, MemoryNeed
from driftlab.learners.core.delegate import Delegate
from driftlab.learners.core.event_clock import PHASE, UNTIMED, event_clock
from driftlab.learners.core.forwarding import forwarded_facts
from driftlab.learners.core.prequential import PrequentialLoop
from driftlab.learners.core.protocol import BlockLearner, BuildContext, LearnerState, finish
from driftlab.streams.auxiliary import SchemaMapping, open_auxiliary
from driftlab.streams.base import AnyStream
from driftlab.streams.generators.concepts import Drift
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

    def check(self, context: BuildContext) -> None:
        for place, part in self.base.tree(("base",)):
            if part.facts().looks_ahead:
                raise InputError(f"{part.kind} uses the inputs of the coming batch, so it cannot be pretrained", place)
        SchemaMapping(open_auxiliary(self.source, 0, 1, self.examples).schema, context.schema)

    def memory_need(self, length: int, batch: int, features: int) -> MemoryNeed:
        return MemoryNeed(examples=self.examples, preloaded=True, parameter="examples")

    def build(self, context: BuildContext) -> Delegate:
        schooling = self._schooling(context)
        return Delegate(self._taught(context, schooling), schooling, self.examples)

    def model(self, context: BuildContext) -> BlockLearner:
        """Nothing resets a learner that stands alone, so it keeps no examples and runs as its base does."""
        return PrequentialLoop(self._taught(context, self._schooling(context)), context, self.facts().max_members)

    def _schooling(self, context: BuildContext) -> "PretrainHook":
        x = zeros(context.slots, self.examples, len(context.schema.features))
        source = open_auxiliary(self.source, int(context.keys[0]), context.slots, self.examples)
        x[:], y = SchemaMapping(source.schema, context.schema).apply(*source.read(0, self.examples))
        return PretrainHook(x, y, context.clock)

    def _taught(self, context: BuildContext, schooling: "PretrainHook") -> LearnerState:
        # The source's labels are all there before the run, however late the run's own arrive.
        missing_labels = bool((schooling.source_labels == UNLABELLED).any())
        timing = replace(context, batch=1, delay=0, missing_labels=missing_labels, clock=event_clock())
        school = PrequentialLoop(self.base.build(context), timing, self.facts().max_members)
        school.advance(schooling.source_inputs, schooling.source_labels, np.empty(0, np.int64))
        for slot in range(context.slots):
            finish(school.state, slot)
        return school.state


@kernel.state
class PretrainHook(NamedTuple):
    source_inputs: Floats
    source_labels: Labels
    """[slot, example]"""
    clock: Integers

    def after_update(self, base: LearnerState, slot: int) -> None:
        pass

    def after_reset(self, base: LearnerState, slot: int) -> None:
        _teach_again(self, base, slot)

    def memory_bytes(self, slot: int) -> float:
        return self.source_inputs[slot].nbytes + self.source_labels[slot].nbytes


@kernel.noinline
def _teach_again(schooling: PretrainHook, base: LearnerState, slot: int) -> None:
    phase, schooling.clock[PHASE] = schooling.clock[PHASE], UNTIMED
    for index in range(schooling.source_labels.shape[1]):
        label = int(np.int64(schooling.source_labels[slot, index]))
        if label != UNLABELLED:
            base.learn(slot, schooling.source_inputs[slot, index], label, 1.0)
    finish(base, slot)
    schooling.clock[PHASE] = phase
