"""Whether the parts of a result that was read fit each other and their session."""

import json
from typing import Any

import numpy as np

from driftlab.charts import tables
from driftlab.charts.panels import PANELS, build_chart
from driftlab.charts.study import study_charts, summary_table
from driftlab.charts.tables import change_rows
from driftlab.core.errors import InputError, format_exception
from driftlab.simulation.result import LearnerResult, RunData
from driftlab.streams.base import MAX_RUN_LENGTH

_MOST_POINTS = 100_000


def validate(result: RunData) -> None:
    """Raise ``InputError`` for a result that some panel or table could not show."""
    _require(0 < result.examples == result.length <= MAX_RUN_LENGTH, "is not that of a finished run", "length")
    for name, table in result.tables.items():
        _require(len(set(map(len, table.values()))) == 1, "has columns of different lengths", "tables", name)
    study = result.session.study
    _require(len(result.learners) == len(result.session.learners), "are not as many as the session's", "learners")
    _require(len(result.bounds) == len(result.session.bounds), "are not as many as the session's", "bounds")
    if not study:
        _vet_curves(result)
    # What a bound or a study needs of its numbers is known only to itself, so it is asked to use them.
    try:
        with np.errstate(all="ignore"):
            json.dumps(result.to_dict(), allow_nan=False)
            for use in (
                (study_charts, summary_table) if study else (tables.learner_rows, tables.bound_rows, change_rows)
            ):
                use(result)
            for panel in PANELS:
                build_chart(result, panel)
    except (ArithmeticError, AssertionError, LookupError, StopIteration, TypeError, ValueError) as error:
        raise InputError(f"its numbers do not fit its session ({format_exception(error)})") from None


def _vet_curves(result: RunData) -> None:
    steps, length = result.grid.steps, result.length
    spans_the_run = 1 < len(steps) <= _MOST_POINTS and steps[0] == 0 and steps[-1] == length
    _require(spans_the_run and 0 < result.grid.stride <= length, "does not span the run", "grid")
    shape = len(steps), result.session.run.repeats
    _require(result.scored.shape == shape, f"must have the shape {list(shape)}", "scored")
    _require_steps(steps, length, "grid")
    _require_steps([result.last_scored or 0], length, "last_scored")
    _require_steps(result.facts.drifts, MAX_RUN_LENGTH, "stream", "drifts")
    for index, trace in enumerate(result.learners):
        _vet_learner(trace, result, index)
    for index, (_, reading) in enumerate(result.bounds):
        for overlay in reading.overlays:
            _require(overlay.upper is not None or overlay.lower is not None, "has an empty curve", "bounds", index)
            _require_steps(overlay.steps, length, "bounds", index)
        _require_steps([one.stop for one in reading.rounds], length, "bounds", index)
    if clock := result.clock:
        rows = len(clock.cells)
        _require(
            rows and (clock.sorted_values is None or len(clock.sorted_values) == rows), "lacks some times", "clock"
        )


def _vet_learner(trace: LearnerResult, result: RunData, index: int) -> None:
    (points, repeats), (most, wanted) = trace.mistakes.shape, result.scored.shape
    fits = repeats == wanted and (0 < points <= most if trace.failure else points == most)
    _require(fits, f"must have the shape {[most, wanted]}", "learners", index, "mistakes")
    listed = len(trace.members.stored_counts) == len(trace.member_steps) <= _MOST_POINTS // 10
    _require(
        listed and trace.members.numbers.min(initial=0) >= 0, "do not fit their steps", "learners", index, "members"
    )
    events = (trace.alarms.alarms, trace.alarms.warnings) if trace.alarms else ()
    for steps in (trace.member_steps, trace.risk.steps, *events):
        _require_steps(steps, result.length, "learners", index)


def _require_steps(steps: Any, last: int, *place: str | int) -> None:
    edges = np.concatenate([[0], steps, [last]])
    _require((edges[:-1] <= edges[1:]).all(), "has steps that are out of order or beyond the run", *place)


def _require(holds: object, reason: str, *place: str | int) -> None:
    if not holds:
        raise InputError(reason, ("result", *place))
