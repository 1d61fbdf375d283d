"""The drift panel."""

import numpy as np

from driftlab.charts.chart import Chart, Line
from driftlab.core.schema import Floats
from driftlab.simulation.metrics.drift_magnitude import DriftEstimator
from driftlab.simulation.result import RunData

# Two laws that are equal can differ by this much once their masses have been rounded.
_ROUNDING = 1e-14


def drift_chart(result: RunData, draft: bool) -> Chart:
    if result.drift_estimator:
        return _estimated(result, result.drift_estimator, draft)
    if result.drift_magnitude is None:
        return Chart("Drift", note="Only a generator's law is known, so there is nothing to measure on a file.")
    # A jump would lift the steered stream's own γ far above the one that bounds are drawn for.
    movement, gamma = result.drift_magnitude(), result.session.stream.facts(result.length).gamma
    done = movement.steps <= result.examples
    steps = movement.steps[done]
    curves = {"inputs (virtual drift)": movement.inputs}
    if not result.facts.fixed_target or result.facts.drifts:
        curves |= {"target (real drift)": movement.rule, "both": movement.joint}
    lines = [
        Line(f"drift.{index}", label, index, steps, _cleaned(values)[done], style="quantity")
        for index, (label, values) in enumerate(curves.items())
    ]
    if gamma is not None:
        label = f"{'' if gamma == result.facts.gamma else 'unsteered '}γ = {gamma:.4g}"
        lines.append(Line("drift.gamma", label, 0, steps, np.full(len(steps), gamma), style="guide"))
    return Chart("Distance moved at each step", "Total variation", lines=tuple(lines), is_amount=True)


def _estimated(result: RunData, survey: DriftEstimator, draft: bool) -> Chart:
    steps, inputs, rule, joint = (survey.up_to if draft else survey.ending_at)(result.examples)
    curves = {"inputs (virtual drift)": inputs, "labels (real drift)": rule}
    lines = tuple(
        Line(f"drift.{index}", label, index, steps, _cleaned(values), style="quantity")
        for index, (label, values) in enumerate(curves.items())
    )
    if all(values.max(initial=0) > _ROUNDING for values in curves.values()):
        lines += (Line("drift.2", "both", 2, steps, _cleaned(joint), style="ink", variant=1),)
    span = "at each step" if survey.lag == 1 else f"in {survey.lag:,} examples"
    whose = ", first repeat" if result.facts.random_walk and result.session.run.repeats > 1 else ""
    return Chart(f"Estimated distance moved {span}{whose}", "Total variation", lines=lines, is_amount=True)


def _cleaned(distances: Floats) -> Floats:
    return np.where(distances < _ROUNDING, 0, distances)
