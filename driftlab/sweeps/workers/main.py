"""The process that runs cells: an order a line on standard input, and an answer a line on standard output."""

import base64
import contextlib
import ctypes
import json
import os
import pickle
import queue
import signal
import sys
import threading
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO

from driftlab import plugins
from driftlab.catalog import FAMILIES
from driftlab.core.component import register
from driftlab.core.errors import InputError, format_exception
from driftlab.session.model import Session
from driftlab.simulation.engine.loop import run
from driftlab.streams.table_cache import checksum
from driftlab.sweeps.code_version import source_of_driftlab
from driftlab.sweeps.result import SweepCell
from driftlab.sweeps.task import CellTask, substituted
from driftlab.sweeps.workers.process import MARK

_PR_SET_PDEATHSIG = 1


def serve() -> None:
    # A plug-in that prints or reads must not meet the orders and answers.
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if sys.platform == "linux":
        # The listener cannot end a process whose plug-in holds the GIL for good.
        with contextlib.suppress(OSError, AttributeError):
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(orders, waiting), daemon=True).start()
    source = source_of_driftlab()
    with contextlib.suppress(BrokenPipeError):
        while True:
            text = answer(CellTask(**json.loads(waiting.get())), source)
            # Whatever was printed at start-up comes first, so an answer starts a line of its own, with a mark.
            left = memoryview(b"\n" + MARK + text.encode() + b"\n")
            while left:
                left = left[answers.write(left) :]


def _listen(orders: BinaryIO, waiting: "queue.SimpleQueue[bytes]") -> None:
    """However the sweep ends, its end of the pipe closes, and so no worker is left behind."""
    for line in orders:
        if line.endswith(b"\n"):
            waiting.put(line)
    os._exit(0)


def answer(order: CellTask, source: str) -> str:
    """The cell as JSON, from a worker whose driftlab has that hash."""
    try:
        if order.source != source:
            raise InputError("the worker has another version of driftlab than the one that began the sweep")
        _load_kinds(order)
        cell = SweepCell.of(run(Session.from_dict(substituted(order.session, order.files)), workers=1))
        _require_unchanged(order)
        return json.dumps(asdict(cell), allow_nan=False)
    except InputError as error:
        return json.dumps(asdict(SweepCell(reason=str(error), refused=True)))
    except (Exception, SystemExit) as error:
        return json.dumps(asdict(SweepCell(reason=format_exception(error))))


def _load_kinds(order: CellTask) -> None:
    if order.plugins or order.classes:
        plugins.load_installed()
    for alias in order.plugins:
        plugins.load_file(order.files[alias])
    for name, pickled in order.classes.items():
        plural, _, kind = name.partition(" ")
        if not any(kind in family.kinds for family in FAMILIES.values() if family.plural == plural):
            register(pickle.loads(base64.b64decode(pickled)))


def _require_unchanged(order: CellTask) -> None:
    """Or else the result would be kept under the key of other data."""
    for alias, path in order.files.items():
        if checksum(Path(path)) != alias.partition("/")[0]:
            raise InputError(f"{path} changed during the sweep")
