"""One learner's progress through a run."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from driftlab import chance
from driftlab.bounds.base import Risks, Watch
from driftlab.learners.base import Learner
from driftlab.learners.protocol import Model, Outcome, Setup, preview, remark
from driftlab.learners.purse import Purse, purse
from driftlab.schema import Flags, Floats, Integers, Labels
from driftlab.session.model import Run
from driftlab.simulation.alarms import AlarmRecorder
from driftlab.simulation.examiner import Examiner
from driftlab.simulation.recorder import Recorder
from driftlab.simulation.result import Trace
from driftlab.simulation.risk import RiskRecorder
from driftlab.simulation.scores import Scores, finite, scores
from driftlab.simulation.tracking import Odometer, fit_odometer, tracking
from driftlab.streams.base import Source, StreamFacts
from driftlab.sums import Grid


class Lane:
    """Whatever goes wrong in a learner stops here, as its ``failure``, and the other lanes go on."""

    def __init__(
        self,
        learner: Learner,
        setup: Setup,
        run: Run,
        grid: Grid,
        source: Source,
        watches: list[Watch],
        stream: StreamFacts,
        shared: Purse | None,
    ) -> None:
        """``shared`` buys labels at random for all learners that do not choose their own."""
        self.failure: str | None = None
        self._watches = watches
        facts = learner.facts()
        switches = [watch.switches for watch in watches if watch.switches is not None]
        switches = switches or ([len(stream.drifts)] if facts.shared_weight else [])
        self._recorder = Recorder(grid, setup.slots, setup.classes, facts, switches)
        self._alarms = AlarmRecorder(grid, setup.slots, stream, run.delay) if facts.detects else None
        self._risk = RiskRecorder(grid.steps[:0])
        self._seconds, self._position = 0.0, 0
        self._model: Model | None = None
        self._examiner: Examiner | None = None
        self._odometer: Odometer | None = None
        # Chance is keyed on the kind alone, so that a learner's name, position and company change nothing, and
        # neither does a parameter that a later version adds.
        setup = replace(setup, keys=chance.keys(run.seed, setup.slots, learner.kind))
        self._chooses = run.budget < 1 and run.spend == "uncertain"
        self._purse = (
            purse(run.budget, chance.keys(run.seed, setup.slots, "labels"), setup.classes) if self._chooses else shared
        )
        with self._guard():
            self._model = (
                learner.frugal_model(setup, self._purse) if self._chooses and self._purse else learner.model(setup)
            )
            self._odometer = fit_odometer(self._model, setup.slots, run.penalty)
            for watch in watches:
                watch.attach(self._model, source)
            if source.truth:
                self._examiner = Examiner(
                    source.truth, self._model, grid, any(watch.needs_every_risk for watch in watches)
                )
                self._risk = RiskRecorder(self._examiner.steps)
            self._run(self._model, *setup.empty_block(), np.empty(0, np.int64))

    @property
    def compiled(self) -> bool:
        return self._model is None or self._model.compiled

    @property
    def model(self) -> Model | None:
        """None once it has failed."""
        return self._model

    def preview(self, x: Floats) -> None:
        with self._guard():
            preview(self._model, x)

    def advance(self, x: Floats, y: Labels, bought: Labels, truth: Labels, scored: Flags) -> None:
        if self._model is None:
            return
        with self._guard():
            # Time on the processor leaves out waiting for the window's drawing, but Windows counts it coarsely.
            clock = time.thread_time if self._model.compiled and sys.platform != "win32" else time.perf_counter
            marks, began = self._recorder.marks(y.shape[1]), clock()
            outcome, risks = self._run(self._model, x, y if self._chooses else bought, marks)
            self._seconds += clock() - began
            self._position += y.shape[1]
            evidence = self._recorder.record(outcome, truth, scored)._replace(risks=risks)
            if self._alarms and outcome.signals is not None:
                self._alarms.add(outcome.signals)
            if risks:
                self._risk.record(risks)
            for watch in self._watches:
                if evidence.start < watch.until:
                    watch.observe(evidence)

    def follow(self, stream: StreamFacts) -> None:
        if self._alarms:
            self._alarms.follow(stream)

    def sit_probe(self, x: Floats) -> Labels | None:
        with self._guard():
            if self._model and not self._risk.curve().known:
                return self._model.predict(x)
        return None

    def trace(self, no_change_mistakes: Any, majority_mistakes: Any) -> Trace:
        recorder, memory, note = self._recorder, None, ""
        with self._guard():
            if self._model:
                memory, note = finite(self._model.footprint()), remark(self._model)
                note = note or (remark(self._purse) if self._chooses else "")
        return Trace(
            Scores() if self.failure else scores(recorder.tally, no_change_mistakes, majority_mistakes),
            max(self._seconds - sum(watch.seconds for watch in self._watches), 0.0),
            memory,
            recorder.digest(),
            self.compiled,
            self.failure,
            note,
            recorder.mistakes.recorded(),
            tuple(sums.recorded() for sums in recorder.experts),
            self._risk.curve(),
            *recorder.members(),
            labels=self._purse.spent() if self._purse else None,
            regrets=recorder.regrets(),
            tracking=tracking(self._odometer, recorder.tally) if self._odometer and not self.failure else None,
            alarms=self._alarms.recorded() if self._alarms else None,
        )

    def _run(self, model: Model, x: Floats, y: Labels, marks: Integers) -> tuple[Outcome, Risks | None]:
        if self._examiner:
            return self._examiner.advance(self._position, x, y, marks)
        return model.advance(x, y, marks), None

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            self.failure = f"{type(error).__name__}: {error}".removesuffix(": ")
            self._model = self._examiner = None
