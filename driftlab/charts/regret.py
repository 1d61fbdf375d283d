"""The regret panel."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftlab.bounds.experts import comparator_label
from driftlab.charts.chart import Chart, Line
from driftlab.charts.lines import measured, overlays, thinned
from driftlab.simulation.result import RunData

_UNLIMITED = -math.inf, math.inf


def regret_chart(result: RunData, draft: bool) -> Chart:
    """Learners with experts against their best one so far; without any, each learner against the best."""
    facts = [learner.facts() for learner in result.session.learners]
    if not any(one.experts for one in facts):
        running = {index: trace.mistakes for index, trace in enumerate(result.learners) if not trace.failure}
        if len(running) < 2:
            return Chart("Regret", note="Regret needs a second learner, or one that has experts.")
        best = [functools.reduce(np.minimum, running.values())]
        lines = [_made(result, index, best, draft) for index in running]
        return Chart("Regret against the best learner", "Extra mistakes", lines=(*lines, *overlays(result, "regret")))

    if result.session.run.budget < 1 and result.session.run.spend == "uncertain":
        return Chart("Regret", note="Experts' own mistakes are not counted while each learner picks its labels.")
    drawing = [one.learning_rate is not None for one in facts if one.experts]
    switching = any(any(trace.regrets) for trace in result.learners)
    lines = []
    for index, trace in enumerate(result.learners):
        if trace.regrets:
            lines += _expected(result, index, draft, says_expected=not all(drawing), says_rival=switching)
        elif trace.expert_mistakes:
            line = _made(result, index, trace.expert_mistakes, draft)
            lines.append(replace(line, label=f"{line.label} vs {comparator_label(0)}") if switching else line)
    measure, axis = ("Expected regret", "Extra loss") if all(drawing) else ("Regret", "Extra mistakes")
    title = f"{measure} against the best {'sequence of experts' if switching else 'expert'}"
    return Chart(title, axis, lines=(*lines, *overlays(result, "regret")))


def _made(result: RunData, learner: int, rivals: Sequence[NDArray[Any]], draft: bool) -> Line:
    """The mistakes really made, less the best rival's."""
    mistakes = result.learners[learner].mistakes
    points = thinned(result, np.arange(1, len(mistakes)), draft)
    regret = mistakes[points] - np.min([rival[points] for rival in rivals], axis=0)
    return measured(result, learner, result.grid.steps[points], regret.astype(float), _UNLIMITED)


def _expected(result: RunData, learner: int, draft: bool, says_expected: bool, says_rival: bool) -> list[Line]:
    """A line for each rival. The hardest is the learner's own, and the others are drawn lighter."""
    lines: list[Line] = []
    for switches, regret in sorted(result.learners[learner].regrets.items(), reverse=True):
        points = thinned(result, np.arange(1, len(regret)), draft)
        line = measured(result, learner, result.grid.steps[points], regret[points], _UNLIMITED)
        label = line.label + " (expected)" * says_expected + f" vs {comparator_label(switches)}" * says_rival
        if lines:
            hidden = line.key in result.session.view.hidden
            line = replace(line, key=f"regret.{switches}.{line.key}", style="risk", hidden=hidden)
        lines.append(replace(line, label=label))
    return lines
