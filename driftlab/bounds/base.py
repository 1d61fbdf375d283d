"""The bound family."""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Annotated, ClassVar, Literal, NamedTuple

from driftlab.bounds.monitor import BoundMonitor, BoundValue
from driftlab.core.component import Component, any_of, parameter
from driftlab.core.schema import Integers
from driftlab.learners.core.base import LearnerFacts
from driftlab.streams.base import StreamFacts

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
    def guessing_error(self) -> float:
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
    guarantee: GuaranteeType
    until: int | None = None
    """If an intervention voids it: the last step at which it held."""

    @property
    def status_text(self) -> str:
        """Its status in a few words."""
        return self.status if self.until is None else f"void after {self.until:,}"


class Bound(Component):
    """A theorem about one learner of the experiment."""

    group: ClassVar[str] = "Bounds"
    guarantee: ClassVar[GuaranteeType]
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

    def create_monitor(self, situation: BoundContext, steps: Integers) -> BoundMonitor:
        """Start following a run that is recorded at these steps. Called only where the assumptions hold."""
        raise NotImplementedError

    def worked_formula(self, situation: BoundContext, reading: BoundValue) -> tuple[str, ...]:
        """Its formula with the numbers of a reading that has a value, as lines of LaTeX."""
        return ()

    def applicability(self, situation: BoundContext) -> Applicability:
        assumptions = tuple(self.assumptions(situation))
        if broken := [assumption.otherwise for assumption in assumptions if not assumption.holds]:
            return Applicability(
                "not-applicable", " ".join(dict.fromkeys(filter(None, broken))), assumptions, self.guarantee
            )
        return Applicability(
            "proved", f"It bounds {self.quantity}, {self.guarantee.value}.", assumptions, self.guarantee
        )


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
