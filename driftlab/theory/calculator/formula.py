"""How a formula is declared for the calculator."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from driftlab.core.errors import InputError
from driftlab.theory.calculator.argument import Argument, parse_arguments


class Validity(Enum):
    """In what sense a formula's statement is true."""

    EXACT = "An identity: it is exact."
    ALWAYS = "An inequality that holds whenever its assumptions do."
    IN_EXPECTATION = "Holds in expectation, at one step. Single runs may cross it."
    HIGH_PROBABILITY = "Holds with probability at least 1 - delta, for one sample or step fixed in advance."
    EVERY_SEQUENCE = "Holds on every sequence. No run can cross it."
    WORST_CASE = "Holds in expectation, at the last step of a stream built to force it. Other streams may be easier."
    UP_TO_A_CONSTANT = "A scaling law with an unknown constant, not a guarantee."


class Constraint(NamedTuple):
    """A limit on one argument that depends on the others."""

    argument: str
    requirement: str
    """The words that complete "it must ..."."""
    holds: Callable[[SimpleNamespace], bool]


@dataclass(frozen=True)
class Formula:
    function: Callable[..., float]
    title: str
    latex: tuple[str, ...]
    meaning: str
    """What the number is, and under which assumptions."""
    validity: Validity
    citation: str
    arguments: tuple[Argument, ...]
    constraints: tuple[Constraint, ...] = ()
    is_condition: bool = False
    """Whether the value is a condition of a theorem, such as a window or a drift rate, rather than a bound."""

    @property
    def id(self) -> str:
        return self.function.__name__.replace("_", "-")

    @property
    def vacuous_from(self) -> float | None:
        """The value from which the formula is vacuous: 1 for an upper bound on a probability or a mean in [0, 1]."""
        is_upper_bound = self.validity in (Validity.ALWAYS, Validity.IN_EXPECTATION, Validity.HIGH_PROBABILITY)
        return 1 if is_upper_bound and not self.is_condition else None

    def describe(self, argument: Argument) -> str:
        """An argument's meaning and all its limits."""
        sentences = (f" It must {requirement}." for name, requirement, _ in self.constraints if name == argument.name)
        return f"{argument.help} {argument.range_text.capitalize()}.{''.join(sentences)}"

    def evaluate(self, texts: Mapping[str, str]) -> float:
        """Parse the arguments and compute the value, which is not clipped. An overflow gives infinity."""
        values = parse_arguments(self.id, self.arguments, texts)
        for name, requirement, holds in self.constraints:
            if not holds(SimpleNamespace(**values)):
                raise InputError(f"must {requirement}, but is {texts[name].strip()}", (name,))
        with np.errstate(over="ignore"):
            return float(self.function(**values))


def format_exact(value: float) -> str:
    """The shortest text that reads back as the same float."""
    return repr(value).removesuffix(".0")
