"""The planner's map: drift rate against target error, with what is proved of each part."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from driftlab.charts.csv_export import format_delimited
from driftlab.core.schema import Floats
from driftlab.theory.calculator.planner import MAX_LOWER_BOUND_ERROR, MAX_SCALING_ERROR, Category, Plan

LABELS = {
    "sufficient_gamma": "Sufficient (Theorem 15)",
    "sharp_gamma": "Sufficient (sharpened)",
    "necessary_gamma": "No learner survives (Theorem 18)",
    "helmbold_long": "Helmbold–Long scaling, c = 1 (no guarantee)",
}
SUBTITLE = "The regions are for one fixed target, no noise and drifting inputs. The scaling law is for a moving target."
_POINTS = 120
_CHANCE = 0.5


class Curve(NamedTuple):
    key: str
    standing: Category
    rates: Floats
    """One for each error of the map; NaN outside its formula's range."""
    chosen: float | None
    """The rate at the plan's own error."""
    rounded: str


@dataclass(frozen=True, eq=False)
class DriftMap:
    plan: Plan
    errors: Floats
    curves: dict[str, Curve]
    """Those that exist for this d."""

    @property
    def title(self) -> str:
        return f"Drift and error at VC dimension {self.plan.d:,}"

    @property
    def slowest(self) -> float:
        """A power of ten that leaves room under every curve. The fastest rate is always 1."""
        return 10.0 ** math.floor(1.1 * math.log10(self.curves["sufficient_gamma"].rates[0]))

    def csv(self) -> str:
        plans = (Plan(self.plan.d, error) for error in self.errors.tolist())
        keys = [finding.key for finding in self.plan.findings()]
        rows = ([plan.d, plan.eps, *(finding.value for finding in plan.findings())] for plan in plans)
        return format_delimited([["d", "eps", *keys], *rows], ",")


def drift_map(plan: Plan, smallest: float | None = None) -> DriftMap:
    """``smallest`` is the power of ten at which the errors start; by default it leaves room beside the plan's."""
    smallest = smallest or min(1e-3, 10.0 ** math.floor(math.log10(plan.eps / 2)))
    ends = [plan.eps, MAX_LOWER_BOUND_ERROR, math.nextafter(MAX_SCALING_ERROR, 0)]
    errors = np.union1d(np.geomspace(smallest, _CHANCE, _POINTS), ends)
    table = np.array([[one.value for one in Plan(plan.d, error).findings()] for error in errors.tolist()], float)
    curves = {
        finding.key: Curve(finding.key, finding.category, rates, finding.value, finding.condition.split()[-1])
        for finding, rates in zip(plan.findings(), table.T, strict=True)
        if finding.key in LABELS and not np.isnan(rates).all()
    }
    return DriftMap(plan, errors, curves)
