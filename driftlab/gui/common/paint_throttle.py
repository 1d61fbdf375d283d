"""Painting a live run in time slices, so that the window stays responsive and the run keeps its cores."""

import time
from collections.abc import Callable, Iterator

from PySide6.QtCore import QObject, Qt, QTimer

PaintTask = Callable[[], Iterator[None]]
"""Paints the newest state, and yields wherever other events may be handled."""

_SLICE_SECONDS, _MAX_IDLE_SECONDS = 0.002, 0.25


class PaintThrottle(QObject):
    """Idles between slices of painting, so that the GUI thread uses only the fraction ``cpu_share()`` of one core."""

    def __init__(self, parent: QObject, cpu_share: Callable[[], float]) -> None:
        super().__init__(parent)
        self._cpu_share = cpu_share
        self._queue: list[PaintTask] = []
        self._current: tuple[PaintTask, Iterator[None]] | None = None
        self._clocks = time.thread_time(), time.perf_counter()
        self._idle_due = 0.0
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._run_slice)

    def request(self, task: PaintTask) -> None:
        """Queue a task. If it is under way it is finished first, since restarting it might starve it."""
        if task not in self._queue:
            self._queue.append(task)
        if not self._timer.isActive():
            self._schedule()

    def cancel(self, task: PaintTask) -> None:
        self._queue = [queued for queued in self._queue if queued != task]
        if self._current and self._current[0] == task:
            self._current = None

    def _run_slice(self) -> None:
        start = time.perf_counter()
        if self._current is None and self._queue:
            task = self._queue.pop(0)
            self._current = task, task()
        current, self._current = self._current, None
        for _ in current[1] if current else ():
            if time.perf_counter() - start > _SLICE_SECONDS:
                self._current = current
                break
        if self._current or self._queue:
            self._schedule()

    def _schedule(self) -> None:
        # All of the thread's CPU time counts, since most painting happens after a slice, not in it.
        (last_cpu, last_wall), self._clocks = self._clocks, (time.thread_time(), time.perf_counter())
        self._idle_due += (self._clocks[0] - last_cpu) / self._cpu_share() - (self._clocks[1] - last_wall)
        self._idle_due = min(max(self._idle_due, 0), _MAX_IDLE_SECONDS)
        self._timer.start(max(round(1000 * self._idle_due), 1))
