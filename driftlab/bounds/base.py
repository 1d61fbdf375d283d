"""The bound family."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum
from typing import Annotated, ClassVar, Literal, NamedTuple

from driftlab.core.component import Component, any_of, parameter
from driftlab.core.schema import Flags, Floats, Integers
from driftlab.learners.core.base import LearnerFacts
from driftlab.learners.core.protocol import BlockLearner
from driftlab.streams.base import Source, StreamFacts

Status = Literal["proved", "estimated", "not-applicable"]


class GuaranteeType(Enum):
    """In what sense a bound holds, which decides what counts as crossing it."""

    EXPECTED = "on average over runs, at each step; a single run may cross it"
    FINALLY_EXPECTED = "from below, on average over runs and targets, at the last step only"
    PROBABLE = "with probability at least 1 − δ, at any one step fixed in advance"
    SURE = "on every sequence, at every step"


def guessing_error(classes: int) -> float:
    return 1 - 1 / max(classes, 2)


@dataclass(frozen=True)
class BoundContext:
    """All that a bound may know of the experiment."""

    stream: StreamFacts
    learner: LearnerFacts
    length: int | None
    """None until a file has been read."""
    repeats: int
    batch: int
    delay: int
    classes: int = 2
    budget: float = 1

    @property
    def chance(self) -> float:
        return guessing_error(self.classes)

    @property
    def dimension(self) -> int:
        """That of the learner's class; 0 if it has none."""
        return self.learner.dimension or self.stream.dimension or 0


class Assumption(NamedTuple):
    text: str
    holds: bool
    otherwise: str = ""
    """What is the case instead, as a sentence."""


class Applicability(NamedTuple):
    status: Status
    reason: str
    assumptions: tuple[Assumption, ...]
    sense: GuaranteeType
    until: int | None = None
    """If an intervention voids it: the last step at which it held."""

    @property
    def standing(self) -> str:
        """Its status in a few words."""
        return self.status if self.until is None else f"void after {self.until:,}"


class Risks(NamedTuple):
    """The true risk of the hypothesis that predicts each recorded example of a block. NaN where it is unknown."""

    steps: Integers
    values: Floats
    """[repeat, recorded step]"""
    fits: Floats
    """The same hypothesis's error on the examples that its learner has stored."""
    every: Floats | None = None
    """[repeat, step], if a watch needs it and the learner can give it."""

    def part(self, columns: slice) -> "Risks":
        return self._replace(steps=self.steps[columns], values=self.values[:, columns], fits=self.fits[:, columns])


class Totals(NamedTuple):
    """Losses since the start of the run, as [repeat, step], for a learner that draws its experts by weight."""

    expected: Floats
    best: Mapping[int, Integers]
    """That of the best sequence of experts, by the most switches that it may make."""


class BlockRecord(NamedTuple):
    """One learner's block, as [repeat, step]."""

    start: int
    scored: Flags
    mistakes: Flags
    expert_mistakes: Flags | None
    """[expert, repeat, step]"""
    risks: Risks | None = None
    totals: Totals | None = None
    last_risk: Risks | None = None
    """That of the block's last step, if it is not a recorded one. It ends a curve, and is no test of a bound."""


class Overlay(NamedTuple):
    """A bound's curve, and the one measured curve against which it is a guarantee."""

    plot: Literal["windowed", "cumulative", "risk", "regret"]
    label: str
    steps: Integers
    upper: Floats | None
    lower: Floats | None = None


class Round(NamedTuple):
    """The terms of a bound on an ensemble over one period of fixed weights, averaged over repeats."""

    start: int
    stop: int
    terms: Floats
    """The source error, λ, half the divergence and the sampling term."""
    origins: Integers
    """[expert, start or stop]: the chunk that it was fitted on."""
    shares: Floats
    """[expert, 4]: its weight, and its part of the first three terms."""
    clipped: bool
    """Whether any weight was negative."""
    loss: float
    vote_loss: float
    risk: float
    vote_risk: float


class BoundValue(NamedTuple):
    """The bound and the quantity that it bounds at the latest step; None where unknown."""

    value: float | None = None
    measured: float | None = None
    violated: bool | None = None
    overlays: tuple[Overlay, ...] = ()
    vacuous: bool | None = None
    """Whether it allows an error as large as that of guessing."""
    step: int | None = None
    terms: Mapping[str, float] = {}
    """What the run has contributed to its formula, by symbol."""
    rounds: tuple[Round, ...] = ()

    @property
    def tightness(self) -> float | None:
        """The bound over what was measured."""
        if self.value is None or self.measured is None or not self.measured > 0:
            return None
        return self.value / self.measured


class BoundMonitor(ABC):
    """A bound following one run."""

    needs_every_risk = False
    seconds = 0.0
    """The time that it has spent inside the model, which is not the learner's."""
    switches: int | None = None
    """The entry of ``Totals.best`` that it needs."""
    until: float = math.inf
    """The last step that it is shown, at which a block ends."""

    def attach(self, model: BlockLearner, source: Source) -> None:  # noqa: B027
        """Called before the first example, for a watch that must see more than the evidence."""

    @abstractmethod
    def observe(self, evidence: BlockRecord) -> None: ...

    @abstractmethod
    def reading(self) -> BoundValue: ...


class Bound(Component):
    """A theorem about one learner of the experiment."""

    group: ClassVar[str] = "Bounds"
    sense: ClassVar[GuaranteeType]
    quantity: ClassVar[str]
    """What it bounds, as a noun phrase."""
    is_rate: ClassVar[bool] = True
    """Whether its value is a probability rather than a count."""
    uses_gamma: ClassVar[bool] = False
    """Whether its value is worked out from the stream's γ, so that it covers no faster stream."""
    exaggeration: ClassVar[float] = 1
    """By what factor it claims more than its theorem. Only the audit's controls do, to be caught at it."""

    learner: str | None = parameter(None, "The learner that it speaks of.", unset="the first", shape="choice")

    def assumptions(self, situation: BoundContext) -> list[Assumption]:
        raise NotImplementedError

    def assumptions_if_steered(self, planned: BoundContext, steered: StreamFacts) -> list[Assumption]:
        """What must hold of a steered stream for the bound to stand as it was set up."""
        # The number of changes only chooses a rival, which stays the same.
        found = self.assumptions(replace(planned, stream=replace(steered, drifts=planned.stream.drifts)))
        drawn, gamma = planned.stream.gamma, steered.gamma
        if self.uses_gamma and drawn is not None and gamma is not None:
            text = f"No step moves the law further than the γ = {drawn:.4g} that the curve is drawn for"
            found.append(
                Assumption(text, gamma <= drawn, f"The law moves {gamma:.4g} in a step, above γ = {drawn:.4g}.")
            )
        return found

    def watch(self, situation: BoundContext, steps: Integers) -> BoundMonitor:
        """Start following a run that is recorded at these steps. Called only where the assumptions hold."""
        raise NotImplementedError

    def worked(self, situation: BoundContext, reading: BoundValue) -> tuple[str, ...]:
        """Its formula with the numbers of a reading that has a value, as lines of LaTeX."""
        return ()

    def verdict(self, situation: BoundContext) -> Applicability:
        assumptions = tuple(self.assumptions(situation))
        if broken := [assumption.otherwise for assumption in assumptions if not assumption.holds]:
            return Applicability(
                "not-applicable", " ".join(dict.fromkeys(filter(None, broken))), assumptions, self.sense
            )
        return Applicability("proved", f"It bounds {self.quantity}, {self.sense.value}.", assumptions, self.sense)


AnyBound = Annotated[Bound, *any_of(Bound)]


def typeset(number: float | None) -> str:
    """A number in LaTeX."""
    if number is None or number != number:
        return r"\text{?}"
    if float(number).is_integer() and abs(number) < 1e10:
        return f"{int(number):,}".replace(",", r"\,")
    digits, _, power = f"{number:.4g}".replace("inf", r"\infty").partition("e")
    if not power:
        return digits
    return rf"10^{{{int(power)}}}" if digits == "1" else rf"{digits} \times 10^{{{int(power)}}}"


def given(**values: float | None) -> str:
    """A line of LaTeX that sets symbols to numbers. A name of several letters is a Greek one."""
    symbols = (name if len(name) == 1 else f"\\{name}" for name in values)
    return r", \quad ".join(
        f"{symbol} = {typeset(value)}" for symbol, value in zip(symbols, values.values(), strict=True)
    )
