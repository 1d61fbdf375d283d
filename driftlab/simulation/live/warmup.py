"""Warming up: a tiny run that imports numba and compiles the kernels that most runs share."""

import contextlib
import os
import subprocess
import sys

from driftlab.core.files import cache_folder
from driftlab.session.model import Session
from driftlab.simulation.engine.loop import run
from driftlab.simulation.engine.thread_pool import worker_count

_SESSION = {
    "stream": {"kind": "sea"},
    "learners": [{"kind": "weighted-majority", "experts": [{"kind": "majority"}, {"kind": "majority", "name": "2"}]}],
    "run": {"length": 100, "repeats": 2},
}
_COMMAND = f"import gc; gc.disable(); from {__name__} import warm_up; warm_up()"


def warm_up() -> None:
    run(Session.from_dict(_SESSION))


def warm_up_in_subprocess() -> "subprocess.Popen[bytes] | None":
    """If nothing is compiled yet, warm up in a second process, while this one is free to compile its learners.

    numba compiles one thing at a time in a process. The cache ensures that the two never compile the same kernel.
    The process ends by itself within seconds, so even a crash leaves none behind.
    """
    kernels = cache_folder() / "kernels"
    with contextlib.suppress(OSError):
        kernels.mkdir(parents=True, exist_ok=True)
        if worker_count(None) > 1 and os.access(kernels, os.W_OK) and not any(kernels.iterdir()):
            return subprocess.Popen(
                [sys.executable, "-P", "-c", _COMMAND],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
    return None
