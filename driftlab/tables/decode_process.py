"""Decoding Parquet files and workbooks in a process of their own.

A few kilobytes of either can ask for terabytes, and the decoders abort when that fails. Apart, they can be watched
and cancelled, and cannot take the user's session with them.
"""

import json
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl
import psutil

from driftlab.core.errors import InputError
from driftlab.core.progress import ProgressCallback
from driftlab.tables import limits

_SCRIPT = Path(__file__).with_name("decode_worker.py")
_WATCH_SECONDS = 0.02


def unpack(path: Path, kind: str, report: ProgressCallback, **options: Any) -> tuple[pl.DataFrame, dict[str, Any]]:
    """The cells as text and floats, and what else ``unpacker`` found."""
    # Windows may not yet have let go of the file of a decoder that was killed.
    with tempfile.TemporaryDirectory(prefix="driftlab-", ignore_cleanup_errors=True) as folder:
        out = Path(folder, "cells.arrow")
        order = {"format": kind, "path": str(path), "out": str(out), **options}
        order |= {"rows": limits.MAX_ROWS, "columns": limits.MAX_COLUMNS, "cells": limits.MAX_CELLS}
        order |= {"size": limits.MAX_UNPACKED_BYTES}
        answer = _run(order, f"Reading {path.name}", report)
        if cause := answer.get("unwritten"):
            raise InputError(f"it is unpacked in {tempfile.gettempdir()}, which cannot be written: {cause}")
        limits.check_shape(answer.get("rows", 0), answer.get("columns", 0))
        limits.check_unpacked(answer.get("size", 0))
        return pl.read_ipc(out.read_bytes()) if out.exists() else pl.DataFrame(), answer


def _run(order: dict[str, Any], activity: str, report: ProgressCallback) -> dict[str, Any]:
    allowed = min(limits.MAX_UNPACKING_MEMORY, 0.8 * psutil.virtual_memory().available)
    too_large = InputError(f"unpacking the file takes more memory than the limit of {allowed / 1e9:.2g} GB")
    # -P keeps this folder, whose numbers.py would hide the standard one, off the module path.
    command = [sys.executable, "-P", str(_SCRIPT), json.dumps(order)]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    printed, complaint = child.communicate(timeout=_WATCH_SECONDS)
                    break
                report(activity, None)
                if _memory(child.pid) > allowed:
                    raise too_large
        finally:
            _end(child.pid if child.poll() is None else None)
    if child.returncode == 0:
        return json.loads(printed)
    if b"memory allocation" in complaint or b"MemoryError" in complaint:
        raise too_large
    name = "Parquet file" if order["format"] == "parquet" else "workbook"
    cause = complaint.decode(errors="replace").rpartition("Error: ")[2].strip().partition("\n")[0][:120]
    raise InputError(f"the {name} is damaged, cut short or encrypted ({cause or 'the decoder stopped'})")


def _family(pid: int | None) -> list[psutil.Process]:
    """On Windows, the Python of a virtual environment only starts the real one."""
    with suppress(psutil.Error):
        if pid is not None:
            parent = psutil.Process(pid)
            return [parent, *(parent.children() if sys.platform == "win32" else ())]
    return []


def _memory(pid: int) -> int:
    with suppress(psutil.Error):
        return sum(process.memory_info().rss for process in _family(pid))
    return 0


def _end(pid: int | None) -> None:
    for process in _family(pid):
        with suppress(psutil.Error):
            process.kill()
