"""How a formula is declared for the calculator."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from driftlab.core.errors import InputError
from driftlab.theory.calculator.argument import Argument, read_all


class Validity(Enum):
    """In what sense a formula's statement is true."""

    EXACTLY = "An identity: it is exact."
    ALWAYS = "An inequality that holds whenever its assumptions do."
    ON_AVERAGE = "Holds in expectation, at one step. Single runs may cross it."
    PROBABLY = "Holds with probability at least 1 - delta, for one sample or step fixed in advance."
    SURELY = "Holds on every sequence. No run can cross it."
    AT_WORST = "Holds in expectation, at the last step of a stream built to force it. Other streams may be easier."
    UP_TO_A_CONSTANT = "A scaling law with an unknown constant, not a guarantee."


class Rule(NamedTuple):
    """A limit on one argument that depends on the others."""

    argument: str
    must: str
    """What completes "it must ..."."""
    kept: Callable[[SimpleNamespace], bool]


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
    rules: tuple[Rule, ...] = ()
    trivial: float | None = None
    """The value from which it says nothing, where the quantity that it bounds has a ceiling."""

    @property
    def id(self) -> str:
        return self.function.__name__.replace("_", "-")

    def describe(self, argument: Argument) -> str:
        """An argument's meaning and all its limits."""
        rules = "".join(f" It must {rule.must}." for rule in self.rules if rule.argument == argument.name)
        return f"{argument.help} {argument.range_text.capitalize()}.{rules}"

    def evaluate(self, texts: Mapping[str, str]) -> float:
        """The value, unclipped, of arguments as they were typed. One beyond a float is infinite."""
        values = read_all(self.id, self.arguments, texts)
        for rule in self.rules:
            if not rule.kept(SimpleNamespace(**values)):
                raise InputError(f"must {rule.must}, but is {texts[rule.argument].strip()}", (rule.argument,))
        with np.errstate(over="ignore"):
            return float(self.function(**values))


def format_exact(value: float) -> str:
    """The shortest text that reads back as the same float."""
    return repr(value).removesuffix(".0")
