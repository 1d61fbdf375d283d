"""An entry in a Linux desktop's applications menu, which also opens session files. It is for this user alone."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from driftlab.core.errors import InputError
from driftlab.core.files import RESOURCES, write_atomically

MIME_TYPE = "application/x-driftlab+json"

_ENTRY, _MIME, _ICON = FILES = (
    "applications/driftlab.desktop",
    "mime/packages/driftlab.xml",
    "icons/hicolor/scalable/apps/driftlab.svg",
)
_DATABASES = {"update-mime-database": "mime", "update-desktop-database": "applications"}
_MIME_TEXT = f"""\
<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="{MIME_TYPE}">
    <comment>driftlab session</comment>
    <sub-class-of type="application/json"/>
    <icon name="driftlab"/>
    <glob pattern="*.driftlab"/>
  </mime-type>
</mime-info>
"""


def data_home() -> Path:
    if sys.platform != "linux":
        raise InputError("a desktop entry is for Linux desktops only")
    given = Path(os.environ.get("XDG_DATA_HOME", ""))
    # The specification says to ignore a relative path.
    return given if given.is_absolute() else Path.home() / ".local" / "share"


def is_installed() -> bool:
    return os.path.lexists(data_home() / _ENTRY)


def install() -> list[str]:
    """Write the entry, the file type and the icon. Returns warnings."""
    home = data_home()
    # The entry comes last, so that it never stands without the rest.
    contents = {
        _MIME: _MIME_TEXT.encode(),
        _ICON: (RESOURCES / "icons" / "driftlab.svg").read_bytes(),
        _ENTRY: _entry(),
    }
    for name, content in contents.items():
        try:
            (home / name).parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot write {home / name}: {error.strerror or error}") from None
        write_atomically(home / name, content)
    return _refresh(home)


def remove() -> list[str]:
    """Delete those three files and no other. Returns warnings."""
    home = data_home()
    present = [home / name for name in FILES if os.path.lexists(home / name)]
    for path in present:
        try:
            path.unlink()
        except OSError as error:
            raise InputError(f"cannot remove {path}: {error.strerror or error}") from None
    return _refresh(home) if present else []


def _entry() -> bytes:
    # Not resolved: a virtual environment's Python is a link, and must be started as that.
    python = sys.executable
    if not python.isprintable():
        raise InputError(f"a desktop entry cannot hold the path {python!r}")
    # -P keeps files in the folder that it starts in from shadowing installed modules.
    command = [python, "-P", "-m", "driftlab"]
    if "%" in python or "=" in python:
        # The format allows no = in a program's path, and GLib looks for the program before it reads %% as %.
        command = ["sh", "-c", 'exec "$0" "$@"', *command]
    keys = {
        "Type": "Application",
        "Name": "driftlab",
        "Comment": "A lab for learning under drift",
        "Exec": " ".join([*map(_quoted, command), "%f"]),
        "TryExec": python,
        "Icon": "driftlab",
        "Terminal": "false",
        "Categories": "Science;ArtificialIntelligence;",
        "Keywords": "concept drift;data stream;machine learning;",
        "MimeType": f"{MIME_TYPE};",
        "StartupWMClass": "driftlab",
    }
    # Every value has its backslashes doubled, those that the quoting added too.
    lines = (f"{key}={value}\n".replace("\\", "\\\\") for key, value in keys.items())
    return "".join(["[Desktop Entry]\n", *lines]).encode()


def _quoted(argument: str) -> str:
    if re.fullmatch(r"[\w/.-]+", argument):
        return argument
    return '"' + re.sub(r'["`$\\]', r"\\\g<0>", argument).replace("%", "%%") + '"'


def _refresh(home: Path) -> list[str]:
    with suppress(OSError):
        # Desktops look for new icons only once this folder has changed.
        os.utime(home / "icons" / "hicolor")
    warnings = []
    for tool, folder in _DATABASES.items():
        try:
            subprocess.run([tool, home / folder], capture_output=True, check=True, timeout=60)
        except (OSError, subprocess.SubprocessError) as error:
            cause = "is not installed" if isinstance(error, FileNotFoundError) else "failed"
            warnings.append(f"{tool} {cause}, so the desktop may not notice which program opens .driftlab files.")
    return warnings
