"""The results and bounds tables, shared by the window and the terminal."""

import math
import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple

from driftlab.bounds.base import Applicability, Bound
from driftlab.bounds.monitor import BoundValue
from driftlab.charts.bound_reports import bound_reports
from driftlab.charts.chart import format_value
from driftlab.core.schema import Task
from driftlab.metrics.registry import METRICS
from driftlab.metrics.selection import metrics_of
from driftlab.session.revisions import RevisionChange, format_changes
from driftlab.simulation.metrics.classification import finite_or_none
from driftlab.simulation.metrics.guarantees import interval_of_metric
from driftlab.simulation.result import RunData

INTERPRETED_NOTE = "† Interpreted, so its time is not comparable with that of a compiled learner."
USUAL_METRICS = "error", "kappa", "kappa_t", "kappa_m", "macro_f1"
_RARE_CLASS_METRICS = "pr_auc", "auc", "g_mean", "precision", "recall", "error"


class Cell(NamedTuple):
    text: str
    number: float | None = None
    """The sort key, if it is not the text."""
    spread: str = ""
    """The standard deviation over repeats, which LaTeX and Markdown add to the text."""
    is_best: bool = False


class Column(NamedTuple):
    title: str
    help: str
    numeric: bool = True
    optional: bool = False
    """Whether it is left out when all its cells are empty."""
    higher_is_better: bool = False


class Row(NamedTuple):
    cells: tuple[Cell, ...]
    colour: int | None
    is_error: bool = False


LEARNER = Column("Learner", "Its name in the session.", numeric=False)
_INTERVAL = Column(
    "95% interval",
    "Student's interval for the mean over repeats of the metric to its left. There is none where the repeats agree.",
)
_RUNNING_RISK = Column(
    "95% interval",
    "It holds the true value of the metric to its left, averaged over the examples so far, at all steps at once and "
    "whatever the drift. This is the running-risk bound.",
    optional=True,
)
SEED_SPREAD = Column(
    "Spread over seeds",
    "Student's 95% interval for the mean over seeds, on these same rows. It says nothing of sampling error.",
    optional=True,
)
_RISK = Column(
    "Risk",
    "The probability of a mistake on the latest example, or its expected absolute error, averaged over repeats: exact, "
    "or a holdout estimate.",
    optional=True,
)
_LAST_COLUMNS = (
    Column("Labels", "The share of the labels that it queried, under a budget.", optional=True),
    Column(
        "Tracking",
        "Mistakes, or absolute errors, plus the run's penalty times the summed squared change of the weights. A score, "
        "not a guarantee.",
        optional=True,
    ),
    Column(
        "Time",
        "Time in the learner, for all repeats, compilation left out. Compare times at full speed, since a slower run "
        f"adds the cost of many short calls. {INTERPRETED_NOTE}",
    ),
    Column("Memory", "What the first repeat's model has in use."),
    Column("Note", "Why a learner failed or is slow, or what theory says of its settings.", numeric=False),
)
BOUND_COLUMNS = (
    Column("Bound", "Its name, with the parameters that tell it from others of its kind.", numeric=False),
    Column("Learner", "The learner that it applies to.", numeric=False),
    Column(
        "Status",
        "Proved if every assumption holds; conditional if one is unknown; vacuous if guessing meets it.",
        numeric=False,
    ),
    Column(
        "Value", "The bound at the latest step, averaged over repeats. A gap is added to the error, as on the plot."
    ),
    Column("Measured", "The quantity that it bounds, where that is known."),
    Column("Bound / measured", "The bound divided by the measured value: 1 is as tight as possible."),
    Column("Crossed", "Whether the run crossed it by more than its kind allows.", numeric=False),
    Column("Reason", "What it claims, or why it claims nothing here.", numeric=False),
)


def choose_metrics(headline: str, chosen: Sequence[str] | None, recorded: Sequence[str], is_rare: bool) -> list[str]:
    """A table's metrics: the headline one, and then those that the view has chosen or else a few that suit the data."""
    suited = *(_RARE_CLASS_METRICS if is_rare else USUAL_METRICS), *metrics_of("regression")
    if chosen is None:
        chosen = recorded if len(recorded) <= len(_RARE_CLASS_METRICS) else suited
    return list(dict.fromkeys([headline, *(key for key in chosen if key in recorded)]))


def shown_metrics(result: RunData | None, task: Task | None = None) -> list[str]:
    """``task`` is the stream's, as far as it is known before there is a result."""
    if result is None:
        return list(metrics_of(task) if task == "regression" else USUAL_METRICS)
    return choose_metrics(result.metric, result.session.view.columns, result.metrics, result.has_rare_class)


def metric_column(key: str) -> Column:
    metric = METRICS[key]
    return Column(metric.title, metric.help, higher_is_better=metric.higher_is_better)


def learner_columns(result: RunData | None, task: Task | None = None) -> list[Column]:
    headline, *others = map(metric_column, shown_metrics(result, task))
    intervals = (_RUNNING_RISK, SEED_SPREAD) if result and result.repeats_share_rows else (_INTERVAL,)
    return [LEARNER, headline, *intervals, _RISK, *others, *_LAST_COLUMNS]


def learner_rows(result: RunData) -> list[Row]:
    """From the best by the headline metric to the worst, and then the learners that have no value of it."""
    keys, rows = shown_metrics(result), []
    for index, (name, learner) in enumerate(zip(result.session.names, result.learners, strict=True)):
        cells = Cell(name), *_score_cells(result, index, keys), Cell(_note(result, index))
        rows.append(Row(cells, index, bool(learner.failure)))
    sign = -1 if METRICS[keys[0]].higher_is_better else 1
    return sorted(rows, key=lambda row: math.inf if (value := row.cells[1].number) is None else sign * value)


def bound_rows(result: RunData) -> list[Row]:
    rows, session = [], result.session
    for name, subject, bound, applicability, value, _, setting in bound_reports(session, result):
        outdated = result.outdated() if session.study else result.outdated_bound(bound)
        reason = f"At {setting}. {applicability.reason}" if setting else applicability.reason
        cells = (
            Cell(name),
            Cell(subject),
            Cell(bound_status(applicability, value)),
            *bound_value_cells(bound, value),
            Cell("; ".join(filter(None, [outdated_note(outdated), reason]))),
        )
        rows.append(Row(cells, None if session.study else session.learner_index(bound), bool(value.violated)))
    return rows


def bound_status(applicability: Applicability, value: BoundValue) -> str:
    return applicability.status_text + (": no guarantee" if value.void else ", vacuous" if value.vacuous else "")


def bound_value_cells(bound: Bound, value: BoundValue) -> list[Cell]:
    """The bound, the measured value, their ratio, and whether the bound was crossed."""
    crossed = {None: "–", False: "no", True: "yes"}[value.violated]
    if value.void and not value.violated:
        crossed = "yes, no violation" if value.void.crossed else "no"
    value = value.displayed
    ratio = finite_or_none(value.ratio_to_measured)
    cells = [
        Cell(_bound_text(bound, value), finite_or_none(value.value)),
        Cell(format_value(value.measured, bound.is_rate), finite_or_none(value.measured)),
        Cell(_ratio_text(ratio), ratio),
    ]
    for point in value.plotted if bound.is_gap else ():
        if point.low is None and point.high is not None and value.value is not None:
            cells = _added_to_error(cells, point.high - value.value)
    return [*cells, Cell(crossed)]


def _added_to_error(gaps: list[Cell], error: float) -> list[Cell]:
    """The cells of a bound whose curve is an error plus a gap: what the plot shows, and then the gaps."""
    limit, measured = (None if cell.number is None else error + cell.number for cell in gaps[:2])
    ratio = BoundValue(limit, measured).ratio_to_measured
    sums = [*(Cell(format_value(side, True), side) for side in (limit, measured)), Cell(_ratio_text(ratio), ratio)]
    return [
        cell if gap.number is None else cell._replace(text=f"{cell.text} (gap {gap.text})")
        for cell, gap in zip(sums, gaps, strict=True)
    ]


def _ratio_text(ratio: float | None) -> str:
    return "–" if ratio is None else f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×"


def _bound_text(bound: Bound, value: BoundValue) -> str:
    """The value, with the numbers that its curves show if those are different."""
    text, others = format_value(value.value, bound.is_rate), []
    for plot, _, low, high, _ in value.plotted:
        if low is not None and high is not None:
            if bound.is_gap:
                return f"{format_value((low + high) / 2, bound.is_rate)} ± {text}"
            others.append(f"lower edge {format_value(low, bound.is_rate)}")
        elif high is not None and not bound.is_gap and (edge := format_value(high, plot != "regret")) != text:
            others.append(f"{edge} as {'regret' if plot == 'regret' else 'a rate'}")
    return f"{text} ({', '.join(others)})" if others else text


def _score_cells(result: RunData, index: int, keys: list[str]) -> list[Cell]:
    learner = result.learners[index]
    intervals = [interval_of_metric(keys[0], result.running_risk(index))] if result.repeats_share_rows else []
    headline, *others = (Cell(METRICS[key].format(value := learner.scores.value(key)), value) for key in keys)
    risk = None if learner.failure else learner.risk.latest
    risk_text = METRICS["mae"].format(risk) if METRICS[keys[0]].task == "regression" else format_value(risk, True)
    tracking = finite_or_none(learner.tracking.score) if learner.tracking else None
    return [
        headline,
        *(_interval_cell(keys[0], interval) for interval in (*intervals, learner.scores.interval(keys[0]))),
        Cell(risk_text + (" (est.)" if learner.risk.estimated and risk is not None else ""), risk),
        *others,
        Cell(format_value(learner.label_share, True), learner.label_share),
        Cell(format_value(tracking, False), tracking),
        time_cell(learner.seconds, learner.compiled),
        Cell("–" if learner.memory is None else format_size(learner.memory), learner.memory),
    ]


def _interval_cell(key: str, interval: tuple[float, float] | None) -> Cell:
    if interval is None:
        return Cell("–")
    low, high = map(METRICS[key].format, interval)
    return Cell(
        f"{low.removesuffix('%')}{' to ' if '-' in low + high or interval[0] < 0 else '–'}{high}",
        interval[1] - interval[0],
    )


def _note(result: RunData, index: int) -> str:
    learner = result.learners[index]
    outdated = outdated_note(result.outdated(result.session.learners[index]))
    if learner.failure:
        return "; ".join(filter(None, [outdated, f"Failed: {learner.failure}"]))
    hints = (f"{name}: {hint.text[0].lower()}{hint.text[1:]}" for name, hint in result.hints(index).items())
    slow = "" if learner.compiled else "† Plain Python: the slow path, so its time is not comparable"
    return "; ".join(filter(None, [outdated, slow, learner.note, *hints]))


def outdated_note(changes: tuple[RevisionChange, ...]) -> str:
    return f"Outdated: the code of {format_changes(change.kind for change in changes)} changed" if changes else ""


def format_seconds(seconds: float) -> str:
    return f"{seconds:,.2f} s" if seconds >= 1 else f"{1000 * seconds:.1f} ms"


def time_cell(seconds: float, is_compiled: bool) -> Cell:
    return Cell(format_seconds(seconds) + ("" if is_compiled else "†"), seconds)


def spread_of(by_repeat: Sequence[float | None] | None, format: Callable[[float], str]) -> str:
    """The standard deviation of the repeats that have a value, if there are two or more."""
    known = [value for value in by_repeat or () if finite_or_none(value) is not None]
    return format(statistics.stdev(map(float, known))) if len(known) > 1 else ""  # type: ignore[arg-type]


def format_size(size: float) -> str:
    if size < 1024:
        return f"{size:.0f} B"
    return f"{size / 2**10:.1f} KiB" if size < 2**20 else f"{size / 2**20:,.1f} MiB"
