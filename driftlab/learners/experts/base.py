"""Learning from a fixed list of experts.

The rule that combines them is itself a learner, whose input is the experts' predictions. On its own, such a
learner runs each expert separately over a block, so a new list needs no new compile. Nested in a wrapper, the
experts form one compiled chain.

Either way, the rule judges the advice that was given when the example was predicted. Nested, that advice is logged, and
an example that a slot never predicted is learned by the experts but not judged.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers, Labels
from driftlab.detectors.base import QUIET
from driftlab.jit import kernel
from driftlab.learners.basic.majority import Majority
from driftlab.learners.basic.naive_bayes import NaiveBayes
from driftlab.learners.basic.no_change import NoChange
from driftlab.learners.core.arrays import zeros
from driftlab.learners.core.base import Learner, LearnerFacts, Learners
from driftlab.learners.core.prequential import PrequentialLoop
from driftlab.learners.core.protocol import (
    UNLIMITED,
    BlockLearner,
    BlockOutput,
    BuildContext,
    LearnerState,
    finish,
    free_capacity,
    list_breakpoints,
    list_members,
    note,
    preview,
    probabilities,
    signal,
    step,
    step_probabilities,
)
from driftlab.learners.experts.advice_log import AdviceLog, advice_log

_USUAL_EXPERTS = NaiveBayes(name="naive-bayes"), Majority(name="majority"), NoChange(name="no-change")


class AdviceLearner(Learner):
    group = "Ensembles"

    experts: Learners = parameter(_USUAL_EXPERTS, "The learners whose advice it takes.", min_length=2, max_length=100)

    def facts(self) -> LearnerFacts:
        names = tuple(expert.label for expert in self.experts)
        return LearnerFacts(
            max_members=len(names), experts=names, detects=any(one.facts().detects for one in self.experts)
        )

    def build_combiner(self, context: BuildContext) -> LearnerState:
        """The learner that turns a row of expert predictions into one."""
        raise NotImplementedError

    def build(self, context: BuildContext) -> "ExpertState":
        chain: ExpertList | ExpertListEnd = ExpertListEnd(0)
        for expert in reversed(self.experts):
            chain = ExpertList(expert.build(context), chain)
        return ExpertState(
            chain, self.build_combiner(context), zeros(len(self.experts)), advice_log(context, len(self.experts))
        )

    def model(self, context: BuildContext) -> BlockLearner:
        rule = PrequentialLoop(self.build_combiner(context), context, len(self.experts))
        return ExpertBlockLearner([expert.model(context) for expert in self.experts], rule)


class ExpertBlockLearner:
    def __init__(self, experts: list[BlockLearner], rule: BlockLearner) -> None:
        self._experts = experts
        self.rule = rule
        self.compiled = all(expert.compiled for expert in experts)

    def advance(self, x: Floats, y: Labels, record_at: Integers) -> BlockOutput:
        outcomes = [expert.advance(x, y, record_at[:0]) for expert in self._experts]
        advice = np.stack([outcome.predictions for outcome in outcomes])
        raised = [outcome.signals for outcome in outcomes if outcome.signals is not None]
        return self.decide(advice, y, record_at)._replace(
            advice=advice, signals=np.max(raised, axis=0) if raised else None
        )

    def preview(self, x: Floats) -> None:
        for expert in self._experts:
            preview(expert, x)

    def predict(self, x: Floats) -> Labels:
        return self.foresee(np.stack([expert.predict(x) for expert in self._experts]))

    def decide(self, advice: Labels, y: Labels, record_at: Integers) -> BlockOutput:
        """Take the rule through a block of advice, given as [expert, repeat, step]."""
        return self.rule.advance(as_inputs(advice), y, record_at)

    def foresee(self, advice: Labels) -> Labels:
        return self.rule.predict(as_inputs(advice))

    def breakpoints(self) -> Floats | None:
        known = [found for expert in self._experts if (found := expert.breakpoints()) is not None]
        return np.hstack(known) if len(known) == len(self._experts) else None

    def note(self) -> str:
        return note(tuple(self._experts))

    def memory_bytes(self) -> float:
        return self.rule.memory_bytes() + sum(expert.memory_bytes() for expert in self._experts)


def as_inputs(columns: Iterable[Labels]) -> Floats:
    return np.stack(list(columns), axis=-1, dtype=np.float64)


@kernel.state
class ExpertListEnd(NamedTuple):
    nothing: int

    def consult(self, slot: int, x: Floats, advice: Floats) -> None:
        pass

    def teach(self, slot: int, x: Floats, y: int, weight: float, advice: Floats) -> None:
        pass

    def canvass(self, slot: int, x: Floats, y: int, weight: float, advice: Floats) -> None:
        pass

    def reset(self, slot: int) -> None:
        pass

    def finish(self, slot: int) -> None:
        pass

    def list_breakpoints(self, slot: int, found: Floats, count: int) -> int:
        return count

    def signal(self, slot: int) -> int:
        return QUIET

    def free_capacity(self) -> int:
        return UNLIMITED

    def memory_bytes(self, slot: int) -> float:
        return 0


@kernel.state
class ExpertList(NamedTuple):
    expert: LearnerState
    rest: "ExpertList | ExpertListEnd"

    def consult(self, slot: int, x: Floats, advice: Floats) -> None:
        advice[0] = self.expert.predict(slot, x)
        self.rest.consult(slot, x, advice[1:])

    def teach(self, slot: int, x: Floats, y: int, weight: float, advice: Floats) -> None:
        advice[0] = step(self.expert, slot, x, y, weight)
        self.rest.teach(slot, x, y, weight, advice[1:])

    def canvass(self, slot: int, x: Floats, y: int, weight: float, advice: Floats) -> None:
        """Each expert's ``step_probabilities``, as [expert, class]."""
        _hear(self.expert, slot, x, y, weight, advice[0])
        self.rest.canvass(slot, x, y, weight, advice[1:])

    def note(self) -> str:
        return note(self.expert) or note(self.rest)

    def reset(self, slot: int) -> None:
        self.expert.reset(slot)
        self.rest.reset(slot)

    def finish(self, slot: int) -> None:
        finish(self.expert, slot)
        self.rest.finish(slot)

    def list_breakpoints(self, slot: int, found: Floats, count: int) -> int:
        return self.rest.list_breakpoints(slot, found, list_breakpoints(self.expert, slot, found, count))

    def signal(self, slot: int) -> int:
        return max(signal(self.expert, slot), self.rest.signal(slot))

    def free_capacity(self) -> int:
        return min(free_capacity(self.expert), self.rest.free_capacity())

    def memory_bytes(self, slot: int) -> float:
        return self.expert.memory_bytes(slot) + self.rest.memory_bytes(slot)


@kernel.noinline
def _hear(expert: LearnerState, slot: int, x: Floats, y: int, weight: float, out: Floats) -> None:
    """Experts of one type share this, and so are compiled once."""
    step_probabilities(expert, slot, x, y, weight, out)


@kernel.state
class ExpertState(NamedTuple):
    experts: ExpertList | ExpertListEnd
    rule: LearnerState
    advice: Floats
    advice_log: AdviceLog

    def predict(self, slot: int, x: Floats) -> int:
        self.experts.consult(slot, x, self.advice)
        self.advice_log.write_advice(slot, self.advice)
        return self.rule.predict(slot, self.advice)

    def probabilities(self, slot: int, x: Floats, out: Floats) -> bool:
        self.experts.consult(slot, x, self.advice)
        self.advice_log.write_advice(slot, self.advice)
        return probabilities(self.rule, slot, self.advice, out)

    def list_members(self, slot: int, numbers: Integers, weights: Floats) -> None:
        list_members(self.rule, slot, numbers, weights)

    def step(self, slot: int, x: Floats, y: int, weight: float) -> int:
        self.experts.teach(slot, x, y, weight, self.advice)
        judged = self.advice_log.advice_to_judge(slot, self.advice)
        # A wrapper's detector watches this, so it too comes from the advice that was given at the time.
        guess = self.rule.predict(slot, self.advice)
        if judged:
            self.rule.learn(slot, self.advice, y, weight)
        return guess

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self.step(slot, x, y, weight)

    def reset(self, slot: int) -> None:
        self.experts.reset(slot)
        self.rule.reset(slot)
        self.advice_log.reset(slot)

    def finish(self, slot: int) -> None:
        self.experts.finish(slot)

    def list_breakpoints(self, slot: int, found: Floats, count: int) -> int:
        return self.experts.list_breakpoints(slot, found, count)

    def signal(self, slot: int) -> int:
        return self.experts.signal(slot)

    def free_capacity(self) -> int:
        return self.experts.free_capacity()

    def memory_bytes(self, slot: int) -> float:
        return self.experts.memory_bytes(slot) + self.rule.memory_bytes(slot) + self.advice_log.memory_bytes(slot)
