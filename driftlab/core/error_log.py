"""The log of internal errors and crashes, as opposed to bad input."""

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

MAX_BYTES, _MAX_TRACE = 500_000, 20_000
_PACKAGES = "driftlab", "PySide6-Essentials", "pyqtgraph", "numpy", "numba"

listeners: list[Callable[[BaseException], None]] = []
"""They are called in the thread that reports."""


def folder() -> Path:
    return Path(os.environ.get("DRIFTLAB_LOGS") or platformdirs.user_log_dir("driftlab", appauthor=False))


def report(error: BaseException) -> None:
    """Pass an internal error that a worker caught to the listeners. Only the window adds any."""
    if not isinstance(error, InputError):
        for listener in listeners:
            listener(error)


def summary(error: BaseException) -> str:
    text = traceback.format_exception_only(error)[0].strip()
    return text if len(text) <= 300 else f"{text[:300]}…"


def details(error: BaseException) -> str:
    """All that a bug report needs."""
    trace, half = "".join(traceback.format_exception(error)), _MAX_TRACE // 2
    trace = trace if len(trace) <= _MAX_TRACE else f"{trace[:half]}\n…\n{trace[-half:]}"
    system = f"Python {platform.python_version()} on {platform.system()} {platform.release()} {platform.machine()}"
    return f"{time.strftime('%Y-%m-%d %H:%M:%S')}, {system}\n{', '.join(map(_package_version, _PACKAGES))}\n{trace}"


def write(text: str) -> Path | None:
    """Add to the log and return its path, or None if it cannot be written."""
    try:
        path = _rotated("driftlab.log")
        with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"{text}\n")
    except OSError:
        return None
    return path


def enable_crash_log() -> None:
    """If the process dies in compiled code, write each thread's stack to a log."""
    if not faulthandler.is_enabled():
        with contextlib.suppress(OSError):
            faulthandler.enable(_rotated("crashes.log").open("ab"))


def _rotated(name: str) -> Path:
    path = folder() / name
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        path.replace(path.with_suffix(".old.log"))
    return path


def _package_version(package: str) -> str:
    from importlib import metadata

    try:
        return f"{package} {metadata.version(package)}"
    except metadata.PackageNotFoundError:
        return f"{package} unknown"
