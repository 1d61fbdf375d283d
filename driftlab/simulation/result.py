"""A run's measurements at one step, as plain data. They are immutable, so they can cross threads."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftlab.bounds.base import Applicability, Bound
from driftlab.bounds.monitor import BoundValue, VoidValue
from driftlab.bounds.names import bound_names
from driftlab.core.component import Component
from driftlab.core.errors import InputError
from driftlab.core.schema import Flags, Floats, Integers, Task
from driftlab.learners.core.base import Hint
from driftlab.learners.core.protocol import MemberRecords
from driftlab.metrics import selection
from driftlab.metrics.registry import METRICS
from driftlab.numeric.distributions import DriftMagnitude
from driftlab.numeric.history import History
from driftlab.numeric.running_sums import Bits, Grid
from driftlab.numeric.targets import TargetSeries
from driftlab.session.checksums import Checksums, without_outdated_warnings
from driftlab.session.model import Session
from driftlab.session.revisions import RevisionChange, Revisions, changed_revisions, revisions_of
from driftlab.simulation.metrics.classification import finite_or_none
from driftlab.simulation.metrics.detection import Alarms
from driftlab.simulation.metrics.drift_magnitude import DriftEstimator
from driftlab.simulation.metrics.guarantees import LOSS_OF_METRIC, Guarantees, Pair
from driftlab.simulation.metrics.ranking import ScoreSample
from driftlab.simulation.metrics.recovery import Recovery, mean_recovery, recoveries
from driftlab.simulation.metrics.risk import BayesCurve, RiskCurve
from driftlab.simulation.metrics.scores import Scores
from driftlab.simulation.metrics.tracking import Tracking
from driftlab.streams.base import StreamFacts
from driftlab.streams.steering import Intervention
from driftlab.streams.table_stream import TableStream
from driftlab.studies.base import Tables
from driftlab.tables.time_axis import TimeAxis

_SET_FIGURES = "miss_rate", "mean_size", "empty_share", "infinite_share"


@dataclass(frozen=True, eq=False)
class LearnerResult:
    """One learner's part of a result. Running totals are [grid point, repeat], and stop where it failed."""

    scores: Scores
    seconds: float
    memory: float | None
    prediction_hash: str
    compiled: bool
    failure: str | None
    note: str
    losses: NDArray[Any]
    """The mistakes, or in regression the absolute errors."""
    expert_losses: tuple[NDArray[Any], ...]
    risk: RiskCurve
    member_steps: Integers
    members: MemberRecords
    regrets: dict[int, Floats] = field(default_factory=dict)
    """If it samples its experts: its expected loss less the best sequence's, by the most switches allowed."""
    label_share: float | None = None
    """The share of the labels that it queried, under a budget."""
    tracking: Tracking | None = None
    alarms: Alarms | None = None
    recent_mistakes: Flags | None = None
    """At the steps of ``RunData.recent_scored``."""
    mistake_bits: Bits | None = None
    """Which of all the examples were mistakes, if the stream has a clock."""
    histories: dict[str, History] = field(default_factory=dict)
    """What the metrics and panels need, by statistic. ``simulation.curves`` reads these and the sample."""
    score_sample: ScoreSample | None = None
    predictions: Floats | None = None
    """In regression: the first repeat's mean prediction in each interval of ``RunData.targets``."""


class LabelDelays(NamedTuple):
    """The seconds from an example to its label, on a stream with label times."""

    median: float
    shortest: float
    longest: float
    outstanding: int
    """How many examples have no label yet at the time of the run's last."""


class BoundResult(NamedTuple):
    applicability: Applicability
    value: BoundValue


@dataclass(frozen=True, eq=False, repr=False)
class RunData:
    """What a run has measured. ``driftlab.Result`` adds data frames to it."""

    session: Session
    examples: int
    length: int
    label: str = ""
    """The name of the predicted column. Results saved by release 0.1 may not know it."""
    task: Task = "classification"
    classes: tuple[str, ...] = ()
    """Their names, which release 0.1 did not save."""
    positive: int | None = None
    """The class that precision, recall and the areas are about. With none, they are macro averages."""
    has_rare_class: bool = False
    metrics: tuple[str, ...] = ("error",)
    """The keys of those that were recorded."""
    guessing_error: float = 0.5
    warnings: tuple[str, ...] = ()
    facts: StreamFacts = field(default_factory=StreamFacts)
    grid: Grid = field(default_factory=lambda: Grid.for_length(1))
    """Its steps include ``examples``."""
    scored: NDArray[Any] = field(default_factory=lambda: np.empty((0, 0)))
    last_scored: int | None = None
    """The last step at which some repeat was scored."""
    recent_scored: Flags | None = None
    """Which of the latest examples up to that step were scored, as [repeat, step]."""
    scored_bits: Bits | None = None
    """Which of all the examples were scored, if the stream has a clock."""
    learners: tuple[LearnerResult, ...] = ()
    bounds: tuple[BoundResult, ...] = ()
    guarantees: Guarantees | None = None
    """The confidence sequences of a run on a table. Release 0.1 had none."""
    drift_magnitude: Callable[[], DriftMagnitude] | None = None
    """How far the distribution moves at the steps of the grid, computed when first asked for."""
    drift_estimator: DriftEstimator | None = None
    """Estimates of the same, where the distributions are not known exactly."""
    time_axis: TimeAxis | None = None
    label_delays: LabelDelays | None = None
    bayes: BayesCurve | None = None
    targets: TargetSeries | None = None
    """In regression: the first repeat's, in intervals whose length depends only on that of the run."""
    tables: Tables = field(default_factory=dict)
    """A study's results. Its ``examples`` and ``length`` count trials."""
    checksums: Checksums = field(default_factory=dict)
    """The data files' checksums, as they were read for this run."""
    revisions: Revisions | None = None
    """The revisions of the kinds and libraries that ran."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}(examples={self.examples}, length={self.length}, warnings={self.warnings})"

    @property
    def is_regression(self) -> bool:
        return self.task == "regression"

    @property
    def interventions(self) -> tuple[Intervention, ...]:
        """The session's, with whole steps in place of dates."""
        return self.session.resolved(self.time_axis).interventions

    @property
    def default_metric(self) -> str:
        """The metric that suits the data, among those that some learner has."""
        available = {key for learner in self.learners for key in learner.scores.values}
        return selection.default_metric(self.has_rare_class, available, self.task)

    @property
    def metric(self) -> str:
        """The headline metric: the view's, if it was recorded."""
        chosen = self.session.view.metric
        return chosen if chosen and chosen in self.metrics else self.default_metric

    @property
    def repeats_share_rows(self) -> bool:
        """If so, the repeats differ only by their seeds, and their spread says nothing of sampling error."""
        return isinstance(self.session.stream, TableStream)

    def running_risk(self, index: int) -> tuple[float, float] | None:
        """The 95% interval, at all steps at once, for a learner's mean probability of a mistake on a table."""
        return self.guarantees.running_risks[index] if self.guarantees and not self.learners[index].failure else None

    @property
    def leading_pair(self) -> Pair | None:
        """The best two learners by the headline metric, with its loss if that is covered, or else the task's."""
        histories = self.guarantees.histories if self.guarantees else {}
        for key in (self.metric, selection.basic_metric(self.task)):
            values = {index: learner.scores.value(key) for index, learner in enumerate(self.learners)}
            known = {index: value for index, value in values.items() if value is not None}
            ranked = sorted(known, key=known.__getitem__, reverse=METRICS[key].higher_is_better)
            loss = LOSS_OF_METRIC.get(key, "sign" if self.is_regression else "zero-one")
            if len(ranked) > 1 and loss in histories and histories[loss].latest[0, 0] > 0:
                return Pair(ranked[0], ranked[1], loss)
        return None

    def require_metric(self, key: str) -> None:
        """Raise ``InputError``, with a fix, if a metric was not recorded."""
        selection.require_task(key, self.task, ("view", "metric"))
        if key not in self.metrics and key in self.session.metrics_for(self.task):
            raise InputError(f"these saved results do not hold {METRICS[key].title}; run the session again")
        selection.require_recorded(key, self.metrics)

    def outdated(self, *parts: Component) -> tuple[RevisionChange, ...]:
        """What has changed in the code since the run: of all its kinds, or of these parts and the stream."""
        if self.revisions is None:
            return ()
        return changed_revisions(self.revisions, revisions_of((self.session.stream, *parts) if parts else self.session))

    def outdated_bound(self, bound: Bound) -> tuple[RevisionChange, ...]:
        learners = dict(zip(self.session.names, self.session.learners, strict=True))
        return self.outdated(bound, *(learners[name] for name in bound.learner_names.values()))

    def with_session(self, session: Session) -> "RunData":
        """The same run, with the names and view settings of a session that has the same results."""
        return without_outdated_warnings(replace(self, session=session), session.stream)

    def with_computed_scores(self) -> "RunData":
        return replace(self, learners=tuple(replace(each, scores=each.scores.computed()) for each in self.learners))

    def worked_formula(self, index: int) -> tuple[str, ...]:
        """A bound's formula with the numbers of the latest step, as lines of LaTeX."""
        bound, bound_value = self.session.bounds[index], self.bounds[index].value.displayed
        if finite_or_none(bound_value.value) is None:
            return ()
        context = self.session.bound_context(self.session.learner_index(bound), self.length)
        return bound.worked_formula(context, bound_value)

    def hints(self, index: int) -> dict[str, Hint]:
        """The settings that minimise a bound on the 0/1 loss."""
        return {} if self.is_regression else self.session.learners[index].hints(self.session.hint_context(index))

    def recoveries(self, index: int) -> list[Recovery]:
        learner = self.learners[index]
        noise_steps = [change.step for change in self.interventions if change.kind == "noise"]
        totals = self.grid.steps, learner.losses, self.scored
        return [] if learner.failure else recoveries(*totals, self.facts.drifts, noise_steps, self.is_regression)

    def to_dict(self) -> dict[str, Any]:
        """The result as ``driftlab run --json`` prints it."""
        if self.session.study:
            tables = {name: {key: _json_column(table[key]) for key in table} for name, table in self.tables.items()}
            warnings = {"warnings": list(self.warnings)} if self.warnings else {}
            return {"study": self.session.study.kind, "tables": tables, **warnings, **_outdated_entry(self.outdated())}
        return {
            "examples": self.examples,
            "metric": self.metric,
            "stream": {
                **({"name": name} if (name := self.session.stream.given_name) else {}),
                "label": self.label or None,
                "task": self.task,
                "positive": None if self.positive is None else self.classes[self.positive],
                "gamma": self.facts.gamma,
                "drifts": list(self.facts.drifts),
            },
            "label_delays": self.label_delays and self.label_delays._asdict(),
            "bayes_error": self.bayes and {"value": self.bayes.latest, "estimated": self.bayes.estimated},
            "learners": [self._learner_dict(index) for index in range(len(self.learners))],
            "comparison": self._comparison_dict(),
            "bounds": [self._bound_dict(index) for index in range(len(self.bounds))],
            "warnings": list(self.warnings),
            **_outdated_entry(self.outdated()),
        }

    def _comparison_dict(self) -> dict[str, Any] | None:
        if not self.guarantees or not (pair := self.leading_pair):
            return None
        sequence = self.guarantees.difference(*pair)
        return {
            "learner": self.session.names[pair.learner],
            "against": self.session.names[pair.against],
            "loss": pair.loss,
            "difference": float(sequence.mean),
            "interval": list(map(float, sequence.interval())),
            "e_value": sequence.e_value(),
            "alpha": sequence.alpha,
        }

    def _learner_dict(self, index: int) -> dict[str, Any]:
        learner, recovery_list = self.learners[index], self.recoveries(index)
        return {
            "name": self.session.names[index],
            **{key: learner.scores.value(key) for key in METRICS},
            "error_ci": learner.scores.error_ci and list(learner.scores.error_ci),
            "mae_ci": (interval := learner.scores.interval("mae")) and list(interval),
            "running_risk": (interval := self.running_risk(index)) and list(interval),
            "risk": None if learner.failure else learner.risk.latest,
            "risk_estimated": learner.risk.estimated,
            "labels": learner.label_share,
            "tracking": learner.tracking and _finite_values(learner.tracking._asdict()),
            "alarms": learner.alarms.alarms.tolist() if learner.alarms else [],
            "warnings": learner.alarms.warnings.tolist() if learner.alarms else [],
            "detection": learner.alarms.detection.to_dict() if learner.alarms and not learner.failure else None,
            "recovery": mean_recovery(recovery_list),
            "recoveries": [recovery._asdict() for recovery in recovery_list],
            "seconds": learner.seconds,
            "memory": learner.memory,
            "digest": None if learner.failure else learner.prediction_hash,
            "compiled": learner.compiled,
            "failure": learner.failure,
            "remark": learner.note,
            "bound_minimisers": {name: hint.value for name, hint in self.hints(index).items()},
            **_outdated_entry(self.outdated(self.session.learners[index])),
        }

    def _bound_dict(self, index: int) -> dict[str, Any]:
        bound, (applicability, bound_value) = self.session.bounds[index], self.bounds[index]
        return {
            "kind": bound.kind,
            "name": bound_names(self.session.bounds)[index],
            **{key: getattr(bound, key) for key in bound.learner_fields},
            "status": applicability.status,
            "reason": applicability.reason,
            "void_after": applicability.until,
            "value": finite_or_none(bound_value.value),
            "measured": finite_or_none(bound_value.measured),
            "interval": bound_value.interval and list(bound_value.interval),
            "e_value": finite_or_none(bound_value.e_value),
            **{key: finite_or_none(bound_value.sets and getattr(bound_value.sets, key)) for key in _SET_FIGURES},
            "violated": bound_value.violated,
            "vacuous": bound_value.vacuous,
            "tightness": finite_or_none(bound_value.ratio_to_measured),
            "plotted": [point._asdict() for point in bound_value.plotted],
            "void_curve": bound_value.void and _void_dict(bound_value.void),
            "terms": _finite_values(bound_value.terms),
            "assumptions": [{"text": item.text, "holds": item.holds} for item in applicability.assumptions],
            "worked": list(self.worked_formula(index)),
            **_outdated_entry(self.outdated_bound(bound)),
        }


def _void_dict(void: VoidValue) -> dict[str, Any]:
    numbers = {"value": finite_or_none(void.value), "measured": finite_or_none(void.measured)}
    return {"guarantee": False, **numbers, "crossed": void.crossed}


def _outdated_entry(changes: tuple[RevisionChange, ...]) -> dict[str, Any]:
    return {"outdated": [change._asdict() for change in changes]} if changes else {}


def _finite_values(values: Mapping[str, float]) -> dict[str, float | None]:
    return {name: finite_or_none(value) for name, value in values.items()}


def _json_column(column: NDArray[Any]) -> list[Any]:
    return [value if isinstance(value, str) or finite_or_none(value) is not None else None for value in column.tolist()]
