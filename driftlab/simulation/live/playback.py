"""A run in a worker thread, at a pace that a person can follow."""

import math
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from driftlab.core.allocator import release_freed_memory
from driftlab.core.errors import InputError, format_exception, without_traceback
from driftlab.core.gc_pause import weak_callback
from driftlab.core.progress import Cancelled
from driftlab.numeric.running_sums import Grid
from driftlab.session.model import Session
from driftlab.simulation.engine.loop import Simulation
from driftlab.simulation.engine.runs import AnyRun, create_run
from driftlab.simulation.engine.thread_pool import SERIAL, ThreadPool, worker_count
from driftlab.simulation.live.checkpoints import Checkpoints, with_replay_warnings
from driftlab.simulation.result import RunData

Phase = Literal["idle", "preparing", "running", "paused", "finished", "stopped", "failed"]
Observer = Callable[[Simulation], Any]
"""Called between blocks, and changes nothing. What it returns becomes the status's ``scene``."""
SteeringEdit = Callable[[Session, int], Session]
"""Adds an intervention to a session, given the earliest step at which there can be one."""

_TICK_SECONDS, _MAX_WAIT_SECONDS, _MAX_TICK_SECONDS = 0.025, 0.1, 0.25
# A run that is short of time publishes a result after each block, or after several if they are much shorter than meant.
_BLOCK_SECONDS, _BUSY_TICK_SECONDS = 0.07, 0.035
# The shares of a busy run's time that results may take. The final scores have their own, since some need a sort.
_SNAPSHOT_SHARE, _SCORES_SHARE, _MAX_SNAPSHOT_GAP = 0.12, 0.05, 2.0
# Numbers that change more often cannot be read.
_MIN_SCORES_GAP = 0.5
_STEPS_PER_RUN = 500


@dataclass(frozen=True)
class Status:
    phase: Phase = "idle"
    activity: str = ""
    progress: float | None = None
    """How much of the activity is done, where that is known."""
    result: RunData | None = None
    scene: Any = None
    """What the observer returned at the result's step."""
    seconds_left: float | None = None
    error: InputError | None = None
    internal_error: Exception | None = None
    """The exception that ended the run, if bad input was not the cause."""
    latest: RunData | None = None
    """The result at the furthest step so far, which is ``result`` unless the user has sought backwards."""
    changes: tuple[tuple[SteeringEdit, int], ...] = ()
    """How the run has been steered, and at which steps."""
    scored: RunData | None = None
    """A recent result whose final scores have been computed. Those of a running ``result`` are costly to read."""

    @property
    def active(self) -> bool:
        return self.phase in ("preparing", "running", "paused")


def step_length(length: int) -> int:
    """How many examples a step takes, forwards or back."""
    return Grid.for_length(length, _STEPS_PER_RUN).stride


def _next_turn(began: float, share: float) -> float:
    """When work that has just ended may be done again, if it is to take this share of the time."""
    return began + min((time.perf_counter() - began) / share, _MAX_SNAPSHOT_GAP)


class Playback:
    """The owner calls the methods and polls ``status``, which the worker replaces whole. Nothing calls back.

    The thread ends with the run. The simulation stays, and ``seek`` or ``set_observer`` starts another thread.
    """

    def __init__(
        self,
        session: Session,
        duration: float | None,
        paused: bool = False,
        observer: Observer | None = None,
        saved_result: RunData | None = None,
        seek_step: int | None = None,
    ) -> None:
        """``saved_result`` is from an earlier run of this session, and is shown until ``seek_step`` is reached."""
        self.session = session
        self.duration = duration
        """The seconds that a whole run should take; None is full speed."""
        self.paused = paused
        self.stopping = False
        self.status = Status("preparing", "Preparing", result=saved_result, latest=saved_result)
        self._observer = observer
        self._published: tuple[int, Observer | None, bool] | None = None
        self._next_snapshot = self._next_scores = 0.0
        self._seek_step = seek_step
        self._pending_edits = deque[SteeringEdit]()
        self._steps_requested = self._steps_taken = 0
        self._simulation: AnyRun | None = None
        self._checkpoints, self._workers, self._pool = Checkpoints(), worker_count(None), SERIAL
        self._wakeup, self._lock, self._working = threading.Event(), threading.Lock(), False
        self._wake()

    @property
    def seeking(self) -> bool:
        return self._seek_step is not None and not self.stopping and self.status.phase != "failed"

    def set_paused(self, paused: bool) -> None:
        self.paused = paused
        self._wakeup.set()

    def request_frame(self) -> None:
        """Catch up with the pace now. A run that has time to spare otherwise does so only ten times a second."""
        self._wakeup.set()

    def step(self) -> None:
        """Pause, and move on by a 500th of the run or so."""
        self._steps_requested += 1
        self.set_paused(True)

    def stop(self) -> None:
        self.stopping = True
        self._wakeup.set()

    def seek(self, step: int) -> None:
        """Pause at a step, which may be an earlier one. The run can be resumed from there."""
        with self._lock:
            self.paused, self.stopping, self._seek_step = True, False, step
        self._steps_requested = self._steps_taken
        self._wake()

    def set_observer(self, observer: Observer | None) -> None:
        self._observer = observer
        if self.status.active or self.status.result:
            self._wake()

    def steer(self, edit: SteeringEdit) -> None:
        self._pending_edits.append(edit)
        self._wakeup.set()

    def _wake(self) -> None:
        with self._lock:
            self._wakeup.set()
            if not self._working and self.status.phase != "failed":
                self._working = True
                self.thread = threading.Thread(target=self._work, name="driftlab-run", daemon=True)
                self.thread.start()

    def _work(self) -> None:
        while True:
            try:
                with ThreadPool(self._workers) as self._pool:
                    self._play()
            except Cancelled:
                self._update_status(phase="stopped")
            except InputError as error:
                self._update_status(phase="failed", error=without_traceback(error))
            except Exception as error:
                traceback.clear_frames(error.__traceback__)
                message = f"The run failed. {format_exception(error)}"
                self._update_status(phase="failed", error=InputError(message), internal_error=error)
            with self._lock:
                if self.status.phase == "failed" or not self._wakeup.is_set():
                    self._working = False
                    break
        # An internal error's traceback keeps this frame alive.
        del self
        release_freed_memory()

    def _play(self) -> None:
        self._wakeup.clear()
        simulation = self._simulation or self._create_run()
        stride = step_length(simulation.length)
        target = rate = 0.0
        tick, pool = _TICK_SECONDS, self._pool
        while not self.stopping and (self._seek_step is not None or not simulation.finished):
            start_time, start = time.perf_counter(), simulation.position
            self._wakeup.clear()
            if (seek_step := self._seek_step) is not None:
                simulation = self._seek(simulation, seek_step)
                self._publish(simulation, "paused")
                with self._lock:
                    self._seek_step = None if self._seek_step == seek_step else self._seek_step
                continue
            if self._pending_edits:
                self._steer(simulation, self._pending_edits.popleft())
                continue
            if self._steps_taken < self._steps_requested:
                target = (start // stride + 1) * stride
            elif self.paused:
                self._publish(simulation, "paused")
                self._wakeup.wait(1)
                continue
            elif self.duration is None:
                target = simulation.length
            else:
                # A run that cannot keep up, or was just slowed down, carries over no more than a fraction.
                # The lower limit applies after a seek forwards, which leaves the target behind.
                target = min(max(target, start), start + 1)
                target += simulation.length * min(tick, _MAX_TICK_SECONDS) / self.duration

            limit = min(math.floor(target), simulation.length)
            while simulation.position < limit and time.perf_counter() - start_time < _BUSY_TICK_SECONDS:
                self._advance(simulation, limit, pool)
                if self._wakeup.is_set():
                    break
            is_behind = simulation.position < limit
            # At an easy pace, more threads would only compete with the window for the GIL.
            busy = self.duration is None or time.perf_counter() - start_time > _TICK_SECONDS
            pool = self._pool if busy else SERIAL
            if self._steps_taken < self._steps_requested:
                self._steps_taken += simulation.position == limit and limit % stride == 0
                target = simulation.position
                continue
            if simulation.finished or time.perf_counter() >= self._next_snapshot:
                seconds_left = (simulation.length - simulation.position) / rate if rate else None
                self._publish(simulation, "running", seconds_left, _SNAPSHOT_SHARE if is_behind else 1)
            if not (is_behind or simulation.finished):
                self._wakeup.wait((_TICK_SECONDS if busy else _MAX_WAIT_SECONDS) - (time.perf_counter() - start_time))
            tick = time.perf_counter() - start_time
            tick_rate = (simulation.position - start) / tick
            rate += (tick_rate - rate) * (0.1 if rate else 1)
        self._pending_edits.clear()
        self._steps_taken = self._steps_requested
        self._publish(simulation, "stopped")

    def _create_run(self) -> AnyRun:
        # The stream keeps the callback, and checkpoints and results keep the stream.
        self._simulation = create_run(self.session, weak_callback(self._report), self._workers, _BLOCK_SECONDS)
        self._checkpoints.save_if_due(self._simulation, 0)
        return self._simulation

    def _advance(self, simulation: AnyRun, limit: int, pool: ThreadPool) -> None:
        start_time = time.perf_counter()
        simulation.advance(limit, pool)
        self._checkpoints.save_if_due(simulation, time.perf_counter() - start_time)

    def _seek(self, current: AnyRun, step: int) -> AnyRun:
        """A short replay is finished even if another is requested, so that a drag shows the steps on its way."""
        simulation = self._simulation = self._checkpoints.nearest(step, current) or self._create_run()
        if isinstance(simulation, Simulation) and simulation.session != self.session:
            simulation.steer(self.session)
        start_time, start = time.perf_counter(), simulation.position
        while simulation.position < min(step, simulation.length) and not self.stopping:
            if time.perf_counter() - start_time > _MAX_TICK_SECONDS:
                if self._seek_step != step:
                    break
                progress = (simulation.position - start) / (step - start)
                self._update_status(phase="paused", activity="Replaying", progress=progress)
            self._advance(simulation, step, self._pool)
        return simulation

    def _steer(self, simulation: AnyRun, edit: SteeringEdit) -> None:
        assert isinstance(simulation, Simulation)
        step = simulation.earliest_intervention
        try:
            session = edit(self.session, step)
            simulation.steer(session)
        except InputError as error:
            self._update_status(error=without_traceback(error))
            return
        self.session = session
        self._checkpoints.discard_after(simulation.position)
        result, scene = self._snapshot(simulation)
        changes = (*self.status.changes, (edit, step))
        self._update_status(result=result, scene=scene, latest=result, scored=result, changes=changes, error=None)

    def _publish(self, simulation: AnyRun, phase: Phase, seconds_left: float | None = None, share: float = 1) -> None:
        """``share`` is how much of the run's time such results may take."""
        result, scene, latest = self.status.result, self.status.scene, self.status.latest
        began, scored = time.perf_counter(), self.status.scored
        draft = phase == "running" and not simulation.finished
        if result is None or self._published != (simulation.position, self._observer, draft):
            result, scene = self._snapshot(simulation, draft)
            if latest:
                result = with_replay_warnings(result, latest)
        self._next_snapshot = _next_turn(began, share) if draft else 0.0
        if not draft:
            scored = result
        elif (began := time.perf_counter()) >= self._next_scores:
            scored = result.with_computed_scores()
            self._next_scores = max(_next_turn(began, _SCORES_SHARE), began + _MIN_SCORES_GAP)
        self._update_status(
            phase="finished" if simulation.finished else phase,
            activity="",
            progress=simulation.position / simulation.length,
            result=result,
            scene=scene,
            seconds_left=seconds_left,
            latest=latest if latest and latest.examples > result.examples else result,
            scored=scored,
        )

    def _snapshot(self, simulation: AnyRun, draft: bool = False) -> tuple[RunData, Any]:
        observer = self._observer
        self._published = simulation.position, observer, draft
        if not isinstance(simulation, Simulation):
            return simulation.result(), None
        return simulation.draft_result() if draft else simulation.result(), observer(simulation) if observer else None

    def _report(self, activity: str, fraction: float | None) -> None:
        if self.stopping:
            raise Cancelled
        self._update_status(activity=activity, progress=fraction)

    def _update_status(self, **changes: Any) -> None:
        self.status = replace(self.status, **changes)
