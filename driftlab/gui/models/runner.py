"""The window's side of a run."""

import gc
import sys
from collections.abc import Iterator
from dataclasses import replace

from PySide6.QtCore import QObject, QTimer, Signal

from driftlab.charts.chart import ViewState
from driftlab.charts.pinned_runs import MAX_PINNED_RUNS
from driftlab.gui.common.paint_throttle import PaintThrottle
from driftlab.gui.common.tasks import join_with_timeout
from driftlab.gui.models.document import Document
from driftlab.session.edits import same_results
from driftlab.simulation.live.playback import Observer, Playback, Status, SteeringEdit
from driftlab.simulation.result import RunData

_FRAME_MILLISECONDS = 33
# How much of a core drawing may take.
_SHARE_FLAT_OUT, _SHARE_PACED = 0.2, 0.8


class Runner(QObject):
    """Starts runs of the document, and pulls their newest status on a timer.

    An edit that changes the results restarts a run that is going, and marks any other as stale.
    """

    status_changed = Signal()
    result_changed = Signal()
    about_to_start = Signal()
    """A run is about to start afresh."""
    sweep_requested = Signal()
    """A run was asked for, of a session that is a sweep."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.status = Status()
        self.result: RunData | None = None
        """The moment shown, under the document's present names and looks."""
        self.ghosts: tuple[RunData, ...] = ()
        self.stale = False
        self.outdated = ""
        """Why a stored result is stale whatever the session says."""
        self._document = document
        self._duration: float | None = None
        self._playback: Playback | None = None
        self._playback_session = document.session
        """The playback's session, as far as its steering has reached the document."""
        self._changes_seen = 0
        self._frozen = False
        """Whether Stop has held the moment that was on screen, which the worker may be a block beyond."""
        self._lens: Observer | None = None
        self._retired: list[Playback] = []
        self.paint_throttle = PaintThrottle(self, lambda: _SHARE_FLAT_OUT if self._duration is None else _SHARE_PACED)
        self._timer = QTimer(self, interval=_FRAME_MILLISECONDS)
        self._timer.timeout.connect(self._poll)
        self._timer.start()
        document.replaced.connect(self._clear)
        document.changed.connect(self._follow_document)

        # The collector, running in the worker, would destroy Qt objects there and crash. It runs on the timer.
        self._usual = gc.isenabled(), sys.getswitchinterval()
        gc.disable()
        # A compile or a plain-Python learner holds the GIL, and must hand it back many times a frame.
        sys.setswitchinterval(1e-4)

    @property
    def running(self) -> bool:
        """Whether the run moves, or will once it is prepared."""
        return self.status.active and self._playback is not None and not self._playback.paused

    @property
    def seeking(self) -> bool:
        """Whether the moment that was asked for is still to be shown."""
        playback = None if self._frozen else self._playback
        return playback is not None and (playback.seeking or playback.status is not self.status)

    @property
    def has_playback(self) -> bool:
        """Whether there is a run behind the result."""
        return self._playback is not None and self.status.phase != "failed"

    @property
    def latest(self) -> RunData | None:
        """The furthest moment of the run, wherever the scrubber is."""
        return self.result and (self.status.latest or self.result).with_session(self.result.session)

    @property
    def view_state(self) -> ViewState:
        """What the charts of ``result`` show besides its data."""
        return ViewState(self.status.scene, self.ghosts)

    def set_duration(self, seconds: float | None) -> None:
        self._duration = seconds
        if self._playback:
            self._playback.duration = seconds

    def restart(self, paused: bool = False) -> None:
        if self._document.session.sweep:
            self.sweep_requested.emit()
            return
        self.about_to_start.emit()
        self._start(Playback(self._document.session, self._duration, paused, self._lens))

    def restore(self, result: RunData, outdated: str = "") -> None:
        """Show a stored result. There is no run behind it until the scrubber is moved."""
        self._retire()
        self.outdated = outdated
        self.stale = bool(outdated) or not same_results(result.session, self._document.session)
        self.result = None
        self._show(Status("finished", "Kept results", progress=1, result=result, latest=result))

    def seek(self, step: int) -> None:
        """Pause at any step of the run."""
        if self.result is None or self.stale:
            return
        if self._playback and self.status.phase != "failed":
            self._playback.seek(step)
            self._frozen = False
            self.status_changed.emit()
        else:
            self._start(Playback(self._document.session, self._duration, True, self._lens, self.status.latest, step))

    def set_observer(self, lens: Observer | None) -> None:
        """Have each moment shown, this one included, come with what the lens sees, in ``view_state``."""
        self._lens = lens
        if self._playback:
            self._playback.set_observer(lens)
            self._frozen = self._frozen and lens is None

    def steer(self, change: SteeringEdit) -> None:
        """Change a run that is going or paused, between two of its blocks. The document follows."""
        if self._playback and self.status.active:
            self._playback.steer(change)

    def pin(self) -> None:
        """Keep the run's curves behind those of the next. The oldest ghost makes room."""
        if (latest := self.latest) and not self.pinned:
            self.ghosts = (*self.ghosts, latest)[-MAX_PINNED_RUNS:]
            self._present()

    @property
    def pinned(self) -> bool:
        return (latest := self.latest) is not None and any(ghost.learners is latest.learners for ghost in self.ghosts)

    def unpin(self) -> None:
        self.ghosts = ()
        self._present()

    def run_or_pause(self) -> None:
        if self._playback and self.status.active:
            self._playback.set_paused(self.running)
            self.status_changed.emit()
        else:
            self.restart()

    def step(self) -> None:
        if not self.status.active:
            self.restart(paused=True)
        assert self._playback is not None
        self._playback.step()
        self.status_changed.emit()

    def stop(self) -> None:
        """End the run, and keep what it has drawn."""
        if self._playback and self.status.active:
            self._playback.stop()
            self._frozen = True
            self._show(replace(self.status, phase="stopped"))

    def shut_down(self) -> None:
        """Wait for the workers. A compile cannot be interrupted, and a learner that hangs is left behind."""
        self._timer.stop()
        self._retire()
        join_with_timeout(playback.thread for playback in self._retired)
        if self._usual[0]:
            gc.enable()
        sys.setswitchinterval(self._usual[1])

    def _start(self, playback: Playback) -> None:
        self._retire()
        self._playback, self._playback_session, self._changes_seen = playback, self._document.session, 0
        self.stale, self.outdated, self._frozen = False, "", False
        self._show(playback.status)

    def _retire(self) -> None:
        if self._playback:
            self._playback.stop()
            self._retired.append(self._playback)
            self._playback = None

    def _clear(self) -> None:
        self.ghosts = ()
        self._retire()
        self._show(Status())

    def _follow_document(self) -> None:
        session = self._document.session
        if session.sweep:
            self._clear()
        if self._playback and self.status.active and not same_results(self._playback_session, session):
            if self.running:
                self.restart()
                return
            self.stop()
        result = self.status.result
        self.stale = result is not None and (bool(self.outdated) or not same_results(result.session, session))
        if self.status.phase == "failed":
            self._retire()
            self.status = Status()
        self._present()
        self.status_changed.emit()

    def _poll(self) -> None:
        if (playback := self._playback) and (status := playback.status) is not self.status:
            if status.phase == self.status.phase == "running" and status.changes is self.status.changes:
                self.paint_throttle.request(self._catch_up)
            else:
                self._follow(status, playback.stopping)
        self._retired = [playback for playback in self._retired if playback.thread.is_alive()]
        young, middle, old = gc.get_count()
        if young > 2000:
            # A full collection is long enough to see, so it waits for the run to end.
            gc.collect(2 if old > 2 and not self.running else 1 if middle > 5 else 0)

    def _catch_up(self) -> Iterator[None]:
        """Take the newest moment, once the last has been drawn."""
        if (playback := self._playback) and (status := playback.status) is not self.status:
            self._follow(status, playback.stopping)
        yield

    def _follow(self, status: Status, stopping: bool) -> None:
        if self._frozen or (stopping and status.active):
            return
        changes, self._changes_seen = status.changes[self._changes_seen :], len(status.changes)
        if changes and same_results(self._playback_session, session := self._document.session):
            for change, step in changes:
                session = change(session, step)
            self._playback_session, self.status = session, status
            self._document.apply(session)
        else:
            self._show(status)

    def _show(self, status: Status) -> None:
        previous, self.status = self.status, status
        if status.result is not previous.result:
            self._present()
        self.status_changed.emit()

    def _present(self) -> None:
        result, session = self.status.result, self._document.session
        if result and self.stale:
            run = result.session.run.model_copy(update={"window": session.run.window})
            session = self.result.session if self.result else result.session
            session = session.model_copy(update={"view": self._document.session.view, "run": run})
        self.result = result and result.with_session(session)
        self.result_changed.emit()
