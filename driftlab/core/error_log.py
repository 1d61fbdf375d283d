"""The record of what went wrong in driftlab itself, as opposed to its input."""

import contextlib
import faulthandler
import os
import platform
import time
import traceback
from collections.abc import Callable
from pathlib import Path

import platformdirs

from driftlab.core.errors import InputError

MAX_BYTES, _LONGEST_TRACE = 500_000, 20_000
_PACKAGES = "driftlab", "PySide6-Essentials", "pyqtgraph", "numpy", "numba"

listeners: list[Callable[[BaseException], None]] = []
"""They are called in the thread that reports."""


def folder() -> Path:
    return Path(os.environ.get("DRIFTLAB_LOGS") or platformdirs.user_log_dir("driftlab", appauthor=False))


def report(error: BaseException) -> None:
    """For a worker that catches every exception. Bad input is no fault, and with no window nobody listens."""
    if not isinstance(error, InputError):
        for listener in listeners:
            listener(error)


def summary(error: BaseException) -> str:
    text = traceback.format_exception_only(error)[0].strip()
    return text if len(text) <= 300 else f"{text[:300]}…"


def details(error: BaseException) -> str:
    """All that a bug report needs."""
    trace, half = "".join(traceback.format_exception(error)), _LONGEST_TRACE // 2
    trace = trace if len(trace) <= _LONGEST_TRACE else f"{trace[:half]}\n…\n{trace[-half:]}"
    system = f"Python {platform.python_version()} on {platform.system()} {platform.release()} {platform.machine()}"
    return f"{time.strftime('%Y-%m-%d %H:%M:%S')}, {system}\n{', '.join(map(_release, _PACKAGES))}\n{trace}"


def write(text: str) -> Path | None:
    """Add to the log and return its path, or None if it cannot be written."""
    try:
        path = _with_room("driftlab.log")
        with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"{text}\n")
    except OSError:
        return None
    return path


def enable_crash_log() -> None:
    """If the process dies in compiled code, have it leave each thread's stack behind."""
    if not faulthandler.is_enabled():
        with contextlib.suppress(OSError):
            faulthandler.enable(_with_room("crashes.log").open("ab"))


def _with_room(name: str) -> Path:
    path = folder() / name
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        path.replace(path.with_suffix(".old.log"))
    return path


def _release(package: str) -> str:
    from importlib import metadata

    try:
        return f"{package} {metadata.version(package)}"
    except metadata.PackageNotFoundError:
        return f"{package} unknown"
