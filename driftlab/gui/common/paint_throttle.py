"""Drawing a live run a little at a time, so that the window keeps answering and the run keeps its cores."""

import time
from collections.abc import Callable, Iterator

from PySide6.QtCore import QObject, Qt, QTimer

PaintTask = Callable[[], Iterator[None]]
"""Draws the newest moment, and yields wherever other events may be handled."""

_SLICE_SECONDS, _LONGEST_REST = 0.002, 0.25


class PaintThrottle(QObject):
    """Between slices of work it rests for so long that the window's thread uses only a share of one core."""

    def __init__(self, parent: QObject, share: Callable[[], float]) -> None:
        super().__init__(parent)
        self._share = share
        self._wanted: dict[PaintTask, None] = {}
        self._begun: tuple[PaintTask, Iterator[None]] | None = None
        self._clocks = time.thread_time(), time.perf_counter()
        self._owed = 0.0
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._work)

    def request(self, drawing: PaintTask) -> None:
        """Have it drawn in its turn. One that has begun is finished first, or it might never be."""
        self._wanted[drawing] = None
        if not self._timer.isActive():
            self._rest()

    def cancel(self, drawing: PaintTask) -> None:
        self._wanted.pop(drawing, None)
        if self._begun and self._begun[0] == drawing:
            self._begun = None

    def _work(self) -> None:
        began = time.perf_counter()
        if self._begun is None and self._wanted:
            drawing = next(iter(self._wanted))
            del self._wanted[drawing]
            self._begun = drawing, drawing()
        begun, self._begun = self._begun, None
        for _ in begun[1] if begun else ():
            if time.perf_counter() - began > _SLICE_SECONDS:
                self._begun = begun
                break
        if self._begun or self._wanted:
            self._rest()

    def _rest(self) -> None:
        # All that the thread has done counts, since most painting happens after a slice, not in it.
        (worked, then), self._clocks = self._clocks, (time.thread_time(), time.perf_counter())
        self._owed += (self._clocks[0] - worked) / self._share() - (self._clocks[1] - then)
        self._owed = min(max(self._owed, 0), _LONGEST_REST)
        self._timer.start(max(round(1000 * self._owed), 1))
