"""What runs on a Dask worker.

It hands each cell to a process of its own, as a local sweep does. Plain Python then uses all of the worker's threads,
a crash costs the cluster nothing, a cancelled cell stops, and one sweep's plug-ins never meet another's.
"""

import contextlib
import json
import queue
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path

from driftlab.core.files import write_atomically
from driftlab.streams.dataset import DATASETS
from driftlab.sweeps.result import SweepCell
from driftlab.sweeps.task import CellTask
from driftlab.sweeps.workers.process import ATTEMPTS, WorkerProcess

_IDLE_SECONDS, _POLL_SECONDS = 10, 0.2

_lock = threading.Lock()
_camps: dict[str, "_Workspace"] = {}


class _Workspace:
    """One sweep's files and processes. They go when it has sent no cell for a while, since it may have been killed."""

    def __init__(self, parent: str) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="driftlab-", dir=parent))
        self.children: dict[int, WorkerProcess] = {}
        self.visitors = 0
        self.timer: threading.Timer | None = None
        self._writing = threading.Lock()

    def unpack(self, alias: str, pieces: list[bytes]) -> str:
        path = self.folder / alias
        with self._writing:
            if not path.exists():
                path.parent.mkdir(exist_ok=True)
                write_atomically(path, pieces)
                # A data set is looked for by its bare name, in the folder that DRIFTLAB_DATA names.
                if any(entry["files"].get(path.name) == path.parent.name for entry in DATASETS.values()):
                    shutil.copyfile(path, self.folder / path.name)
        return str(path)

    def run(self, order: CellTask, is_wanted: Callable[[], bool]) -> SweepCell:
        thread = threading.get_ident()
        for _ in range(ATTEMPTS):
            child = self.children.pop(thread, None) or WorkerProcess(
                queue.SimpleQueue(), DRIFTLAB_DATA=str(self.folder)
            )
            child.give(order)
            if answer := _await(child, is_wanted):
                self.children[thread] = child
                return answer
            child.end()
            if not is_wanted():
                break
        return child.obituary()


def run_cell(sweep: str, text: str, contents: list[list[bytes]]) -> str:
    """Run an order, given the pieces of each of its files, and return the cell. Both travel as JSON."""
    from distributed import get_worker

    worker, order = get_worker(), CellTask(**json.loads(text))
    task = worker.state.tasks[worker.get_current_task()]
    with _acquire(sweep, worker.local_directory) as camp:
        here = {alias: camp.unpack(alias, pieces) for alias, pieces in zip(order.files, contents, strict=True)}
        cell = camp.run(
            replace(order, files=here), lambda: task.state != "cancelled" and not worker.status.name.startswith("clos")
        )
    if reason := cell.reason:
        for alias, path in here.items():
            reason = reason.replace(path, order.files[alias])
    return json.dumps(asdict(replace(cell, reason=reason)))


def _await(child: WorkerProcess, is_wanted: Callable[[], bool]) -> SweepCell | None:
    while is_wanted():
        with contextlib.suppress(queue.Empty):
            return child.answers.get(timeout=_POLL_SECONDS)[1]
    return None


@contextlib.contextmanager
def _acquire(sweep: str, parent: str) -> Iterator[_Workspace]:
    with _lock:
        camp = _camps[sweep] = _camps.get(sweep) or _Workspace(parent)
        camp.visitors += 1
        if camp.timer:
            camp.timer.cancel()
    try:
        yield camp
    finally:
        with _lock:
            camp.visitors -= 1
            if not camp.visitors:
                camp.timer = threading.Timer(_IDLE_SECONDS, _clean_up, (sweep,))
                camp.timer.daemon = True
                camp.timer.start()


def _clean_up(sweep: str) -> None:
    with _lock:
        if sweep not in _camps or _camps[sweep].visitors:
            return
        camp = _camps.pop(sweep)
    for child in camp.children.values():
        child.end()
    shutil.rmtree(camp.folder, ignore_errors=True)
