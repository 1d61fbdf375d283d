"""Lines that the error and regret panels both make."""

from dataclasses import replace

import numpy as np

from driftlab.bounds.interventions import intervention_labels
from driftlab.charts.chart import Line
from driftlab.charts.unlabelled import over_labels, windows_with_enough_labels
from driftlab.core.schema import Floats, Integers
from driftlab.simulation.metrics.classification import margin_of_mean
from driftlab.simulation.result import RunData

# With thousands of repeats, a frame works on fewer grid points rather than stall.
_MOST_VALUES = 300_000
_FEWEST_POINTS, _DRAFT_POINTS = 250, 1300


def thinned(result: RunData, points: Integers, draft: bool) -> Integers:
    """Some of these grid points, the early ones and the last among them."""
    allowed = max(_MOST_VALUES // result.session.run.repeats, _FEWEST_POINTS)
    if draft and not (result.session.view.zoom or result.session.view.log_time):
        allowed = min(allowed, _DRAFT_POINTS)
    every = -(-len(result.grid.steps) // allowed)
    return points[(points % every == 0) | (points < _FEWEST_POINTS // 4) | (points == points.max(initial=0))]


def measured(result: RunData, learner: int, steps: Integers, values: Floats, limits: tuple[float, float]) -> Line:
    """The mean of [step, repeat] where there are labels, with its band wherever the repeats differ."""
    name = result.session.names[learner]
    label = f"{name} (failed)" if result.learners[learner].failure else name
    line = Line(name, label, learner, steps, values.mean(axis=1))
    return over_labels(result, banded(line, margin_of_mean(values), limits), is_total=True)


def banded(line: Line, margin: Floats, limits: tuple[float, float]) -> Line:
    if line.values is None or not (margin > 0).any():
        return line
    return replace(line, low=np.clip(line.values - margin, *limits), high=np.clip(line.values + margin, *limits))


def overlays(result: RunData, *plots: str) -> list[Line]:
    """The bounds that are guarantees on these plots."""
    session, lines = result.session, list[Line]()
    for index, (bound, (verdict, reading)) in enumerate(zip(session.bounds, result.bounds, strict=True)):
        for overlay in (overlay for overlay in reading.overlays if overlay.plot in plots):
            colour, style = session.learner_index(bound), "floor" if overlay.upper is None else "bound"
            label = f"{bound.learner}: {overlay.label}" if len(session.learners) > 1 else overlay.label
            if reading.vacuous:
                label += " (vacuous)"
            if verdict.until is not None:
                label += f" (void after {verdict.until:,}: {intervention_labels(session.interventions, verdict.until)})"
            variant = sum(line.colour == colour and line.style == style for line in lines)
            hidden = bound.learner in session.view.hidden
            line = Line(
                f"bounds.{index}", label, colour, overlay.steps, overlay.upper, None, None, "bound", hidden, variant
            )
            if overlay.upper is None:
                line = replace(line, values=overlay.lower, style="floor")
            elif overlay.lower is not None:
                line = replace(line, values=None, low=overlay.lower, high=overlay.upper)
            if overlay.plot == "windowed":
                line = over_labels(result, windows_with_enough_labels(result, line), is_total=False)
            elif overlay.plot != "risk":
                line = over_labels(result, line, is_total=True)
            lines.append(line)
    return lines
