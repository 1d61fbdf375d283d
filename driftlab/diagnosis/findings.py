"""What a comparison of two periods found. Every figure in it is an estimate."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from driftlab.diagnosis.bins import Histogram
from driftlab.diagnosis.sample import Periods
from driftlab.session.data_files import Checksums
from driftlab.tables.time_axis import TimeAxis

SIGNIFICANCE_LEVEL = 0.01
"""A corrected p-value up to this counts as evidence."""

Verdict = Literal["nothing", "inputs", "rule", "both", "balance", "cannot-tell"]


class Shift(NamedTuple):
    """Of one feature, or of the class."""

    name: str
    size: float
    """The most that the share of examples changed in any range of its values, or any set of its categories."""
    p: float
    histogram: Histogram
    change_points: tuple[int, ...] = ()
    """The number of examples before each change that it makes inside a period."""

    @property
    def moved(self) -> bool:
        return self.p <= SIGNIFICANCE_LEVEL

    def to_dict(self) -> dict[str, Any]:
        figures = {"name": self.name, "shift": self.size, "p": self.p, "moved": self.moved}
        return figures | {"change_points": list(self.change_points), "histogram": self.histogram._asdict()}


class Inputs(NamedTuple):
    p: float
    """Of the features one by one and together, corrected for asking both."""
    joint_p: float
    accuracy: float
    """Of a model that tells an input's period. Guessing gets a half."""
    overlap: float
    """The share of their mass that the two laws of inputs have in common."""

    @property
    def moved(self) -> bool:
        return self.p <= SIGNIFICANCE_LEVEL


class PermutationImportance(NamedTuple):
    name: str
    p: float


class Rule(NamedTuple):
    p: float | None = None
    """None if it could not be tested."""
    size: float | None = None
    """The share of the labels that moved, where the periods overlap. It tends to be too low."""
    features: tuple[PermutationImportance, ...] = ()
    """Those on which it moved, the clearest first."""
    obstacle: Literal["overlap", "labels", "width"] | None = None

    @property
    def moved(self) -> bool:
        return self.p is not None and self.p <= SIGNIFICANCE_LEVEL


@dataclass(frozen=True, eq=False)
class Findings:
    periods: Periods
    rows: tuple[int, int]
    """How many examples of each period were used."""
    verdict: Verdict
    features: tuple[Shift, ...]
    """Those that moved, and then the others, each by falling size."""
    balance: Shift | None
    """None if a period has too few labels."""
    inputs: Inputs
    rule: Rule
    block: int | None
    """The rows in a block, if they were found to depend on one another."""
    warnings: tuple[str, ...]
    time_axis: TimeAxis | None = field(default=None, repr=False)
    checksums: Checksums = field(default_factory=dict, repr=False)
    """Those of the data files, as they were read for these findings."""

    def to_dict(self) -> dict[str, Any]:
        periods = {
            name: {
                **period._asdict(),
                "rows": rows,
                "times": self.time_axis and [self.time_axis.cell(period.start + 1), self.time_axis.cell(period.end)],
            }
            for name, period, rows in zip(Periods._fields, self.periods, self.rows, strict=True)
        }
        rule = {
            "moved": None if self.rule.p is None else self.rule.moved,
            **self.rule._asdict(),
            "features": [one._asdict() for one in self.rule.features],
        }
        return {
            **periods,
            "verdict": self.verdict,
            "estimated": True,
            "level": SIGNIFICANCE_LEVEL,
            "inputs": {"moved": self.inputs.moved, **self.inputs._asdict()},
            "rule": rule,
            "balance": self.balance and self.balance.to_dict(),
            "features": [feature.to_dict() for feature in self.features],
            "block": self.block,
            "warnings": list(self.warnings),
        }
