"""The error panel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftlab.charts.chart import Chart, Line
from driftlab.charts.lines import banded, measured, overlays, thinned
from driftlab.charts.tables import alarm_lines
from driftlab.charts.unlabelled import last_label, too_few_labels
from driftlab.core.schema import Floats, Integers
from driftlab.numeric.running_sums import divide_or_nan
from driftlab.simulation.result import LearnerResult, RunData

# exp() of this many windows still fits a float.
_WINDOWS_AT_ONCE = 300


def error_chart(result: RunData, draft: bool) -> Chart:
    average, window = result.session.view.average, result.grid.window(result.session.run.window)
    lines = []
    for index, trace in enumerate(result.learners):
        steps, mistakes, scored = _counts(result, trace, window, draft)
        errors = divide_or_nan(mistakes, scored)
        errors[too_few_labels(result, steps, scored)] = np.nan
        lines += [measured(result, index, steps, errors, (0, 1)), *_risk(result, index)]
    # The error since the start is no estimate of the present risk, so a bound on that would mislead beside it.
    bounds = overlays(result, average, *([] if average == "cumulative" else ["risk"]))
    titles = {
        "windowed": f"Error over the last {window:,} examples",
        "cumulative": "Error since the start",
        "fading": f"Fading error, time constant {window:,} examples",
    }
    title = "Error at each step" if average == "windowed" and window == 1 else titles[average]
    if kinds := {trace.risk.estimated for trace in result.learners if trace.risk.known}:
        title += ", and " + ("true" if len(kinds) > 1 else "estimated" if True in kinds else "exact") + " risk"
    if (events := alarm_lines(result)) and result.session.run.repeats > 1:
        title += "; alarms of the first repeat"
    lines += [*_bayes(result), *bounds, *_chance(result, bounds), *events]
    return Chart(title, "Error", lines=tuple(lines), is_rate=True)


def _risk(result: RunData, learner: int) -> list[Line]:
    risk, session = result.learners[learner].risk, result.session
    if not risk.known:
        return []
    name = session.names[learner]
    alone, beside_others = ("estimated risk",) * 2 if risk.estimated else ("exact risk", "risk")
    label, hidden = f"{name}: {beside_others}" if len(session.learners) > 1 else alone, name in session.view.hidden
    line = Line(f"risk.{name}", label, learner, risk.steps, risk.mean, style="risk", hidden=hidden)
    return [banded(line, risk.margin, (0, 1))]


def _bayes(result: RunData) -> list[Line]:
    if (bayes := result.bayes) is None:
        return []
    label = "estimated Bayes error" if bayes.estimated else "Bayes error"
    return [Line("bayes", label, 0, bayes.steps, bayes.values, style="ink", variant=1)]


def _chance(result: RunData, bounds: list[Line]) -> list[Line]:
    """The level above which a bound says nothing, if one passes it."""
    upper = (line.values for line in bounds if line.style == "bound" and line.key not in result.session.view.hidden)
    if not any(values is not None and (values >= result.guessing_error).any() for values in upper):
        return []
    steps = np.unique([1, result.length])
    return [
        Line("chance", "chance: vacuous above", 0, steps, np.full(len(steps), result.guessing_error), style="guide")
    ]


def _counts(
    result: RunData, trace: LearnerResult, window: int, draft: bool
) -> tuple[Integers, NDArray[Any], NDArray[Any]]:
    """Steps, and the mistakes and the scored examples that make each repeat's error there."""
    steps, mistakes, scored = result.grid.steps[: len(trace.mistakes)], trace.mistakes, result.scored
    points = np.arange(1, len(steps))
    if result.session.view.average == "windowed":
        exact = (steps[1:] <= window) | (steps[1:] % result.grid.stride == 0)
        end = min(last_label(result), int(steps[-1]))
        points = thinned(result, points[exact & (steps[1:] <= end)], draft)
        starts = np.searchsorted(steps, steps[points] - window)
        wrong, seen = mistakes[points] - mistakes[starts], scored[points] - scored[starts]
        if end <= steps[points].max(initial=0):
            return steps[points], wrong, seen
        last_wrong, last_seen = _last_window(result, trace, end, window)
        return np.append(steps[points], end), np.vstack([wrong, last_wrong]), np.vstack([seen, last_seen])
    points = thinned(result, points, draft)
    if result.session.view.average == "cumulative":
        return steps[points], mistakes[points], scored[points]
    ages = steps[points] / window
    return steps[points], _faded(mistakes[points], ages), _faded(scored[points], ages)


def _last_window(result: RunData, trace: LearnerResult, end: int, window: int) -> tuple[Integers, Integers]:
    """The counts in a window that ends between grid points. One too long to have been kept starts at the nearest."""
    mistakes, scored = trace.recent_mistakes, result.recent_scored
    if mistakes is not None and scored is not None and window <= scored.shape[1]:
        return mistakes[:, -window:].sum(axis=1), scored[:, -window:].sum(axis=1)
    last = np.searchsorted(result.grid.steps, end)
    first = np.abs(result.grid.steps[:last] - (end - window)).argmin()
    return trace.mistakes[last] - trace.mistakes[first], result.scored[last] - result.scored[first]


def _faded(totals: NDArray[Any], times: Floats) -> Floats:
    """Running totals in which what was added ``a`` ago counts exp(-a)."""
    added = np.diff(totals, axis=0, prepend=0).astype(float)
    faded = np.empty_like(added)
    first = 0
    while first < len(times):
        last = int(np.searchsorted(times, times[first] + _WINDOWS_AT_ONCE))
        if first:
            added[first] += faded[first - 1] * np.exp(times[first - 1] - times[first])
        growth = np.exp(times[first:last] - times[first])[:, None]
        faded[first:last] = (added[first:last] * growth).cumsum(axis=0) / growth
        first = last
    return faded
