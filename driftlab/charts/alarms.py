"""Alarms on the error panel, and the table of how each learner met the stream's changes."""

import numpy as np

from driftlab.charts.chart import Line
from driftlab.charts.tables import Cell, Column, Row
from driftlab.simulation.metrics.recovery import TOLERANCE, Recovery, mean_recovery
from driftlab.simulation.result import RunData

_MOST_NAMED = 4

CHANGE_COLUMNS = (
    Column("Learner", "Its name in the session.", numeric=False),
    Column("Alarms", "Alarms in a run, averaged over repeats.", optional=True),
    Column("Warnings", "Warnings begun in a run, averaged over repeats.", optional=True),
    Column("Delay", "Examples from the start of a change to the first alarm, averaged over detections.", optional=True),
    Column("Missed", "Changes in a run that had no alarm before the next, averaged over repeats.", optional=True),
    Column(
        "False alarms",
        "Alarms in a run that were not the first after a change, nor during a gradual one, averaged over repeats.",
        optional=True,
    ),
    Column(
        "Recovery",
        f"Examples from the start of a change until the error is within {100 * TOLERANCE:g} points of what it was, "
        "averaged over changes. With ≥, the learner did not always get there.",
        optional=True,
    ),
    Column("Note", "The changes from which it did not recover.", numeric=False),
)


def change_rows(result: RunData) -> list[Row]:
    """A row for each learner that has something to show."""
    rows = []
    for index, (name, trace) in enumerate(zip(result.session.names, result.traces, strict=True)):
        found = result.recoveries(index)
        if not trace.failure and (trace.alarms or found):
            alarms, warnings, delay, missed, false = trace.alarms.detection if trace.alarms else (None,) * 5
            decimals = int(result.session.run.repeats > 1)
            counts = [_cell(count, decimals) for count in (alarms, warnings, missed, false)]
            rows.append(Row((Cell(name), *counts[:2], _cell(delay), *counts[2:], *_recovery_cells(found)), index))
    return rows


def alarm_lines(result: RunData) -> list[Line]:
    """The first repeat's events. Each learner that detects has both lines, so that it keeps its place on the plot."""
    lines, hidden = [], result.session.view.hidden
    for index, (name, trace) in enumerate(zip(result.session.names, result.traces, strict=True)):
        if trace.alarms:
            for variant, (noun, steps) in enumerate(
                (("alarm", trace.alarms.alarms), ("warning", trace.alarms.warnings))
            ):
                line = Line(
                    f"events.{noun}",
                    f"{name}: {noun}",
                    index,
                    steps,
                    np.ones(len(steps)),
                    style="events",
                    hidden=name in hidden,
                    variant=variant,
                )
                lines.append(line)
    return lines


def _cell(value: float | None, decimals: int = 0) -> Cell:
    return Cell("–" if value is None else f"{value:,.{decimals}f}", value)


def _recovery_cells(found: list[Recovery]) -> tuple[Cell, Cell]:
    cell, lost = _cell(mean_recovery(found)), [f"{each.change:,}" for each in found if not each.recovered]
    if not lost:
        return cell, Cell("")
    which = f"the change{'s' * (len(lost) > 1)} at {'; '.join(lost)}"
    which = which if len(lost) <= _MOST_NAMED else f"{len(lost):,} of {len(found):,} changes"
    return cell._replace(text=f"≥ {cell.text}"), Cell(f"Not recovered from {which}")
