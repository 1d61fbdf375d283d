"""Checking that Qt can start, since Qt itself aborts the process when it cannot. Nothing here imports Qt."""

import ctypes
import importlib.util
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from driftlab.core.errors import InputError

_MODULES = "Widgets", "Svg"

_INSTALLERS = {"Debian, Ubuntu": "sudo apt install", "Fedora": "sudo dnf install", "Arch": "sudo pacman -S"}
# The package that holds each library, for each of the installers in turn.
_PACKAGES = {
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libEGL.so.1": ("libegl1", "libglvnd-egl", "libglvnd"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig"),
    "libfreetype.so.6": ("libfreetype6", "freetype", "freetype2"),
    "libGL.so.1": ("libgl1", "libglvnd-glx", "libglvnd"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libgthread-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libwayland-client.so.0": ("libwayland-client0", "libwayland-client", "wayland"),
    "libwayland-cursor.so.0": ("libwayland-cursor0", "libwayland-cursor", "wayland"),
    "libX11.so.6": ("libx11-6", "libX11", "libx11"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb", "libx11"),
    "libxcb.so.1": ("libxcb1", "libxcb", "libxcb"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb", "libxcb"),
    "libxcb-render.so.0": ("libxcb-render0", "libxcb", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb", "libxcb"),
    "libxcb-shm.so.0": ("libxcb-shm0", "libxcb", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb", "libxcb"),
    "libxcb-util.so.1": ("libxcb-util1", "xcb-util", "xcb-util"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb", "libxcb"),
    "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb", "libxcb"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon", "libxkbcommon"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
    "libzstd.so.1": ("libzstd1", "libzstd", "zstd"),
}


def require_qt(display: bool) -> None:
    """Raise ``InputError``, with advice, if Qt could not open a window or, without ``display``, draw off screen."""
    if sys.platform != "linux":
        return
    platforms = _platforms() if display else ["offscreen"]
    if not platforms:
        raise InputError(
            "there is no display to open the window on (DISPLAY and WAYLAND_DISPLAY name none that Qt would use). "
            "`driftlab run SESSION` needs none, and writes the figure with --png"
        )
    qt = _qt_folder()
    libraries = [file for module in _MODULES for file in qt.glob(f"lib/libQt6{module}.so.6")]
    failures = []
    # Qt goes on to the next platform when one fails, so any that loads will do.
    for platform in platforms:
        errors = {file: error for file in libraries + _plugin_files(qt, platform) if (error := _load_error(file))}
        if not errors:
            return
        failures.append(errors)
    raise InputError(_install_advice(failures[0]))


def _platforms() -> list[str]:
    """The platform plugins that Qt would try, in order, without those whose display is absent."""
    present = {
        "wayland": bool(os.environ.get("WAYLAND_DISPLAY")) or os.environ.get("XDG_SESSION_TYPE") == "wayland",
        "xcb": bool(os.environ.get("DISPLAY")),
    }
    requested = [entry.partition(":")[0].lower() for entry in os.environ.get("QT_QPA_PLATFORM", "").split(";") if entry]
    return [name for name in requested or present if present.get(name.partition("-")[0], True)]


def _qt_folder() -> Path:
    """Where the wheel keeps Qt. A PySide6 built on the system's own Qt has no files there, and needs no check."""
    package = importlib.util.find_spec("PySide6")
    if package is None or package.origin is None:
        raise InputError("Qt is not installed; run `pip install PySide6-Essentials`")
    return Path(package.origin).parent / "Qt"


def _plugin_files(qt: Path, platform: str) -> list[Path]:
    # Older releases of Qt call the Wayland plugin wayland-generic.
    names = f"libq{platform}.so", f"libq{platform}-generic.so"
    return [file for name in names if (file := qt / "plugins" / "platforms" / name).is_file()]


def _load_error(file: Path) -> str | None:
    """Why a library cannot be loaded, or None. Qt is about to load it anyway, so a success wastes no time."""
    try:
        ctypes.CDLL(str(file))
    except OSError as error:
        return str(error)
    return None


def _install_advice(errors: dict[Path, str]) -> str:
    # The loader stops at the first library that it cannot find; ldd goes on to the rest.
    first = re.findall(r"^(\S+): cannot open shared object", "\n".join(errors.values()), re.MULTILINE)
    missing = sorted({*first, *_missing_libraries(list(errors))}, key=str.lower)
    if not missing:
        return f"Qt cannot be loaded: {next(iter(errors.values()))}"
    lines = [f"Qt needs system libraries that are not installed: {', '.join(missing)}"]
    rows = [_PACKAGES[library] for library in missing if library in _PACKAGES]
    for column, (systems, command) in enumerate(_INSTALLERS.items() if rows else ()):
        lines.append(f"  {systems + ':':16}{command} {' '.join(sorted({row[column] for row in rows}))}")
    if unknown := [library for library in missing if library not in _PACKAGES]:
        lines.append(f"Ask your package manager which package provides {', '.join(unknown)}.")
    return "\n".join(lines)


def _missing_libraries(files: Sequence[Path]) -> list[str]:
    try:
        listing = subprocess.run(["ldd", *files], capture_output=True, text=True, errors="replace", check=False)
    except OSError:
        return []
    return re.findall(r"^\s*(\S+) => not found", listing.stdout, re.MULTILINE)
