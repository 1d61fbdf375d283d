"""A run at one moment. Nothing in it ever changes, so it can cross threads."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftlab.bounds.base import Applicability, Bound
from driftlab.bounds.monitor import BoundValue
from driftlab.core.component import Component
from driftlab.core.schema import Flags, Floats, Integers
from driftlab.learners.core.base import Hint
from driftlab.learners.core.protocol import MemberRecords
from driftlab.numeric.distributions import DriftMagnitude
from driftlab.numeric.running_sums import Grid
from driftlab.session.data_files import Checksums
from driftlab.session.model import Session
from driftlab.session.revisions import RevisionChange, Revisions, changed_revisions, revisions_of
from driftlab.simulation.metrics.classification import Scores, finite_or_none
from driftlab.simulation.metrics.detection import Alarms
from driftlab.simulation.metrics.drift_magnitude import DriftEstimator
from driftlab.simulation.metrics.recovery import Recovery, mean_recovery, recoveries
from driftlab.simulation.metrics.risk import BayesCurve, RiskCurve
from driftlab.simulation.metrics.tracking import Tracking
from driftlab.streams.base import StreamFacts
from driftlab.studies.base import Tables
from driftlab.tables.time_axis import TimeAxis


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
    mistakes: NDArray[Any]
    expert_mistakes: tuple[NDArray[Any], ...]
    risk: RiskCurve
    member_steps: Integers
    members: MemberRecords
    regrets: dict[int, Floats] = field(default_factory=dict, kw_only=True)
    """If it draws its experts: its expected loss less the best sequence's, by the most switches allowed."""
    label_share: float | None = field(default=None, kw_only=True)
    """The share of the labels that it bought, under a budget."""
    tracking: Tracking | None = field(default=None, kw_only=True)
    alarms: Alarms | None = field(default=None, kw_only=True)
    recent_mistakes: Flags | None = field(default=None, kw_only=True)
    """At the steps of ``RunData.recent_scored``."""


class BoundResult(NamedTuple):
    applicability: Applicability
    value: BoundValue


@dataclass(frozen=True, eq=False)
class RunData:
    """What a run has measured. ``to_dict`` gives it as ``driftlab run --json`` does."""

    session: Session = field(repr=False)
    examples: int
    length: int
    guessing_error: float = field(default=0.5, repr=False)
    """The error of guessing."""
    warnings: tuple[str, ...] = ()
    facts: StreamFacts = field(default_factory=StreamFacts, repr=False)
    grid: Grid = field(default_factory=lambda: Grid.for_length(1), repr=False)
    """Its steps include ``examples``."""
    scored: NDArray[Any] = field(default_factory=lambda: np.empty((0, 0)), repr=False)
    last_scored: int | None = field(default=None, repr=False, kw_only=True)
    """The last step at which some repeat was scored."""
    recent_scored: Flags | None = field(default=None, repr=False, kw_only=True)
    """Which of the latest examples up to there were scored, as [repeat, step]."""
    learners: tuple[LearnerResult, ...] = field(default=(), repr=False)
    bounds: tuple[BoundResult, ...] = field(default=(), repr=False)
    drift_magnitude: Callable[[], DriftMagnitude] | None = field(default=None, repr=False)
    """How far the stream moves at the steps of the grid, worked out when first asked for."""
    clock: TimeAxis | None = field(default=None, repr=False)
    drift_estimator: DriftEstimator | None = field(default=None, repr=False, kw_only=True)
    """Estimates of the same, where the laws are not known exactly."""
    bayes: BayesCurve | None = field(default=None, repr=False, kw_only=True)
    tables: Tables = field(default_factory=dict, repr=False)
    """All that a study has. Its ``examples`` and ``length`` count trials."""
    checksums: Checksums = field(default_factory=dict, repr=False, kw_only=True)
    """Those of the data files, as they were read for this run."""
    revisions: Revisions | None = field(default=None, repr=False, kw_only=True)
    """Those of the code that made it."""

    def outdated(self, *parts: Component) -> tuple[RevisionChange, ...]:
        """What has changed in the code since the run: of all its kinds, or of these parts and the stream."""
        if self.revisions is None:
            return ()
        return changed_revisions(self.revisions, revisions_of((self.session.stream, *parts) if parts else self.session))

    def outdated_bound(self, bound: Bound) -> tuple[RevisionChange, ...]:
        return self.outdated(bound, self.session.learners[self.session.learner_index(bound)])

    def with_session(self, session: Session) -> "RunData":
        """The same run under the names and looks of a session that has the same results."""
        return replace(self, session=session)

    def worked_formula(self, index: int) -> tuple[str, ...]:
        """A bound's formula with the numbers of the latest step, as lines of LaTeX."""
        bound, (_, reading) = self.session.bounds[index], self.bounds[index]
        if finite_or_none(reading.value) is None:
            return ()
        situation = self.session.bound_context(self.session.learner_index(bound), self.length)
        return bound.worked_formula(situation, reading)

    def hints(self, index: int) -> dict[str, Hint]:
        return self.session.learners[index].hints(self.session.hint_context(index))

    def recoveries(self, index: int) -> list[Recovery]:
        trace = self.learners[index]
        noises = [one.at for one in self.session.interventions if one.kind == "noise"]
        steps, drifts = self.grid.steps, self.facts.drifts
        return [] if trace.failure else recoveries(steps, trace.mistakes, self.scored, drifts, noises)

    def to_dict(self) -> dict[str, Any]:
        if self.session.study:
            tables = {name: {key: _listed(table[key]) for key in table} for name, table in self.tables.items()}
            warnings = {"warnings": list(self.warnings)} if self.warnings else {}
            return {"study": self.session.study.kind, "tables": tables, **warnings, **_marked(self.outdated())}
        return {
            "examples": self.examples,
            "stream": {"gamma": self.facts.gamma, "drifts": list(self.facts.drifts)},
            "bayes_error": self.bayes and {"value": self.bayes.latest, "estimated": self.bayes.estimated},
            "learners": [self._learner(index) for index in range(len(self.learners))],
            "bounds": [self._bound(index) for index in range(len(self.bounds))],
            "warnings": list(self.warnings),
            **_marked(self.outdated()),
        }

    def _learner(self, index: int) -> dict[str, Any]:
        trace, found = self.learners[index], self.recoveries(index)
        return {
            "name": self.session.names[index],
            **trace.scores._asdict(),
            "error_ci": trace.scores.error_ci and list(trace.scores.error_ci),
            "risk": None if trace.failure else trace.risk.latest,
            "risk_estimated": trace.risk.estimated,
            "labels": trace.label_share,
            "tracking": trace.tracking
            and {key: finite_or_none(value) for key, value in trace.tracking._asdict().items()},
            "alarms": trace.alarms.alarms.tolist() if trace.alarms else [],
            "warnings": trace.alarms.warnings.tolist() if trace.alarms else [],
            "detection": trace.alarms.detection._asdict() if trace.alarms and not trace.failure else None,
            "recovery": mean_recovery(found),
            "recoveries": [each._asdict() for each in found],
            "seconds": trace.seconds,
            "memory": trace.memory,
            "digest": None if trace.failure else trace.prediction_hash,
            "compiled": trace.compiled,
            "failure": trace.failure,
            "remark": trace.note,
            "bound_minimisers": {name: hint.value for name, hint in self.hints(index).items()},
            **_marked(self.outdated(self.session.learners[index])),
        }

    def _bound(self, index: int) -> dict[str, Any]:
        bound, (verdict, reading) = self.session.bounds[index], self.bounds[index]
        return {
            "kind": bound.kind,
            "learner": bound.learner,
            "status": verdict.status,
            "reason": verdict.reason,
            "void_after": verdict.until,
            "value": finite_or_none(reading.value),
            "measured": finite_or_none(reading.measured),
            "violated": reading.violated,
            "vacuous": reading.vacuous,
            "tightness": finite_or_none(reading.ratio_to_measured),
            "terms": {name: finite_or_none(value) for name, value in reading.terms.items()},
            "assumptions": [{"text": one.text, "holds": one.holds} for one in verdict.assumptions],
            "worked": list(self.worked_formula(index)),
            **_marked(self.outdated_bound(bound)),
        }


def _marked(found: tuple[RevisionChange, ...]) -> dict[str, Any]:
    return {"outdated": [change._asdict() for change in found]} if found else {}


def _listed(column: NDArray[Any]) -> list[Any]:
    return [value if isinstance(value, str) or finite_or_none(value) is not None else None for value in column.tolist()]
