"""The results table and the bounds table, for the window and the terminal alike."""

from typing import NamedTuple

import numpy as np

from driftlab.bounds.base import Bound
from driftlab.bounds.monitor import BoundValue
from driftlab.charts.chart import Line, format_value
from driftlab.session.revisions import RevisionChange, format_changes
from driftlab.simulation.metrics.classification import finite_or_none
from driftlab.simulation.metrics.recovery import TOLERANCE, Recovery, mean_recovery
from driftlab.simulation.result import LearnerResult, RunData


class Cell(NamedTuple):
    text: str
    number: float | None = None
    """What it sorts by, if not its text."""


class Column(NamedTuple):
    title: str
    help: str
    numeric: bool = True
    optional: bool = False


class Row(NamedTuple):
    cells: tuple[Cell, ...]
    colour: int | None
    is_error: bool = False


LEARNER_COLUMNS = (
    Column("Learner", "Its name in the session.", numeric=False),
    Column("Error", "Mistakes over scored examples, averaged over repeats."),
    Column("95% interval", "Student's interval for the mean over repeats. There is none where the repeats agree."),
    Column(
        "Risk",
        "The chance of a mistake on the latest example, averaged over repeats: exact, or a probe's estimate.",
        optional=True,
    ),
    Column("Kappa", "The gain over guessing with the same class frequencies: 0 is none, 1 is perfect."),
    Column("Kappa-T", "The gain over repeating the last label. Below 0, that does better."),
    Column("Kappa-M", "The gain over predicting the majority class so far."),
    Column("Macro-F1", "The F1 score of each class that occurs or is predicted, averaged."),
    Column("Labels", "The share of the labels that it bought, under a budget.", optional=True),
    Column(
        "Tracking",
        "Mistakes plus the run's penalty times the summed squared change of the weights. A score, not a guarantee.",
        optional=True,
    ),
    Column("Time", "Time in the learner, for all repeats, compilation left out."),
    Column("Memory", "What the first repeat's model has in use."),
    Column("Note", "Why a learner failed or is slow, or what theory says of its settings.", numeric=False),
)
BOUND_COLUMNS = (
    Column("Bound", "Its kind.", numeric=False),
    Column("Learner", "The learner that it speaks of.", numeric=False),
    Column("Status", "Proved where every assumption holds; vacuous where guessing would meet it.", numeric=False),
    Column("Value", "The bound at the latest step, averaged over repeats."),
    Column("Measured", "The quantity that it bounds, where that is known."),
    Column("Tightness", "The bound over what was measured: 1 is as tight as can be."),
    Column("Crossed", "Whether the run crossed it by more than its kind allows.", numeric=False),
    Column("Reason", "What it claims, or why it claims nothing here.", numeric=False),
)


def learner_rows(result: RunData) -> list[Row]:
    return [
        Row((Cell(name), *_figures(trace), Cell(_note(result, index))), index, bool(trace.failure))
        for index, (name, trace) in enumerate(zip(result.session.names, result.learners, strict=True))
    ]


def bound_rows(result: RunData) -> list[Row]:
    rows = []
    for bound, (verdict, reading) in zip(result.session.bounds, result.bounds, strict=True):
        cells = (
            Cell(bound.kind),
            Cell(str(bound.learner)),
            Cell(verdict.status_text + (", vacuous" if reading.vacuous else "")),
            *bound_value_cells(bound, reading),
            Cell("; ".join(filter(None, [outdated_note(result.outdated_bound(bound)), verdict.reason]))),
        )
        rows.append(Row(cells, result.session.learner_index(bound), bool(reading.violated)))
    return rows


def bound_value_cells(bound: Bound, reading: BoundValue) -> list[Cell]:
    """The value, what was measured, their ratio, and whether the bound was crossed."""
    tightness = finite_or_none(reading.ratio_to_measured)
    ratio = "–" if tightness is None else f"{tightness:,.0f}×" if tightness >= 100 else f"{tightness:.3g}×"
    return [
        *(
            Cell(format_value(value, bound.is_rate), finite_or_none(value))
            for value in (reading.value, reading.measured)
        ),
        Cell(ratio, tightness),
        Cell({None: "–", False: "no", True: "yes"}[reading.violated]),
    ]


def _figures(trace: LearnerResult) -> list[Cell]:
    error, interval, *gains = trace.scores
    risk = None if trace.failure else trace.risk.latest
    tracking = finite_or_none(trace.tracking.score) if trace.tracking else None
    return [
        Cell(format_value(error, True), error),
        Cell(f"{100 * interval[0]:.2f}–{interval[1]:.2%}", interval[1] - interval[0]) if interval else Cell("–"),
        Cell(format_value(risk, True) + (" (est.)" if trace.risk.estimated and risk is not None else ""), risk),
        *(Cell("–" if gain is None else f"{gain:.3f}", gain) for gain in gains),
        Cell(format_value(trace.label_share, True), trace.label_share),
        Cell(format_value(tracking, False), tracking),
        Cell(format_seconds(trace.seconds), trace.seconds),
        Cell("–" if trace.memory is None else format_size(trace.memory), trace.memory),
    ]


def _note(result: RunData, index: int) -> str:
    trace = result.learners[index]
    outdated = outdated_note(result.outdated(result.session.learners[index]))
    if trace.failure:
        return "; ".join(filter(None, [outdated, f"Failed: {trace.failure}"]))
    hints = (f"{name}: {hint.text[0].lower()}{hint.text[1:]}" for name, hint in result.hints(index).items())
    slow = "" if trace.compiled else "Plain Python: the slow path"
    return "; ".join(filter(None, [outdated, slow, trace.note, *hints]))


def outdated_note(found: tuple[RevisionChange, ...]) -> str:
    return f"Outdated: the code of {format_changes(change.kind for change in found)} changed" if found else ""


def format_seconds(seconds: float) -> str:
    return f"{seconds:,.2f} s" if seconds >= 1 else f"{1000 * seconds:.1f} ms"


def format_size(size: float) -> str:
    if size < 1024:
        return f"{size:.0f} B"
    return f"{size / 2**10:.1f} KiB" if size < 2**20 else f"{size / 2**20:,.1f} MiB"


# MERGED: Alarms on the error panel, and the table of how each learner met the stream's changes.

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
    for index, (name, trace) in enumerate(zip(result.session.names, result.learners, strict=True)):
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
    for index, (name, trace) in enumerate(zip(result.session.names, result.learners, strict=True)):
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
