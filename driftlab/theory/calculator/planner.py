"""The drift rates that theory allows and rules out, for a class of VC dimension d and a target error."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from typing import Any, Literal, NamedTuple

from driftlab.theory import drift
from driftlab.theory.calculator.formula import EPS, D, parse_arguments

MIN_ERROR = 1e-9
ARGUMENTS = (D._replace(at_most=10**9), EPS._replace(above=None, at_least=MIN_ERROR, below=None, at_most=0.5))
"""Guessing achieves an error of one half at any drift rate."""
SETTING = (
    "Bartlett's rates are for one fixed target and no noise, with inputs whose distribution moves by at most gamma a "
    "step in total variation. The error is the probability of a mistake at one step."
)
MAX_LOWER_BOUND_ERROR = 1 / (4 * math.e)
MAX_SCALING_ERROR = 1 / math.e

Category = Literal["learnable", "impossible", "scaling"]


class Finding(NamedTuple):
    key: str
    title: str
    category: Category
    value: float | None
    """None where its formula does not apply."""
    condition: str
    """The value as a condition, rounded to the side on which the condition stays true."""
    explanation: str


@dataclass(frozen=True)
class Plan:
    d: int
    eps: float

    @classmethod
    def parse(cls, texts: Mapping[str, str]) -> "Plan":
        return cls(**parse_arguments("the planner", ARGUMENTS, texts))

    @property
    def error(self) -> str:
        return f"{100 * self.eps:.12g}%"

    def findings(self) -> list[Finding]:
        return [self._sufficient(), self._examples(), self._sharp(), self._necessary(), self._scaling()]

    def to_dict(self) -> dict[str, Any]:
        findings = self.findings()
        values = {finding.key: finding.value for finding in findings}
        notes = {finding.key: finding.explanation for finding in findings}
        return {"d": self.d, "eps": self.eps, **values, "notes": notes}

    def _sufficient(self) -> Finding:
        rate = drift.bartlett_sufficient_gamma(self.d, self.eps)
        explanation = f"Below this rate the one-inclusion learner's error falls under {self.error} (Theorem 15)."
        condition = f"gamma < {_format_rounded(rate, ROUND_FLOOR)}"
        return Finding("sufficient_gamma", "Drift rate that is sufficient", "learnable", rate, condition, explanation)

    def _examples(self) -> Finding:
        steps = drift.bartlett_sufficient_t(self.d, self.eps)
        # In decimal, or a whole quotient could be rounded down to the step before.
        last = 5 * self.d // (2 * Decimal(repr(self.eps)))
        explanation = f"At the sufficient rate, the error is under {self.error} at every step past this one."
        return Finding("sufficient_t", "Examples needed", "learnable", steps, f"t > {last:,}", explanation)

    def _sharp(self) -> Finding:
        rate, step = sharp_sufficient(self.d, self.eps)
        explanation = f"Below this rate too, the same learner's error is under {self.error}, from step {step:,} on."
        condition = f"gamma < {_format_rounded(rate, ROUND_FLOOR)}"
        return Finding("sharp_gamma", "Sufficient by the sharpened bound", "learnable", rate, condition, explanation)

    def _necessary(self) -> Finding:
        title, rate, condition = "Drift rate that no learner tolerates", None, "does not apply"
        if self.d < 3:
            explanation = "The lower bound (Theorem 18) needs d of at least 3."
        elif self.eps > MAX_LOWER_BOUND_ERROR:
            explanation = (
                f"The lower bound (Theorem 18) reaches only errors up to 1/(4e), about {MAX_LOWER_BOUND_ERROR:.1%}."
            )
        else:
            rate = drift.bartlett_necessary_gamma(self.d, self.eps)
            condition = f"gamma >= {_format_rounded(rate, ROUND_CEILING)}"
            explanation = f"From this rate on, some stream forces an error of {self.error} on any learner (Theorem 18)."
        return Finding("necessary_gamma", title, "impossible", rate, condition, explanation)

    def _scaling(self) -> Finding:
        speed, condition = None, "does not apply"
        explanation = f"The scaling law is stated only for errors below 1/e, about {MAX_SCALING_ERROR:.1%}."
        if self.eps < MAX_SCALING_ERROR:
            speed = drift.helmbold_long(self.d, self.eps)
            condition = f"c * {_format_rounded(speed, ROUND_HALF_EVEN)}"
            explanation = (
                "How fast a target can move, on fixed inputs, and be tracked. The constant c is unknown: this is a "
                "scaling law, not a guarantee."
            )
        return Finding("helmbold_long", "Helmbold-Long scaling", "scaling", speed, condition, explanation)


def sharp_sufficient(d: int, eps: float) -> tuple[float, int]:
    """The drift rate below which ``one_inclusion_sharp`` falls under eps, and the step from which it does."""
    # (eps - d/k) / (k^2/4) peaks at 3d / (2 eps); the floor can move the best whole k to an odd neighbour.
    peak = round(1.5 * d / eps)
    return max(((eps - d / k) / (k * k // 4), k) for k in range(max(peak - 2, 2), peak + 3))


def _format_rounded(value: float, direction: str) -> str:
    """Round to three significant digits, ignoring rounding noise in the float's last digits."""
    rounded = Context(prec=3, rounding=direction).create_decimal(f"{value:.14g}").normalize()
    return f"{rounded:e}" if rounded < 0.001 else f"{rounded:f}"
