"""One learner's progress through a run."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from driftlab.bounds.monitor import BoundMonitor
from driftlab.core.errors import format_exception
from driftlab.core.schema import Flags, Floats, Labels
from driftlab.learners.core.base import Learner
from driftlab.learners.core.label_budget import LabelBudget, create_label_budget
from driftlab.learners.core.protocol import BlockLearner, BuildContext, note, preview
from driftlab.numeric import rng
from driftlab.numeric.running_sums import Grid, RunningSums
from driftlab.session.run import Run
from driftlab.simulation.engine.shards import RepeatShards, divisible
from driftlab.simulation.engine.thread_pool import SERIAL, ThreadPool
from driftlab.simulation.metrics.classification import Scores, finite_or_none, scores
from driftlab.simulation.metrics.detection import AlarmRecorder
from driftlab.simulation.metrics.recorder import Recorder
from driftlab.simulation.metrics.risk import RiskRecorder
from driftlab.simulation.metrics.tracking import WeightChangeHook, fit_odometer, tracking
from driftlab.simulation.result import LearnerResult
from driftlab.streams.base import Source, StreamFacts


class RunContext(NamedTuple):
    """What all the lanes of a run have in common."""

    run: Run
    context: BuildContext
    grid: Grid
    source: Source
    stream: StreamFacts
    purse: LabelBudget | None
    """It buys labels at random for all learners that do not choose their own."""
    cores: int
    """The most that one learner's repeats are shared among."""


def label_purse(run: Run, classes: int) -> LabelBudget:
    return create_label_budget(run.budget, rng.keys(run.seed, run.repeats, "labels"), classes)


class LearnerRun:
    """Whatever goes wrong in a learner stops here, as its ``failure``, and the other lanes go on."""

    def __init__(self, learner: Learner, watches: list[BoundMonitor], course: RunContext) -> None:
        run, context, grid, stream = course.run, course.context, course.grid, course.stream
        self.failure: str | None = None
        self._watches = watches
        facts = learner.facts()
        switches = [watch.switches for watch in watches if watch.switches is not None]
        switches = switches or ([len(stream.drifts)] if facts.shared_weight else [])
        self._recorder = Recorder(grid, context.slots, context.classes, facts, switches)
        self._alarms = AlarmRecorder(grid, context.slots, stream, run.delay) if facts.detects else None
        self._risk = RiskRecorder(grid.steps[:0])
        self._seconds = 0.0
        self._team: RepeatShards | None = None
        self._odometer: WeightChangeHook | None = None
        self._chooses = run.budget < 1 and run.spend == "uncertain"
        self._purse = label_purse(run, context.classes) if self._chooses else course.purse
        with self._guard():
            self._build(learner, course)

    def _build(self, learner: Learner, course: RunContext) -> None:
        """Make the learner's models, show them to all that follow them, and compile them."""
        run, source = course.run, course.source
        # Chance is keyed on the kind alone, so that a learner's name, position and company change nothing, and
        # neither does a parameter that a later version adds.
        context = replace(course.context, keys=rng.keys(run.seed, run.repeats, learner.seed_role))
        frugal = functools.partial(learner.active_model, budget=self._purse) if self._chooses and self._purse else None
        # An odometer and a purse are kept for all repeats at once.
        together = frugal or run.penalty is not None or not divisible(learner)
        self._team = team = RepeatShards(frugal or learner.model, context, 1 if together else course.cores)
        self._odometer = fit_odometer(team.models[0], run.repeats, run.penalty)
        for watch in self._watches:
            watch.attach(team.models[0], source)
        if source.truth:
            every_step = any(watch.needs_risk_per_step for watch in self._watches)
            self._risk = RiskRecorder(team.examine(source.truth, course.grid, every_step))
        team.advance(*context.empty_block(), np.empty(0, np.int64), SERIAL)

    @property
    def model(self) -> BlockLearner | None:
        """The one that has the first repeat, unless the learner has failed."""
        return self._team.models[0] if self._team else None

    @property
    def compiled(self) -> bool:
        return self.model is None or self.model.compiled

    def preview(self, x: Floats) -> None:
        with self._guard():
            preview(self.model, x)

    def advance(self, x: Floats, y: Labels, bought: Labels, truth: Labels, scored: Flags, crew: ThreadPool) -> None:
        if (team := self._team) is None:
            return
        with self._guard():
            record_at = self._recorder.record_at(y.shape[1])
            outcome, risks = team.advance(x, y if self._chooses else bought, record_at, crew)
            self._seconds = team.seconds
            evidence = self._recorder.record(outcome, truth, scored)
            if self._alarms and outcome.signals is not None:
                self._alarms.add(outcome.signals)
            if risks:
                evidence = evidence._replace(risks=self._risk.record(risks), last_risk=self._risk.last)
            for watch in self._watches:
                if evidence.start < watch.until:
                    watch.observe(evidence)

    def follow(self, stream: StreamFacts) -> None:
        if self._alarms:
            self._alarms.follow(stream)

    def predict_probe(self, x: Floats) -> Labels | None:
        with self._guard():
            if self._team and not self._risk.curve().known:
                return self._team.predict(x)
        return None

    def trace(self, no_change_mistakes: Any, majority_mistakes: Any) -> LearnerResult:
        recorder, memory, remark = self._recorder, None, ""
        with self._guard():
            if self._team:
                memory, remark = finite_or_none(self._team.models[0].memory_bytes()), self._team.note()
                remark = remark or (note(self._purse) if self._chooses else "")
        # The step at which a learner failed is no point of the result's grid.
        totals = RunningSums.recorded if self.failure else RunningSums.to_date
        mistakes = totals(recorder.mistakes)
        return LearnerResult(
            Scores() if self.failure else scores(recorder.tally, no_change_mistakes, majority_mistakes),
            max(self._seconds - sum(watch.seconds for watch in self._watches), 0.0),
            memory,
            recorder.digest(),
            self.compiled,
            self.failure,
            remark,
            mistakes,
            tuple(map(totals, recorder.experts)),
            self._risk.curve(),
            *recorder.members(),
            label_share=self._purse.queried_fraction() if self._purse else None,
            regrets={switches: rows[: len(mistakes)] for switches, rows in recorder.regrets().items()},
            recent_mistakes=None if self.failure else recorder.recent_mistakes.flags,
            tracking=tracking(self._odometer, recorder.tally) if self._odometer and not self.failure else None,
            alarms=self._alarms.recorded() if self._alarms else None,
        )

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            self.failure = format_exception(error)
            self._team = None
