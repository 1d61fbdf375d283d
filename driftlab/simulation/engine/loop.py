"""Prequential (test-then-train) evaluation of all of a session's learners and repeats, in lockstep.

The stream is read in blocks. Within a block, each learner predicts an example before it may learn it
(``learners/core/prequential.py``), and its predictions are then scored (``metrics/recorder.py``).
"""

import functools
from dataclasses import replace

from driftlab.bounds.base import guessing_error
from driftlab.core.allocator import keep_freed_memory
from driftlab.core.errors import InputError
from driftlab.core.progress import ProgressCallback, no_progress
from driftlab.core.schema import Floats, Labels
from driftlab.jit.compile_queue import CompileQueue
from driftlab.learners.core.label_budget import mask_unqueried
from driftlab.learners.core.protocol import BuildContext
from driftlab.numeric.running_sums import Grid, PackedFlags, RecentFlags, RunningSums
from driftlab.numeric.targets import IntervalRecorder, TargetSeries
from driftlab.session.checksums import ChecksumRecord, references
from driftlab.session.model import Session
from driftlab.session.revisions import revisions_of
from driftlab.simulation.engine.block_size import BlockSizer
from driftlab.simulation.engine.bound_checks import BoundCheck
from driftlab.simulation.engine.build_context import checked_build_context, is_imbalanced, metric_plan
from driftlab.simulation.engine.inspection import RecentExamples, SimulationView
from driftlab.simulation.engine.label_timing import label_timing
from driftlab.simulation.engine.learner_run import LearnerRun, RunContext, label_budget_for
from driftlab.simulation.engine.prediction_blocks import PredictionBlock, PredictionSink
from driftlab.simulation.engine.probe import NO_GENERATOR_WARNING, Probe
from driftlab.simulation.engine.sources import Lookahead, SourceProxy
from driftlab.simulation.engine.thread_pool import SERIAL, Task, ThreadPool, run_tasks
from driftlab.simulation.metrics.baselines import KappaBaselines
from driftlab.simulation.metrics.deadline import Deadline
from driftlab.simulation.metrics.drift_magnitude import DriftEstimator, ExactDrift
from driftlab.simulation.metrics.guarantees import GuaranteeRecorder
from driftlab.simulation.metrics.scoring import Scorer, Truth
from driftlab.simulation.result import RunData
from driftlab.streams.base import Source
from driftlab.streams.outliers import OutlierClipper, compile_clipping
from driftlab.tables.time_axis import TimeAxis

LIVE_BLOCK_SECONDS, HEADLESS_BLOCK_SECONDS = 0.1, 0.25
_FIRST_BLOCK = 256
# A block is read in pieces that are small enough to stay in the processor's cache.
_PIECE_BYTES = 4 << 20
_PIECES_PER_BLOCK = 16
# Reading a piece and scoring it take several temporary arrays of its size.
_KEPT_BYTES = 4 * _PIECE_BYTES
_PREDICTION_COLUMNS = 6
# Each shard of a learner costs some Python, which cannot run in parallel.
_SHARDS_PER_WORKER = 4
_RANDOM_QUERIES_WARNING = "Labels were queried at random: a regressor has no uncertainty for spend: uncertain to use."
_NOTHING_SCORED_WARNING = "Nothing was scored: no labelled example came after the first target had arrived."

_Piece = tuple[Floats, Labels]


class Simulation:
    """A run that its owner advances a block at a time. Creating it reads the data and compiles the learners."""

    def __init__(
        self,
        session: Session,
        report: ProgressCallback = no_progress,
        block_seconds: float = LIVE_BLOCK_SECONDS,
        workers: int = 1,
        sink: PredictionSink | None = None,
    ) -> None:
        """``workers`` is the size of the thread pool that ``advance`` will be given."""
        keep_freed_memory(_KEPT_BYTES)
        run, self._sink = session.run, sink
        self.session, self._is_live = session, block_seconds < HEADLESS_BLOCK_SECONDS
        self._checksums = ChecksumRecord(references(session), session.require_checksums, report)
        # All is set up for the unsteered stream and then steered, so that a replay is the same as a live run.
        self._proxy = SourceProxy(session.model_copy(update={"interventions": ()}).open_stream(report))
        self._checksums.narrow_to(references(session.learners))
        source, steered = self._proxy.as_source(), session.steer_stream(self._proxy.unsteered)
        self.length, self.position = source.length, 0
        self._revisions = revisions_of(session)
        facts = session.stream.facts(self.length).with_changes(source.injected)
        self._timing = label_timing(run, source)
        context = checked_build_context(session, source, facts, self._timing, writes_predictions=sink is not None)
        self._plan = plan = metric_plan(session, source)

        self._grid = grid = Grid.for_length(self.length)
        self._scored, self._recent_scored = RunningSums(grid.steps, run.repeats), RecentFlags(grid.steps, run.repeats)
        self._all_scored = PackedFlags(self.length, run.repeats) if source.has_clock else None
        self._drift_estimator: DriftEstimator | None = None
        self._budget = label_budget_for(run, context.classes) if run.budget < 1 else None
        self._checks = [BoundCheck(bound, session, facts, source, context, grid.steps) for bound in session.bounds]
        shards = min(workers, -(-_SHARDS_PER_WORKER * workers // len(session.learners)))
        deadline = Deadline(run.deadline, self.length, context.schedule, source.time_axis)
        deadline.check()
        shared = RunContext(run, context, grid, source, facts, self._budget, shards, plan, deadline)
        self._learners = self._build_learners(shared, report)
        scores = [learner.score_kind for learner in self._learners]
        self._guarantees = GuaranteeRecorder(plan, scores, source.is_shuffled) if source.table_rows else None
        self._baselines = KappaBaselines(context, plan.class_grid) if plan.needs("baselines") else None
        self._scorer = Scorer(context, run.unscored)
        self._targets = IntervalRecorder.of_targets(self.length) if context.is_regression else None
        self._recent = RecentExamples(source.schema)
        predictors = [learner.predict_probe for learner in self._learners]
        self._probe = Probe(source, facts, run, predictors) if run.probe and source.oracle else None
        self._set_source(session, steered)
        self._compile(context, workers, report)
        self._plan_reading(source, context.wants_scores, block_seconds, workers)

    def _build_learners(self, shared: RunContext, report: ProgressCallback) -> list[LearnerRun]:
        learners = []
        for index, learner in enumerate(self.session.learners):
            report(f"Preparing {learner.label}", None)
            monitors = [check.monitor for check in self._checks if check.monitor and index in check.learners]
            learners.append(LearnerRun(learner.for_data(shared.build_context), monitors, shared))
        return learners

    def _compile(self, context: BuildContext, workers: int, report: ProgressCallback) -> None:
        """Find what the run needs by giving its parts an empty block, and compile that side by side."""
        queue, (x, y) = CompileQueue(), context.empty_block()
        for learner, run in zip(self.session.learners, self._learners, strict=True):
            with queue.collect(learner.label):
                run.compile(x, y)
        with queue.collect("the metrics"):
            truth = self._scorer.advance(x, y, y)
            if self._baselines:
                self._baselines.advance(y, truth.labels)
            # If all that was in the cache, the rest almost surely is.
            if queue:
                for run in self._learners:
                    run.compile_metrics(truth)
                if self._guarantees:
                    self._guarantees.add([None] * len(self._learners), truth)
                if self._proxy.unsteered.clip_outliers:
                    compile_clipping(x)
        if queue:
            queue.compile(workers, report)
            # A learner that did not compile fails here.
            for run in self._learners:
                run.compile(x, y)

    def _plan_reading(self, source: Source, wants_scores: bool, block_seconds: float, workers: int) -> None:
        """Decide whether the stream is read ahead of the run, and how much of it at a time."""
        run = self.session.run
        parts = [part.facts() for learner in self.session.learners for _, part in learner.tree()]
        self._clipper = OutlierClipper(source)
        source, previews = replace(source, read=self._clipper), [learner.preview for learner in self._learners]
        self._lookahead = Lookahead(source, run.batch, previews) if any(part.looks_ahead for part in parts) else None
        self._read = (self._lookahead or source).read
        scores = len(source.schema.classes) if wants_scores else 0
        self._piece_length = max(_PIECE_BYTES // (8 * run.repeats * max(len(source.schema.features) + 2, scores)), 1)
        if self._sink:
            row_bytes = 8 * run.repeats * len(self._learners) * (len(source.schema.classes) + _PREDICTION_COLUMNS)
            self._piece_length = min(self._piece_length, max(_PIECE_BYTES // row_bytes, 1))
        chunk_lengths = (part.chunk_length(run.batch, self.length) for part in parts if part.chunked)
        self._sizer = BlockSizer(
            block_seconds,
            first=_FIRST_BLOCK // run.repeats if all(learner.compiled for learner in self._learners) else 1,
            largest=self._piece_length * (_PIECES_PER_BLOCK if workers > 1 else 1),
            chunk=min(chunk_lengths, default=self.length),
        )

    @property
    def finished(self) -> bool:
        return self.position == self.length

    @property
    def time_axis(self) -> TimeAxis | None:
        return self._proxy.unsteered.time_axis

    @property
    def earliest_intervention(self) -> int:
        """The earliest step for an intervention: the number of examples that some learner has been shown."""
        return self.position + (self._lookahead.ahead if self._lookahead else 0)

    def advance(self, limit: int | None = None, pool: ThreadPool = SERIAL) -> None:
        """Run one block, which ends at step ``limit`` at the latest."""
        end = self.length if limit is None else min(limit, self.length)
        if end <= self.position:
            return
        # A block also ends where an intervention voids a bound.
        end = min([end, *(until for check in self._checks if (until := check.steered.until or 0) > self.position)])
        if self._probe:
            self._probe.discard_unscheduled()
            end = min(end, self._probe.next_step)
        count = self._sizer.begin(self.position, end)
        end = self.position + count
        probe = self._probe if self._probe and end in (self._probe.next_step, limit) else None
        # A probe comes before the block's last example, and its time says nothing of how long a block may be.
        if count := count - bool(probe):
            self._run_to(self.position + count, pool)
            self._sizer.end(count)
        if probe:
            probe.measure(end)
            self._run_to(end, pool)
        if self._is_live and self._probe and self._drift_estimator:
            # A probe opens the drift panel, which would otherwise do this work in the window's thread.
            self._drift_estimator.up_to(self.position)

    def _run_to(self, end: int, pool: ThreadPool) -> None:
        piece = None
        while self.position < end:
            piece = self._run_piece(*piece or self._read_piece(self.position, end), end, pool)

    def _read_piece(self, start: int, end: int) -> _Piece:
        return self._read(start, min(self._piece_length, end - start))

    def _run_piece(self, x: Floats, y: Labels, end: int, pool: ThreadPool) -> _Piece | None:
        """Take all learners through a piece of a block. Return the next piece, if it was read meanwhile."""
        queried = mask_unqueried(self._budget, y) if self._budget else y
        truth = self._scorer.advance(x, y, queried)
        next_start = self.position + y.shape[1]

        # The pool's threads begin with the slowest learners, and this thread with the quickest.
        compiled = sorted((each for each in self._learners if each.compiled), key=lambda each: -each.seconds_per_task)
        tasks = {learner: learner.tasks(x, y, queried) for learner in compiled}
        learning = [task for learner in compiled for task in tasks[learner]]
        recording = [Task(self._record_examples, x, y, queried, truth)]
        recording += [Task(learner.record, tasks[learner], queried, truth) for learner in reversed(compiled)]
        pool.start(learning + recording)
        # Plug-in learners and streams stay in this thread, since they need not be thread-safe.
        for learner in self._learners:
            if learner not in tasks:
                learner.record(learner.tasks(x, y, queried), queried, truth)
        run_tasks(reversed(learning[pool.threads :]))
        # Reading comes after learning, to keep this thread busy while the others record.
        prefetch = next_start < end and pool.threads and not self._lookahead
        next_piece = self._read_piece(next_start, end) if prefetch else None
        run_tasks(recording)
        for task in recording:
            task.result()

        records = [learner.take_record() for learner in self._learners]
        for check in self._checks:
            check.observe_pair(records, truth.labels)
        if self._guarantees:
            self._guarantees.add(records, truth)
        outputs = [learner.take_output() for learner in self._learners]
        if self._sink:
            kinds = {name: learner.score_kind for name, learner in zip(self.session.names, self._learners, strict=True)}
            self._sink(PredictionBlock(self._proxy.current, kinds, self.position, truth.labels, outputs))
        self.position = next_start
        return next_piece

    def _record_examples(self, x: Floats, y: Labels, queried: Labels, truth: Truth) -> None:
        """Record what is the same for all learners."""
        scored = truth.scored
        self._scored.add(scored)
        self._recent_scored.add(scored, scored)
        if self._all_scored:
            self._all_scored.add(scored)
        if self._targets:
            self._targets.add(truth.labels[0], scored[0])
        self._recent.add(x, y)
        if self._baselines:
            self._baselines.advance(queried, truth.labels)

    def steer(self, session: Session) -> None:
        """Continue under a session that differs only in its interventions from here on."""
        new, old = (set(each.resolved(self.time_axis).interventions) for each in (session, self.session))
        earliest = self.earliest_intervention
        if (step := min((intervention.step for intervention in new ^ old), default=earliest)) < earliest:
            raise InputError(f"it is too late to intervene at {step:,}: {earliest:,} examples are drawn")
        self._set_source(session, session.steer_stream(self._proxy.unsteered))

    def _set_source(self, session: Session, source: Source) -> None:
        resolved = session.resolved(self.time_axis)
        facts = resolved.stream_facts(self.length).with_changes(source.injected)
        self.session, self._facts, self._proxy.current = session, facts, source
        self._exact_drift = source.truth and ExactDrift(source.truth, facts, self._grid)
        previous = self._drift_estimator
        self._drift_estimator = source.distances and DriftEstimator(source.distances, facts, self.length)
        if previous and self._drift_estimator:
            self._drift_estimator.inherit(previous, self.position)
        for check in self._checks:
            check.steer(resolved)
        for learner in self._learners:
            learner.set_stream_facts(facts)
        if self._probe:
            self._probe.set_source(source, facts)

    def view(self) -> SimulationView:
        models, source = tuple(learner.model for learner in self._learners), self._proxy.current
        return SimulationView(self.session, source, self.position, self._sizer.total_seconds, self._recent, models)

    def _regression_warnings(self) -> tuple[str, ...]:
        run = self.session.run
        applies = {
            _RANDOM_QUERIES_WARNING: run.budget < 1 and run.spend == "uncertain",
            _NOTHING_SCORED_WARNING: self.finished and not self._scored.totals.all(),
        }
        return tuple(warning for warning in applies if self._targets and applies[warning])

    def result(self) -> RunData:
        return self.draft_result().with_computed_scores()

    def draft_result(self) -> RunData:
        """For one frame of a live run, which reads few of the final scores. They are computed only if it does."""
        source, drift = self._proxy.current, self._exact_drift
        baselines = self._baselines.mistakes.history() if self._baselines else None
        learners = tuple(learner.result(self._scored.totals, baselines) for learner in self._learners)
        probe_warnings = (NO_GENERATOR_WARNING,) if self.session.run.probe and not self._probe else ()
        warnings = source.warnings + self._timing.warnings + self._clipper.warnings() + probe_warnings
        return RunData(
            self.session,
            self.position,
            self.length,
            label=source.schema.label,
            task=source.schema.task,
            classes=source.schema.classes,
            positive=self._plan.positive,
            has_rare_class=is_imbalanced(source, self._facts),
            metrics=tuple(self._plan.metrics),
            guessing_error=guessing_error(len(source.schema.classes)),
            warnings=warnings + self._regression_warnings(),
            facts=self._facts,
            grid=self._grid.including(self.position),
            scored=self._scored.to_date(),
            last_scored=self._recent_scored.end,
            recent_scored=self._recent_scored.flags,
            scored_bits=self._all_scored.recorded() if self._all_scored else None,
            learners=self._probe.with_estimates(learners) if self._probe else learners,
            bounds=tuple(check.result(learners, self.position) for check in self._checks),
            guarantees=self._guarantees.recorded() if self._guarantees else None,
            drift_magnitude=functools.partial(drift.including, self.position) if drift else None,
            drift_estimator=self._drift_estimator,
            time_axis=source.time_axis,
            label_delays=self._timing.summary,
            bayes=self._probe.bayes() if self._probe else None,
            targets=TargetSeries(*self._targets.recorded().T) if self._targets else None,
            revisions=self._revisions,
            checksums=self._checksums.checksums(),
        )
