"""The error panel."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftlab.charts.chart import Chart, Line
from driftlab.charts.lines import bound_lines, measured_line, subsample_points, with_band
from driftlab.charts.unlabelled import last_labelled_step, too_few_labels
from driftlab.core.schema import Floats, Integers
from driftlab.numeric.running_sums import divide_or_nan
from driftlab.simulation.result import LearnerResult, RunData

# exp() of this many windows still fits a float.
_MAX_EXPONENT = 300


def error_chart(result: RunData, draft: bool) -> Chart:
    average, window = result.session.view.average, result.grid.window(result.session.run.window)
    lines = []
    for index, learner in enumerate(result.learners):
        steps, mistakes, scored = _counts(result, learner, window, draft)
        errors = divide_or_nan(mistakes, scored)
        errors[too_few_labels(result, steps, scored)] = np.nan
        lines += [measured_line(result, index, steps, errors, (0, 1)), *_risk_line(result, index)]
    # The cumulative error does not estimate the current risk, so a bound on the risk would mislead beside it.
    bounds = bound_lines(result, average, *([] if average == "cumulative" else ["risk"]))
    titles = {
        "windowed": f"Error over the last {window:,} examples",
        "cumulative": "Error since the start",
        "fading": f"Fading error, time constant {window:,} examples",
    }
    title = "Error at each step" if average == "windowed" and window == 1 else titles[average]
    if kinds := {learner.risk.estimated for learner in result.learners if learner.risk.known}:
        title += ", and " + ("true" if len(kinds) > 1 else "estimated" if True in kinds else "exact") + " risk"
    if (events := _alarm_lines(result)) and result.session.run.repeats > 1:
        title += "; alarms of the first repeat"
    lines += [*_bayes_line(result), *bounds, *_guessing_line(result, bounds), *events]
    return Chart(title, "Error", lines=tuple(lines), is_rate=True)


def _risk_line(result: RunData, index: int) -> list[Line]:
    risk, session = result.learners[index].risk, result.session
    if not risk.known:
        return []
    name = session.names[index]
    full_label, short_label = ("estimated risk",) * 2 if risk.estimated else ("exact risk", "risk")
    label, hidden = f"{name}: {short_label}" if len(session.learners) > 1 else full_label, name in session.view.hidden
    line = Line(f"risk.{name}", label, index, risk.steps, risk.mean, style="risk", hidden=hidden)
    return [with_band(line, risk.margin, (0, 1))]


def _bayes_line(result: RunData) -> list[Line]:
    if (bayes := result.bayes) is None:
        return []
    label = "estimated Bayes error" if bayes.estimated else "Bayes error"
    return [Line("bayes", label, 0, bayes.steps, bayes.values, style="ink", variant=1)]


def _guessing_line(result: RunData, bounds: list[Line]) -> list[Line]:
    """The error of guessing, above which a bound is vacuous. It is drawn only if a bound exceeds it."""
    upper = (line.values for line in bounds if line.style == "bound" and line.key not in result.session.view.hidden)
    if not any(values is not None and (values >= result.guessing_error).any() for values in upper):
        return []
    steps = np.unique([1, result.length])
    errors = np.full(len(steps), result.guessing_error)
    return [Line("chance", "guessing: vacuous above", 0, steps, errors, style="guide")]


def _alarm_lines(result: RunData) -> list[Line]:
    """The first repeat's alarms and warnings. A detecting learner always has both, so it keeps its row on the plot."""
    lines = []
    for index, (name, learner) in enumerate(zip(result.session.names, result.learners, strict=True)):
        events = {"alarm": learner.alarms.alarms, "warning": learner.alarms.warnings} if learner.alarms else {}
        for variant, (noun, steps) in enumerate(events.items()):
            line = Line(f"events.{noun}", f"{name}: {noun}", index, steps, np.ones(len(steps)), style="events")
            lines.append(replace(line, hidden=name in result.session.view.hidden, variant=variant))
    return lines


def _counts(
    result: RunData, learner: LearnerResult, window: int, draft: bool
) -> tuple[Integers, NDArray[Any], NDArray[Any]]:
    """The steps to plot, and the numerator and denominator of each repeat's error there."""
    steps, mistakes, scored = result.grid.steps[: len(learner.mistakes)], learner.mistakes, result.scored
    points = np.arange(1, len(steps))
    if result.session.view.average == "windowed":
        exact = (steps[1:] <= window) | (steps[1:] % result.grid.stride == 0)
        end = min(last_labelled_step(result), int(steps[-1]))
        points = subsample_points(result, points[exact & (steps[1:] <= end)], draft)
        starts = np.searchsorted(steps, steps[points] - window)
        wrong, seen = mistakes[points] - mistakes[starts], scored[points] - scored[starts]
        if end <= steps[points].max(initial=0):
            return steps[points], wrong, seen
        last_wrong, last_seen = _last_window(result, learner, end, window)
        return np.append(steps[points], end), np.vstack([wrong, last_wrong]), np.vstack([seen, last_seen])
    points = subsample_points(result, points, draft)
    if result.session.view.average == "cumulative":
        return steps[points], mistakes[points], scored[points]
    ages = steps[points] / window
    return steps[points], _fading_totals(mistakes[points], ages), _fading_totals(scored[points], ages)


def _last_window(result: RunData, learner: LearnerResult, end: int, window: int) -> tuple[Integers, Integers]:
    """The counts in a window that ends between grid points. If too few are stored, it starts at a grid point."""
    mistakes, scored = learner.recent_mistakes, result.recent_scored
    if mistakes is not None and scored is not None and window <= scored.shape[1]:
        return mistakes[:, -window:].sum(axis=1), scored[:, -window:].sum(axis=1)
    last = np.searchsorted(result.grid.steps, end)
    first = np.abs(result.grid.steps[:last] - (end - window)).argmin()
    return learner.mistakes[last] - learner.mistakes[first], result.scored[last] - result.scored[first]


def _fading_totals(totals: NDArray[Any], times: Floats) -> Floats:
    """Running totals in which an increment of age ``a`` has the weight exp(-a)."""
    added = np.diff(totals, axis=0, prepend=0).astype(float)
    faded = np.empty_like(added)
    first = 0
    while first < len(times):
        last = int(np.searchsorted(times, times[first] + _MAX_EXPONENT))
        if first:
            added[first] += faded[first - 1] * np.exp(times[first - 1] - times[first])
        growth = np.exp(times[first:last] - times[first])[:, None]
        faded[first:last] = (added[first:last] * growth).cumsum(axis=0) / growth
        first = last
    return faded
