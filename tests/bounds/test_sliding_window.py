import numpy as np
import pytest

import driftlab
from driftlab.theory import drift
from tests.experiments import experiment, summary


def intervals(**options):
    return {"kind": "intervals", **options}


def bounds(learner, kinds, stream, **run):
    return summary(experiment(learner, bounds=kinds, stream=stream, **run))["bounds"]


def test_the_window_bound_is_the_window_error_plus_the_gap():
    stream = intervals(d=2, noise=0.1, target_speed=1e-4)
    result = driftlab.run(
        experiment({"kind": "window-erm", "size": 300}, bounds=["window-drift"], stream=stream, repeats=50)
    )
    (_, value), risk = result.bounds[0], result.learners[0].risk
    [overlay] = value.overlays
    assert value.value == pytest.approx(drift.window_drift(2, 1e-4 + 2 * 0.8e-4, 300, 0.05))
    assert overlay.upper[-1] - value.value == pytest.approx(risk.latest - value.measured)
    assert overlay.upper[-1] - value.value == pytest.approx(0.1, abs=0.02)
    assert np.isnan(overlay.upper).tolist() == [True] * 2 + [False] * 398


def test_theorem_20_picks_the_least_risk_that_its_window_allows():
    learner, stream = {"kind": "window-erm", "size": 300}, intervals(gamma=1e-7)
    result = driftlab.run(experiment(learner, bounds=["bartlett-noisy"], stream=stream, repeats=20))
    _, value = result.bounds[0]
    needed = [drift.bartlett_noisy_k(1, eps, 1, 0.05) for eps in (value.value, value.value - 0.001)]
    assert needed[0] <= 300 < needed[1]
    assert value.overlays[0].steps[np.isfinite(value.overlays[0].upper)][0] == 301
    assert value.violated is False


@pytest.mark.parametrize(
    ("size", "gamma", "reason"),
    [(300, 1e-6, "above the 5.52e-07"), (20, 0, "too short for any ε"), (400, 0, "to fill")],
)
def test_theorem_20_says_which_of_its_conditions_fails(size, gamma, reason):
    [bound] = bounds({"kind": "window-erm", "size": size}, ["bartlett-noisy"], intervals(gamma=gamma))
    assert bound["status"] == "not-applicable"
    assert reason in bound["reason"]
