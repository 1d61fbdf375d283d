"""Running cells on this machine."""

import queue
from typing import NamedTuple

from driftlab.simulation.engine.thread_pool import MAX_WORKERS
from driftlab.sweeps.result import SweepCell
from driftlab.sweeps.task import CellTask
from driftlab.sweeps.workers.process import ATTEMPTS, Answers, WorkerProcess

_WORKER_BYTES = 300 << 20


def usual_workers() -> int:
    """One for each core that this process may use, as far as there is memory for them."""
    import joblib
    import psutil

    # Unlike the count of a run's threads, joblib's heeds a container's quota, and a process too many costs memory.
    return max(1, min(joblib.cpu_count(), psutil.virtual_memory().available // _WORKER_BYTES, MAX_WORKERS))


class _Task(NamedTuple):
    cell: int
    order: CellTask
    attempt: int


class LocalPool:
    """Processes, which start as they are needed. One that dies is replaced."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._answers: Answers = queue.SimpleQueue()
        self._children: dict[WorkerProcess, _Task | None] = {}
        self.warnings: tuple[str, ...] = ()

    @property
    def activity(self) -> str:
        return f"Running on {len(self._children)} worker{'s' * (len(self._children) != 1)}"

    @property
    def has_room(self) -> bool:
        return len(self._children) < self._workers or None in self._children.values()

    def start(self, cell: int, order: CellTask, attempt: int = 1) -> None:
        child = next((child for child, task in self._children.items() if task is None), None) or WorkerProcess(
            self._answers
        )
        self._children[child] = _Task(cell, order, attempt)
        child.give(order)

    def collect(self, seconds: float) -> list[tuple[int, SweepCell]]:
        done = []
        try:
            while True:
                child, answer = self._answers.get(timeout=seconds)
                task, self._children[child], seconds = self._children[child], None, 0
                if answer is None:
                    child.end()
                    del self._children[child]
                if task and answer is None and task.attempt < ATTEMPTS:
                    self.start(task.cell, task.order, task.attempt + 1)
                elif task:
                    done.append((task.cell, answer or child.obituary()))
        except queue.Empty:
            return done

    def close(self) -> None:
        for child in self._children:
            child.end()
