import pytest

import driftlab
from driftlab.charts.panels import build_chart
from tests.experiments import experiment


def run(stream, bounds=(), **options):
    return driftlab.run(experiment("one-inclusion", stream=stream, bounds=bounds, repeats=3, **options))


def test_the_drift_panel_separates_the_inputs_from_the_target():
    fixed = build_chart(run({"kind": "intervals", "gamma": 0.01}), "drift").lines
    assert [line.values[-1] for line in fixed] == pytest.approx([0.01, 0.01])
    moving = build_chart(run({"kind": "intervals", "gamma": 0, "target_speed": 0.01, "noise": 0.25}), "drift").lines
    assert [line.values[-1] for line in moving] == pytest.approx([0, 0.005, 0.005, 0.005])
