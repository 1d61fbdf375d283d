"""The loop that takes all learners and repeats through a stream, in lockstep."""

import functools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from driftlab.bounds.base import guessing_error
from driftlab.core.errors import InputError
from driftlab.core.progress import ProgressCallback, no_progress
from driftlab.core.schema import UNLABELLED, Floats, Labels
from driftlab.learners.core.label_budget import mask_unqueried
from driftlab.learners.core.protocol import BuildContext
from driftlab.numeric import rng
from driftlab.numeric.distributions import DistributionsAt, DriftMagnitude, exact_drift_magnitude
from driftlab.numeric.running_sums import Grid, RecentFlags, RunningSums
from driftlab.session.data_files import ChecksumRecord, references
from driftlab.session.model import Session
from driftlab.session.revisions import revisions_of
from driftlab.simulation.engine.block_size import Blocks
from driftlab.simulation.engine.bound_checks import Checks
from driftlab.simulation.engine.inspection import Recent, SimulationView
from driftlab.simulation.engine.learner_run import LearnerRun, RunContext, label_purse
from driftlab.simulation.engine.limits import require_room
from driftlab.simulation.engine.lookahead import Lookahead
from driftlab.simulation.engine.probe import Probe, probe_warnings
from driftlab.simulation.engine.source_proxy import SourceProxy
from driftlab.simulation.engine.study_run import StudyRun
from driftlab.simulation.engine.thread_pool import SERIAL, ThreadPool, worker_count
from driftlab.simulation.metrics.baselines import KappaBaselines
from driftlab.simulation.metrics.drift_magnitude import DriftEstimator
from driftlab.simulation.result import RunData
from driftlab.streams.base import Source, StreamFacts
from driftlab.streams.outliers import OutlierClipper
from driftlab.streams.steering import sort_interventions

_WATCHED_SECONDS, HEADLESS_BLOCK_SECONDS = 0.1, 0.25
# Small enough to stay in the processor's cache.
_PIECE_BYTES = 4 << 20
_PIECES_A_BLOCK = 16
# Each part of a learner's work costs some Python, which cannot run side by side.
_PARTS_A_WORKER = 4
_FIRST_BLOCK = 256


class Simulation:
    """A run that its owner moves on a block at a time. Creating it reads the data and compiles the learners."""

    def __init__(
        self,
        session: Session,
        report: ProgressCallback = no_progress,
        block_seconds: float = _WATCHED_SECONDS,
        workers: int = 1,
    ) -> None:
        """``workers`` is the size of the crew that it will be given."""
        run = session.run
        self.session, self._watched = session, block_seconds < HEADLESS_BLOCK_SECONDS
        self._data = ChecksumRecord(references(session), session.require_checksums, report)
        # All is set up for the unsteered stream and then steered, so that a replay is the same as a live run.
        self._feed = SourceProxy(session.model_copy(update={"interventions": ()}).open_stream(report))
        self._data.narrow_to(references(session.learners))
        source, steered = self._feed.relayed(), session.steer_stream(self._feed.plain)
        self.length = source.length
        self.position = 0
        self._revisions = revisions_of(session)
        self._unscored = run.unscored
        self._facts = session.stream.facts(self.length).with_changes(source.injected)
        context = _checked_setup(session, source, self._facts)

        self._grid = Grid.for_length(self.length)
        self._scored = RunningSums(self._grid.steps, run.repeats)
        self._recent_scored = RecentFlags(self._grid.steps, run.repeats)
        self._survey: DriftEstimator | None = None
        self._purse = label_purse(run, context.classes) if run.budget < 1 else None
        self._checks = Checks(session, self._facts, self.length, context.classes, self._grid.steps)
        cores = min(workers, -(-_PARTS_A_WORKER * workers // len(session.learners)))
        self._lanes = self._line_up(
            RunContext(run, context, self._grid, source, self._facts, self._purse, cores), report
        )
        self._rivals, self._recent = KappaBaselines(context), Recent(len(source.schema.features))
        sitters = [lane.predict_probe for lane in self._lanes]
        self._probe = Probe(source, self._facts, run, sitters) if run.probe and source.oracle else None
        self._plan_reading(source, block_seconds, workers)
        self._follow(session, steered)

    def _line_up(self, course: RunContext, report: ProgressCallback) -> list[LearnerRun]:
        lanes, stages = [], len(self.session.learners) + 1
        for index, learner in enumerate(self.session.learners):
            report(f"Preparing {learner.label}", index / stages)
            lanes.append(LearnerRun(learner, self._checks.watches(index), course))
        report("Preparing the scores", len(lanes) / stages)
        return lanes

    def _plan_reading(self, source: Source, block_seconds: float, workers: int) -> None:
        """Whether the stream is read ahead of the run, and how much of it at a time."""
        run = self.session.run
        facts = [part.facts() for learner in self.session.learners for _, part in learner.tree()]
        ahead = any(each.looks_ahead for each in facts)
        self._clipper = OutlierClipper(source)
        source = replace(source, read=self._clipper)
        self._lookahead = Lookahead(source, run.batch, self._lanes) if ahead else None
        self._read = (self._lookahead or source).read
        self._piece = max(_PIECE_BYTES // (8 * run.repeats * (len(source.schema.features) + 2)), 1)
        self._blocks = Blocks(
            block_seconds,
            first=_FIRST_BLOCK // run.repeats if all(lane.compiled for lane in self._lanes) else 1,
            largest=self._piece * (_PIECES_A_BLOCK if workers > 1 else 1),
            chunk=min(
                (each.chunk_length(run.batch, self.length) for each in facts if each.chunked), default=self.length
            ),
        )

    @property
    def finished(self) -> bool:
        return self.position == self.length

    @property
    def earliest_intervention(self) -> int:
        """The earliest step for an intervention: the number of examples that some learner has been shown."""
        return self.position + (self._lookahead.ahead if self._lookahead else 0)

    def advance(self, limit: int | None = None, crew: ThreadPool = SERIAL) -> None:
        """Run one block, which ends at step ``limit`` at the latest."""
        end = self.length if limit is None else min(limit, self.length)
        if end <= self.position:
            return
        end = min([end, *self._checks.ends(self.position)])
        if self._probe:
            self._probe.move_on()
            end = min(end, self._probe.next_step)
        count = self._blocks.begin(self.position, end)
        end = self.position + count
        probe = self._probe if self._probe and end in (self._probe.next_step, limit) else None
        # A probe comes before the block's last example, and its time says nothing of how long a block may be.
        if count := count - bool(probe):
            self._run_to(self.position + count, crew)
            self._blocks.end(count)
        if probe:
            probe.measure(end)
            self._run_to(end, crew)
        if self._watched and self._probe and self._survey:
            # A probe opens the drift panel, which would otherwise do this work in the window's thread.
            self._survey.up_to(self.position)

    def _run_to(self, end: int, crew: ThreadPool) -> None:
        piece = None
        while self.position < end:
            piece = self._take(*piece or self._read(self.position, min(self._piece, end - self.position)), end, crew)

    def _take(self, x: Floats, y: Labels, end: int, crew: ThreadPool) -> tuple[Floats, Labels] | None:
        """Take all learners through a piece of a block. Meanwhile read the next, if there are threads to spare."""
        truth = y
        if self.position < self._unscored:
            truth = y.copy()
            truth[:, : self._unscored - self.position] = UNLABELLED
        scored = np.not_equal(truth, UNLABELLED)
        bought = mask_unqueried(self._purse, y) if self._purse else y
        after = self.position + y.shape[1]

        def own_share() -> tuple[Floats, Labels] | None:
            # Plug-ins stay in this thread, since they need not be safe in several.
            early = after < end and not (crew.alone or self._lookahead)
            following = self._read(after, min(self._piece, end - after)) if early else None
            self._scored.add(scored)
            self._recent_scored.add(scored, scored)
            self._recent.add(x, y)
            self._rivals.advance(x, bought, truth, scored)
            for lane in interpreted:
                lane.advance(x, y, bought, truth, scored, SERIAL)
            return following

        interpreted = [lane for lane in self._lanes if not lane.compiled]
        tasks: list[Callable[[], tuple[Floats, Labels] | None]] = [own_share]
        for lane in self._lanes:
            if lane.compiled:
                tasks.append(functools.partial(lane.advance, x, y, bought, truth, scored, crew))
        following = crew.do(tasks)[0]
        self.position = after
        return following

    def steer(self, session: Session) -> None:
        """Go on under a session that differs only in what it does to the stream from here on."""
        for one in sort_interventions(set(session.interventions) ^ set(self.session.interventions)):
            if one.at < self.earliest_intervention:
                raise InputError(
                    f"it is too late to intervene at {one.at:,}: {self.earliest_intervention:,} examples are drawn"
                )
        self._follow(session, session.steer_stream(self._feed.plain))

    def _follow(self, session: Session, source: Source) -> None:
        facts = session.stream_facts(self.length).with_changes(source.injected)
        self.session, self._facts = session, facts
        self._feed.source = self._source = source
        # A jump is seen only at its own step, so that is measured, with those on either side.
        steps = np.union1d(self._grid.steps, np.array(facts.drifts, np.int64)[:, None] + [0, 1, 2])
        steps = steps[steps <= self.length]
        self._movement = source.truth and functools.cache(functools.partial(exact_drift_magnitude, source.truth, steps))
        earlier, self._survey = self._survey, source.distances and DriftEstimator(source.distances, facts, self.length)
        if earlier and self._survey:
            self._survey.inherit(earlier, self.position)
        self._checks.follow(session)
        for lane in self._lanes:
            lane.follow(facts)
        if self._probe:
            self._probe.follow(source, facts)

    def view(self) -> SimulationView:
        models = tuple(lane.model for lane in self._lanes)
        return SimulationView(self.session, self._source, self.position, self._blocks.spent, self._recent, models)

    def result(self) -> RunData:
        learners = tuple(lane.trace(*self._rivals.mistakes) for lane in self._lanes)
        if self._probe:
            learners = self._probe.with_estimates(learners)
        return RunData(
            self.session,
            self.position,
            self.length,
            guessing_error(len(self._source.schema.classes)),
            self._source.warnings + self._clipper.warnings() + probe_warnings(self.session.run, self._source),
            self._facts,
            self._grid.including(self.position),
            self._scored.to_date(),
            learners,
            self._checks.readings(learners, self.position),
            self._movement and functools.partial(_movement_at, self.position, self._source.truth, self._movement),
            last_scored=self._recent_scored.end,
            recent_scored=self._recent_scored.flags,
            clock=self._source.time_axis,
            drift_estimator=self._survey,
            bayes=self._probe.bayes() if self._probe else None,
            revisions=self._revisions,
            checksums=self._data.checksums(),
        )


def _movement_at(step: int, truth: DistributionsAt | None, on_grid: Callable[[], DriftMagnitude]) -> DriftMagnitude:
    """The movement at the grid's steps, and at this one."""
    known = on_grid()
    if truth is None or step < 2 or step in known.steps:
        return known
    at, pairs = (
        np.searchsorted(known.steps, step),
        zip(known, exact_drift_magnitude(truth, np.array([step])), strict=True),
    )
    return DriftMagnitude(*(np.insert(old, at, new) for old, new in pairs))


def _checked_setup(session: Session, source: Source, facts: StreamFacts) -> BuildContext:
    """What the learners are built for. A run that cannot take place is refused here, before they are built."""
    run, length = session.run, source.length
    if run.batch > 1 and run.batch >= length:
        reason = f"the first batch is not scored, so it must be shorter than the run's {length:,} examples"
        raise InputError(reason, ("run", "batch"))
    keys, gaps = rng.keys(run.seed, run.repeats, "rivals"), source.missing_labels or run.budget < 1
    context = BuildContext(source.schema, keys, run.batch, run.delay, gaps, length, facts.dimension, source.ratio)
    for index, learner in enumerate(session.learners):
        learner.check_all(context, ("learners", index))
    require_room(session.learners, context, run.budget)
    return context


def create_run(
    session: Session, report: ProgressCallback, workers: int = 1, block_seconds: float = _WATCHED_SECONDS
) -> Simulation | StudyRun:
    if session.study:
        return StudyRun(session, session.study, block_seconds)
    return Simulation(session, report, block_seconds, workers)


def run(
    session: Session, workers: int | None = None, *, report: ProgressCallback = no_progress, until: int | None = None
) -> RunData:
    """Run a session to its end, or ``until`` a step, on all cores or on ``workers`` of them.

    Their number changes no result. A learner that fails has its reason in the result; bad input raises ``InputError``.
    """
    return run_until(session, workers, report, until).result()


def run_until(
    session: Session, workers: int | None, report: ProgressCallback, until: int | None
) -> Simulation | StudyRun:
    """What ``run`` takes its result from."""
    workers = worker_count(workers)
    simulation = create_run(session, report, workers, HEADLESS_BLOCK_SECONDS)
    end = simulation.length if until is None else until
    if not 0 < end <= simulation.length:
        raise InputError(f"cannot stop at step {end:,}: the run has steps 1 to {simulation.length:,}")
    with ThreadPool(workers) as crew:
        while simulation.position < end:
            simulation.advance(end, crew)
            report("Running", simulation.position / end)
    return simulation
