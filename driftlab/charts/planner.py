"""The planner's chart: drift rate against target error, with what is proved of each region."""

import math
from dataclasses import dataclass

import numpy as np

from driftlab.charts.chart import Chart, Line
from driftlab.charts.csv_export import format_delimited
from driftlab.core.schema import Floats
from driftlab.theory.calculator.planner import MAX_LOWER_BOUND_ERROR, MAX_SCALING_ERROR, Plan

SUBTITLE = "The regions are for one fixed target, no noise and drifting inputs. The scaling law is for a moving target."
_POINTS, _MAX_ERROR = 120, 0.5


@dataclass(frozen=True, eq=False, kw_only=True)
class PlannerChart(Chart):
    """A line has its finding's key, and a drift rate for each error: NaN outside its formula's range."""

    plan: Plan
    errors: Floats

    def csv(self) -> str:
        plans = (Plan(self.plan.d, error) for error in self.errors.tolist())
        keys = [finding.key for finding in self.plan.findings()]
        rows = ([plan.d, plan.eps, *(finding.value for finding in plan.findings())] for plan in plans)
        return format_delimited([["d", "eps", *keys], *rows], ",")


def planner_chart(plan: Plan, min_error: float | None = None) -> PlannerChart:
    """``min_error`` is the power of ten at which the errors start. By default it leaves room beside the plan's."""
    min_error = min_error or min(1e-3, 10.0 ** math.floor(math.log10(plan.eps / 2)))
    ends = [plan.eps, MAX_LOWER_BOUND_ERROR, math.nextafter(MAX_SCALING_ERROR, 0)]
    errors = np.union1d(np.geomspace(min_error, _MAX_ERROR, _POINTS), ends)
    table = [[finding.value for finding in Plan(plan.d, error).findings()] for error in errors.tolist()]
    rates = {finding.key: row for finding, row in zip(plan.findings(), np.array(table, float).T, strict=True)}
    # A power of ten that leaves room under every curve.
    min_rate = 10.0 ** math.floor(1.1 * math.log10(rates["sufficient_gamma"][0]))
    sharp, necessary = rates["sharp_gamma"], rates["necessary_gamma"]
    # The bands are the regions that are proved learnable and impossible.
    floor, ceiling = np.full(len(errors), min_rate), np.where(np.isnan(necessary), np.nan, 1)
    scaling = "Helmbold–Long scaling, c = 1 (no guarantee)"
    lines = (
        Line("sufficient_gamma", "Sufficient (Theorem 15)", 0, errors, rates["sufficient_gamma"], style="bound"),
        Line("sharp_gamma", "Sufficient (sharpened)", 0, errors, sharp, floor, sharp),
        Line("necessary_gamma", "No learner tolerates it (Theorem 18)", 1, errors, necessary, necessary, ceiling),
        Line("helmbold_long", scaling, 0, errors, rates["helmbold_long"], style="guide", variant=1),
    )
    return PlannerChart(
        f"Drift and error at VC dimension {plan.d:,}",
        "Drift rate γ, per step",
        lines=tuple(line for line in lines if not np.isnan(rates[line.key]).all()),
        is_amount=True,
        log_x=True,
        log_y=True,
        x_label="Target error ε",
        x_range=(min_error, _MAX_ERROR),
        y_range=(min_rate, 1),
        plan=plan,
        errors=errors,
    )
