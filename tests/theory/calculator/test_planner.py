import numpy as np
import pytest

from driftlab.theory import drift
from driftlab.theory.calculator.planner import MAX_LOWER_BOUND_ERROR, Plan, sharp_sufficient

PLANS = [
    Plan(d, eps) for d in (1, 2, 3, 7, 60) for eps in (0.004, 0.03, 0.05, 0.07, MAX_LOWER_BOUND_ERROR, 0.1, 0.33, 0.5)
]


def findings(plan):
    return {finding.key: finding for finding in plan.findings()}


def shown(finding):
    return float(finding.condition.split()[-1].replace(",", ""))


def test_the_rounded_conditions_still_hold():
    for plan in PLANS:
        by_key, d = findings(plan), plan.d
        steps = shown(by_key["sufficient_t"]) + np.geomspace(1, 1e9, 200).astype(int)
        assert steps[0] - 1 <= by_key["sufficient_t"].value * (1 + 1e-15) < steps[0]
        assert drift.bartlett_one_inclusion(d, shown(by_key["sufficient_gamma"]) * (1 - 1e-9), steps).max() < plan.eps
        step = sharp_sufficient(d, plan.eps)[1]
        assert drift.one_inclusion_sharp(d, shown(by_key["sharp_gamma"]) * (1 - 1e-9), step) < plan.eps
        if by_key["necessary_gamma"].value is not None:
            assert drift.bartlett_lower(d, shown(by_key["necessary_gamma"]), 10**9) >= plan.eps * (1 - 1e-12)
            assert by_key["sharp_gamma"].value < by_key["necessary_gamma"].value <= 1


def test_the_sharpened_rate_is_the_largest_that_its_bound_allows():
    for plan in PLANS:
        rate = sharp_sufficient(plan.d, plan.eps)[0]
        assert drift.one_inclusion_sharp(plan.d, rate, 10**9) == pytest.approx(plan.eps, rel=1e-12)


@pytest.mark.parametrize(
    ("plan", "key", "reason"),
    [
        (Plan(2, 0.05), "necessary_gamma", "d of at least 3"),
        (Plan(3, 0.093), "necessary_gamma", "1/(4e)"),
        (Plan(3, 0.37), "helmbold_long", "below 1/e"),
    ],
)
def test_outside_its_range_a_finding_has_a_reason_and_no_number(plan, key, reason):
    finding = findings(plan)[key]
    assert (finding.value, finding.condition) == (None, "does not apply")
    assert reason in finding.explanation


def test_the_scaling_law_is_not_passed_off_as_a_guarantee():
    finding = findings(Plan(4, 0.05))["helmbold_long"]
    assert finding.condition == "c * 2.09e-4" and "not a guarantee" in finding.explanation
