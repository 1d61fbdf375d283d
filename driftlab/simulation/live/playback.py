"""A run in a worker thread, at a pace that a person can follow."""

import math
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from driftlab.core.errors import InputError, format_exception, without_traceback
from driftlab.core.gc_pause import release_freed_memory, weak_callback
from driftlab.numeric.running_sums import Grid
from driftlab.session.model import Session
from driftlab.simulation.engine.loop import Simulation, create_run
from driftlab.simulation.engine.thread_pool import SERIAL, ThreadPool, worker_count
from driftlab.simulation.live.checkpoints import Checkpoints, Progress, with_replay_warnings
from driftlab.simulation.result import RunData

Phase = Literal["idle", "preparing", "running", "paused", "finished", "stopped", "failed"]
Observer = Callable[[Simulation], Any]
"""Looks at a simulation between blocks, and changes nothing. What it returns is the status's ``scene``."""
SteeringEdit = Callable[[Session, int], Session]
"""The session with one more intervention, given the earliest step at which there can be one."""

_TICK_SECONDS, _BUSY_TICK, _LONGEST_TICK = 0.025, 0.08, 0.25
_STEPS_A_RUN = 500


@dataclass(frozen=True)
class Status:
    phase: Phase = "idle"
    activity: str = ""
    progress: float | None = None
    """How much of the activity is done, where that is known."""
    result: RunData | None = None
    scene: Any = None
    """What the lens saw at the result's step."""
    seconds_left: float | None = None
    error: InputError | None = None
    internal_error: Exception | None = None
    """What went wrong, if it was not the input."""
    latest: RunData | None = None
    """The furthest moment so far, which is the result unless the run has been taken back."""
    changes: tuple[tuple[SteeringEdit, int], ...] = ()
    """How the run has been steered, and at which steps."""

    @property
    def active(self) -> bool:
        return self.phase in ("preparing", "running", "paused")


def step_length(length: int) -> int:
    """How many examples a step takes, forwards or back."""
    return Grid.for_length(length, _STEPS_A_RUN).stride


class _Stopped(Exception):
    pass


class Playback:
    """The owner gives orders and reads ``status``, which the worker replaces whole. Nothing calls back.

    The thread ends with the run. The simulation stays, and an order to seek or look starts another thread.
    """

    def __init__(
        self,
        session: Session,
        duration: float | None,
        paused: bool = False,
        lens: Observer | None = None,
        known: RunData | None = None,
        sought: int | None = None,
    ) -> None:
        """``known`` is the result of an earlier run of this session, which is shown until ``sought`` is reached."""
        self.session = session
        self.duration = duration
        """The seconds that a whole run should take; None is flat out."""
        self.paused = paused
        self.stopping = False
        self.status = Status("preparing", "Preparing", result=known, latest=known)
        self._lens = lens
        self._published: tuple[int, Observer | None] | None = None
        self._sought = sought
        self._changes = deque[SteeringEdit]()
        self._steps_asked = self._steps_taken = 0
        self._simulation: Progress | None = None
        self._history, self._workers, self._crew = Checkpoints(), worker_count(None), SERIAL
        self._order, self._lock, self._working = threading.Event(), threading.Lock(), False
        self._wake()

    @property
    def seeking(self) -> bool:
        return self._sought is not None and not self.stopping and self.status.phase != "failed"

    def set_paused(self, paused: bool) -> None:
        self.paused = paused
        self._order.set()

    def step(self) -> None:
        """Pause, and move on by a 500th of the run or so."""
        self._steps_asked += 1
        self.set_paused(True)

    def stop(self) -> None:
        self.stopping = True
        self._order.set()

    def seek(self, step: int) -> None:
        """Pause at a step, which may be an earlier one. The run can be resumed from there."""
        with self._lock:
            self.paused, self.stopping, self._sought = True, False, step
        self._steps_asked = self._steps_taken
        self._wake()

    def set_observer(self, lens: Observer | None) -> None:
        self._lens = lens
        if self.status.active or self.status.result:
            self._wake()

    def steer(self, change: SteeringEdit) -> None:
        self._changes.append(change)
        self._order.set()

    def _wake(self) -> None:
        with self._lock:
            self._order.set()
            if not self._working and self.status.phase != "failed":
                self._working = True
                self.thread = threading.Thread(target=self._work, name="driftlab-run", daemon=True)
                self.thread.start()

    def _work(self) -> None:
        while True:
            try:
                with ThreadPool(self._workers) as self._crew:
                    self._play()
            except _Stopped:
                self._set(phase="stopped")
            except InputError as error:
                self._set(phase="failed", error=without_traceback(error))
            except Exception as error:
                traceback.clear_frames(error.__traceback__)
                self._set(
                    phase="failed", error=InputError(f"The run failed. {format_exception(error)}"), internal_error=error
                )
            with self._lock:
                if self.status.phase == "failed" or not self._order.is_set():
                    self._working = False
                    break
        # A fault's traceback keeps this frame.
        del self
        release_freed_memory()

    def _play(self) -> None:
        self._order.clear()
        simulation = self._simulation or self._begin()
        stride = step_length(simulation.length)
        target = rate = 0.0
        tick, crew = _TICK_SECONDS, self._crew
        while not self.stopping and (self._sought is not None or not simulation.finished):
            began, start = time.perf_counter(), simulation.position
            self._order.clear()
            if (sought := self._sought) is not None:
                simulation = self._seek(simulation, sought)
                self._publish(simulation, "paused")
                with self._lock:
                    self._sought = None if self._sought == sought else self._sought
                continue
            if self._changes:
                self._steer(simulation, self._changes.popleft())
                continue
            if self._steps_taken < self._steps_asked:
                target = (start // stride + 1) * stride
            elif self.paused:
                self._publish(simulation, "paused")
                self._order.wait(1)
                continue
            elif self.duration is None:
                target = simulation.length
            else:
                # A run that cannot keep up, or was just slowed down, carries over no more than a fraction.
                target = min(target, start + 1) + simulation.length * min(tick, _LONGEST_TICK) / self.duration

            limit = min(math.floor(target), simulation.length)
            while simulation.position < limit and time.perf_counter() - began < _BUSY_TICK:
                self._advance(simulation, limit, crew)
                if self._order.is_set():
                    break
            # At an easy pace, more threads would only compete with the window for the GIL.
            crew = self._crew if self.duration is None or time.perf_counter() - began > _TICK_SECONDS / 2 else SERIAL
            if self._steps_taken < self._steps_asked:
                self._steps_taken += simulation.position == limit and limit % stride == 0
                target = simulation.position
                continue
            self._publish(simulation, "running", (simulation.length - simulation.position) / rate if rate else None)
            if not simulation.finished:
                self._order.wait(_TICK_SECONDS - (time.perf_counter() - began))
            tick = time.perf_counter() - began
            latest = (simulation.position - start) / tick
            rate += (latest - rate) * (0.1 if rate else 1)
        self._changes.clear()
        self._steps_taken = self._steps_asked
        self._publish(simulation, "stopped")

    def _begin(self) -> Progress:
        # The stream keeps the callback, and checkpoints and results keep the stream.
        self._simulation = create_run(self.session, weak_callback(self._report), self._workers)
        self._history.follow(self._simulation, 0)
        return self._simulation

    def _advance(self, simulation: Progress, limit: int, crew: ThreadPool) -> None:
        began = time.perf_counter()
        simulation.advance(limit, crew)
        self._history.follow(simulation, time.perf_counter() - began)

    def _seek(self, present: Progress, step: int) -> Progress:
        """A short replay is finished even if another is asked for, so that a drag shows moments on its way."""
        simulation = self._simulation = self._history.nearest(step, present) or self._begin()
        if isinstance(simulation, Simulation) and simulation.session != self.session:
            simulation.steer(self.session)
        began, start = time.perf_counter(), simulation.position
        while simulation.position < min(step, simulation.length) and not self.stopping:
            if time.perf_counter() - began > _LONGEST_TICK:
                if self._sought != step:
                    break
                self._set(phase="paused", activity="Replaying", progress=(simulation.position - start) / (step - start))
            self._advance(simulation, step, self._crew)
        return simulation

    def _steer(self, simulation: Progress, change: SteeringEdit) -> None:
        assert isinstance(simulation, Simulation)
        step = simulation.earliest_intervention
        try:
            session = change(self.session, step)
            simulation.steer(session)
        except InputError as error:
            self._set(error=without_traceback(error))
            return
        self.session = session
        self._history.branch(simulation.position)
        result, scene = self._snapshot(simulation)
        changes = (*self.status.changes, (change, step))
        self._set(result=result, scene=scene, latest=result, changes=changes, error=None)

    def _publish(self, simulation: Progress, phase: Phase, seconds_left: float | None = None) -> None:
        result, scene, latest = self.status.result, self.status.scene, self.status.latest
        if result is None or self._published != (simulation.position, self._lens):
            result, scene = self._snapshot(simulation)
            if latest:
                result = with_replay_warnings(result, latest)
        self._set(
            phase="finished" if simulation.finished else phase,
            activity="",
            progress=simulation.position / simulation.length,
            result=result,
            scene=scene,
            seconds_left=seconds_left,
            latest=latest if latest and latest.examples > result.examples else result,
        )

    def _snapshot(self, simulation: Progress) -> tuple[RunData, Any]:
        lens = self._lens
        self._published = simulation.position, lens
        return simulation.result(), lens(simulation) if lens and isinstance(simulation, Simulation) else None

    def _report(self, activity: str, share: float | None) -> None:
        if self.stopping:
            raise _Stopped
        self._set(activity=activity, progress=share)

    def _set(self, **changes: Any) -> None:
        self.status = replace(self.status, **changes)
