"""A formula's argument, and reading one from what was typed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Context, Decimal
from typing import Any, Self

from driftlab.core.errors import InputError

# No formula takes more than the cube of an argument, so none overflows on its way to a finite answer.
_LARGEST = Decimal("1e100")
# The size of a class enters only through its logarithm.
_LARGEST_CLASS = Decimal("1e100000")
_ARITHMETIC = Context(prec=120, traps=[])


@dataclass(frozen=True)
class Argument:
    name: str
    help: str
    example: str
    above: float | None = None
    at_least: float | None = None
    below: float | None = None
    at_most: float | None = None
    top: str = ""
    """What the upper limit is called, if it is not a round number."""
    is_integer: bool = False
    is_list: bool = False
    vast: bool = False
    """Whether it may be far beyond a float."""

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)

    @property
    def range_text(self) -> str:
        """Its range in words: "a number above 0 and at most 1"."""
        limits = [
            f"{words} {name} (about {limit:.4g})" if name else f"{words} {limit:,.10g}"
            for words, limit, name in (
                ("above", self.above, ""),
                ("at least" if self.is_list else "of at least", self.at_least, ""),
                ("below", self.below, self.top),
                ("at most", self.at_most, self.top),
            )
            if limit is not None
        ]
        noun = (
            "numbers separated by commas, each" if self.is_list else "a whole number" if self.is_integer else "a number"
        )
        return f"{noun} {' and '.join(limits)}".strip()

    def read(self, text: str) -> Any:
        if not text.strip():
            raise self._refusal(f"needs a value: {self.range_text}")
        if self.is_list:
            return [self._number(part) for part in re.split(r"\s*,\s*|\s+", text.strip())]
        if "," in text:
            raise self._refusal(f"must be one number, written without commas, not {text!r}")
        return self._number(text.strip())

    def _number(self, text: str) -> float:
        base, raised, exponent = text.partition("^")
        exact = _ARITHMETIC.create_decimal(base.strip())
        if raised:
            power = _ARITHMETIC.power(exact.copy_abs(), _ARITHMETIC.create_decimal(exponent.strip()))
            exact = power.copy_sign(exact)
        if exact.is_nan():
            raise self._refusal(f"must be {self.range_text}, not {text!r}")
        largest = _LARGEST_CLASS if self.vast else _LARGEST
        if exact.copy_abs() > largest:
            raise self._refusal(f"must be finite and no larger in size than {largest:g}, not {text}")
        if exact and not float(exact):
            raise self._refusal(f"{text} is too close to 0 to compute with")
        number = int(exact) if self.is_integer else float(exact)
        if (self.is_integer and exact != exact.to_integral_value()) or not self._admits(number):
            raise self._refusal(f"must be {self.range_text}, not {text}")
        return number

    def _admits(self, number: float) -> bool:
        return (
            (self.above is None or number > self.above)
            and (self.at_least is None or number >= self.at_least)
            and (self.below is None or number < self.below)
            and (self.at_most is None or number <= self.at_most)
        )

    def _refusal(self, reason: str) -> InputError:
        return InputError(reason, (self.name,))


def read_all(owner: str, arguments: Sequence[Argument], texts: Mapping[str, str]) -> dict[str, Any]:
    """Each argument's value, by name. ``owner`` is what takes them, for the messages."""
    names = [argument.name for argument in arguments]
    takes = f"{owner} takes {', '.join(names)}"
    for name in texts:
        if name not in names:
            raise InputError(f"unknown argument {name!r}; {takes}")
    if missing := [name for name in names if name not in texts]:
        raise InputError(f"missing {' and '.join(f'{name}=...' for name in missing)}; {takes}")
    return {argument.name: argument.read(texts[argument.name]) for argument in arguments}


def count(name: str, help: str, example: str, at_least: int = 1) -> Argument:
    return Argument(name, help, example, at_least=at_least, is_integer=True)


D = count("d", "The VC dimension of the class.", "4")
DELTA = Argument("delta", "The chance allowed of being wrong.", "0.05", above=0, below=1)
EPS = Argument("eps", "The target error, as a fraction.", "0.05", above=0, below=1)
GAP = Argument("eps", "The size of the deviation.", "0.05", above=0)
GAMMA = Argument("gamma", "The drift rate: the largest step in total variation.", "1e-5", above=0, at_most=1)
HYPOTHESES = Argument("N", "The number of hypotheses.", "2^20", at_least=1, is_integer=True, vast=True)
