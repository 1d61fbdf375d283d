"""The project's virtual environment, set up on demand with the standard library alone.

``python3 scripts/environment.py [EXTRA ...]`` sets it up and runs nothing. This file and those that import it keep
to the syntax of Python 3.6, so that an old Python gets as far as the message below.
"""

import contextlib
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

OLDEST_PYTHON = (3, 11)

if sys.version_info[:2] < OLDEST_PYTHON:
    sys.exit(
        f"driftlab needs Python {OLDEST_PYTHON[0]}.{OLDEST_PYTHON[1]} or later, and this is "
        f"{sys.version_info[0]}.{sys.version_info[1]}. Run the same command with a newer one, from your package "
        "manager or https://www.python.org/downloads/."
    )

ROOT = Path(__file__).resolve().parents[1]

_INTERRUPTED = 130
_NO_VENV = (
    "This Python cannot create a virtual environment with pip in it. On Debian or Ubuntu, run\n"
    f"  sudo apt install python3-venv    (or python{sys.version_info[0]}.{sys.version_info[1]}-venv)\n"
    "and then this command again."
)


def prepare(*extras: str) -> Path:
    """The Python of ``.venv``, once the project and ``extras`` are installed there. Exits with the cause if not."""
    folder = ROOT / ".venv"
    python = folder / "Scripts" / "python.exe" if os.name == "nt" else folder / "bin" / "python"
    stamp = folder / "driftlab-installed"
    try:
        fingerprint = _fingerprint()
        earlier, *installed = (stamp.read_text().split() if stamp.is_file() else []) or [""]
        if python.exists() and earlier == fingerprint and set(extras) <= set(installed):
            return python
        wanted = sorted({*extras, *installed})
        # The stamp is absent for as long as the environment is in doubt.
        stamp.unlink(missing_ok=True)
        print(f"Installing driftlab into {folder}. Later starts skip this.", file=sys.stderr)
        _create(folder, python)
        _install(python, wanted)
        stamp.write_text(" ".join([fingerprint, *wanted]))
    except OSError as error:
        sys.exit(f"Cannot set up {folder}: {error}")
    except KeyboardInterrupt:
        print("\nInterrupted. Run the same command to finish the installation.", file=sys.stderr)
        sys.exit(_INTERRUPTED)
    return python


def hand_over(python: Path, *arguments: str) -> None:
    """End as ``python ARGUMENTS`` does, which gets this process's signals."""
    # -P keeps files in the current folder from shadowing installed modules.
    command = [str(python), "-P", *arguments]
    if os.name != "nt":
        os.execv(python, command)
    # Windows has no true exec: the prompt would come back while the program still ran.
    with contextlib.suppress(KeyboardInterrupt):
        sys.exit(subprocess.call(command))
    sys.exit(_INTERRUPTED)


def _fingerprint() -> str:
    # An editable install holds the path of the clone, so a move calls for a new one.
    parts = [os.fsencode(ROOT), *((ROOT / name).read_bytes() for name in ("pyproject.toml", "requirements.lock"))]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


def _create(folder: Path, python: Path) -> None:
    """Make the environment, or repair what an interruption left of it."""
    recent = f"import sys; sys.exit(sys.version_info < {OLDEST_PYTHON})"
    usable = (folder / "pyvenv.cfg").is_file() and _succeeds(python, "-c", recent)
    if not usable and not _succeeds(sys.executable, "-m", "venv", "--clear", "--without-pip", folder, quiet=False):
        sys.exit(_NO_VENV if not _succeeds(sys.executable, "-c", "import venv") else f"Cannot create {folder}.")
    # pip writes INSTALLER after a package's files, but takes any such folder to mean that the package is whole.
    for record in _records(folder, "*"):
        if not (record / "INSTALLER").exists():
            shutil.rmtree(record)
    if not _records(folder, "pip") and not _succeeds(python, "-m", "ensurepip", "--default-pip"):
        sys.exit(_NO_VENV)


def _records(folder: Path, package: str) -> list[Path]:
    places = "lib/*/site-packages", "Lib/site-packages"
    return [record for place in places for record in folder.glob(f"{place}/{package}-*.dist-info")]


def _install(python: Path, extras: Sequence[str]) -> None:
    # Compiling would double pip's time. Most modules are never imported, and Python compiles the rest on first use.
    command = [str(python), "-m", "pip", "install", "--disable-pip-version-check", "--prefer-binary", "--no-compile"]
    command += ["--constraint", "requirements.lock", "--editable", f".[{','.join(extras)}]" if extras else "."]
    # Standard output belongs to the command that follows, which may be printing JSON.
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr) != 0:
        sys.exit("pip could not install driftlab, for the reason above. Run the same command to try again.")
    if sys.dont_write_bytecode:
        # This Python would compile them anew at every start. Templates that are not valid Python may fail.
        _succeeds(python, "-m", "compileall", "-qq", "-j0", "-x", r"site-packages.*\btests\b", ROOT / ".venv")


def _succeeds(*command: str | Path, quiet: bool = True) -> bool:
    try:
        return subprocess.run(command, capture_output=quiet, check=False).returncode == 0
    except OSError:
        return False


if __name__ == "__main__":
    prepare(*sys.argv[1:])
