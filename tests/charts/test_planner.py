import numpy as np
import pytest

from driftlab.charts.planner import planner_chart
from driftlab.theory.calculator.planner import MAX_LOWER_BOUND_ERROR, Plan


def rates_of(chart):
    return {line.key: line.values for line in chart.lines}


@pytest.mark.parametrize("plan", [Plan(3, 0.05), Plan(3, 0.001), Plan(10**9, 1e-9)], ids=str)
def test_the_curves_pass_through_the_plan_keep_their_order_and_stay_in_range(plan):
    chart = planner_chart(plan)
    assert chart.errors[0] < plan.eps
    order = "sufficient_gamma", "sharp_gamma", "helmbold_long", "necessary_gamma"
    rates = np.array([rates_of(chart)[key] for key in order])
    assert rates[:, chart.errors == plan.eps].ravel().tolist() == [plan.to_dict()[key] for key in order]
    assert np.nanmin(np.diff(np.log(rates), axis=0)) > 0
    assert chart.y_range[0] < np.nanmin(rates) < np.nanmax(rates) <= 1


def test_the_impossible_region_ends_with_the_range_of_its_theorem():
    chart = planner_chart(Plan(5, 0.3))
    assert chart.plan.to_dict()["necessary_gamma"] is None
    line = next(line for line in chart.lines if line.key == "necessary_gamma")
    for edge in (line.values, line.low, line.high):
        assert chart.errors[~np.isnan(edge)].max() == MAX_LOWER_BOUND_ERROR
    assert "necessary_gamma" not in rates_of(planner_chart(Plan(2, 0.05)))
