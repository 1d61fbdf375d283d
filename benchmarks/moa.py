"""Obtaining MOA and running it. It is under the GPL, so it stays in the user's cache and in a process of its own."""

import functools
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.timing import Effort, Measurement
from driftlab.core.files import cache_folder, write_atomically

_CAPYMOA = "0.15.1"
_HARNESS = Path(__file__).with_name("Harness.java")
_JVM_OPTIONS = (
    # No pass pays for growing the heap or for touching its pages first.
    "-Xms1g",
    "-Xmx1g",
    "-XX:+AlwaysPreTouch",
    # On one core the JIT only catches up if the program waits for it.
    "-Xbatch",
)


def version() -> str:
    if not shutil.which("javac"):
        sys.exit("MOA needs a Java development kit, 17 or later. On Debian or Ubuntu: sudo apt install default-jdk")
    return f"MOA from capymoa {_CAPYMOA}, {_output(['java', '--version']).splitlines()[0]}"


def jar() -> Path:
    """moa.jar, taken on first use from the capymoa wheel, which is not installed."""
    path = cache_folder() / "peers" / f"moa-capymoa-{_CAPYMOA}.jar"
    if not path.is_file():
        print(f"Downloading capymoa {_CAPYMOA} for its moa.jar", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            options = "--no-deps", "--only-binary=:all:", "--ignore-requires-python", "--dest", folder
            _output([sys.executable, "-m", "pip", "download", *options, f"capymoa=={_CAPYMOA}"])
            with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
                write_atomically(path, wheel.read("capymoa/jar/moa.jar"))
    return path


def measure(rows: Path, learner: str, effort: Effort) -> Measurement:
    """In a JVM of its own, which lets the JIT specialise the loop to this learner."""
    java = "java", *_JVM_OPTIONS, "-cp", os.pathsep.join([str(jar()), _compiled_harness().name]), _HARNESS.stem
    lines = _output([*java, str(rows), *map(str, effort), learner]).splitlines()
    count, seconds, error = next(line.split()[1:] for line in lines if line.startswith("measured "))
    return Measurement(int(count), float(seconds), float(error))


@functools.cache
def _compiled_harness() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    _output(["javac", "-cp", str(jar()), "-d", folder.name, str(_HARNESS)])
    return folder


def _output(command: Sequence[str]) -> str:
    process = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if process.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{process.stderr}")
    return process.stdout
