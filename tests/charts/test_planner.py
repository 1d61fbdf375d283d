import numpy as np
import pytest

from driftlab.charts.planner import drift_map
from driftlab.theory.calculator.planner import MAX_LOWER_BOUND_ERROR, Plan


@pytest.mark.parametrize("plan", [Plan(3, 0.05), Plan(3, 0.001), Plan(10**9, 1e-9)], ids=str)
def test_the_curves_pass_through_the_plan_keep_their_order_and_stay_on_the_map(plan):
    shown = drift_map(plan)
    assert shown.errors[0] < plan.eps
    order = "sufficient_gamma", "sharp_gamma", "helmbold_long", "necessary_gamma"
    rates = np.array([shown.curves[key].rates for key in order])
    assert rates[:, shown.errors == plan.eps].ravel().tolist() == [plan.to_dict()[key] for key in order]
    assert np.nanmin(np.diff(np.log(rates), axis=0)) > 0
    assert shown.slowest < np.nanmin(rates) < np.nanmax(rates) <= 1


def test_the_impossible_region_ends_with_the_range_of_its_theorem():
    shown = drift_map(Plan(5, 0.3))
    curve = shown.curves["necessary_gamma"]
    assert curve.chosen is None and shown.errors[~np.isnan(curve.rates)].max() == MAX_LOWER_BOUND_ERROR
    assert "necessary_gamma" not in drift_map(Plan(2, 0.05)).curves
