import os
import subprocess
import sys

import pytest

from driftlab.core.errors import InputError
from driftlab.gui import qt_check
from driftlab.gui.qt_check import require_qt

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux is checked")

KEYBOARD, X11 = "libxkbcommon.so.0", "libX11.so.6"


def absent(library):
    return f"{library[:-1]}9"


@pytest.fixture(autouse=True)
def _no_display(monkeypatch):
    for name in "DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE", "QT_QPA_PLATFORM":
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """Makes a platform plugin: a copy of the offscreen one, which asks for absent versions of some libraries."""
    real = qt_check._qt_folder()
    (tmp_path / "lib").symlink_to(real / "lib")
    (tmp_path / "plugins" / "platforms").mkdir(parents=True)
    monkeypatch.setattr(qt_check, "_qt_folder", lambda: tmp_path)
    for library in KEYBOARD, X11:
        monkeypatch.setitem(qt_check._PACKAGES, absent(library), qt_check._PACKAGES[library])

    def make(platform, *missing):
        content = (real / "plugins" / "platforms" / "libqoffscreen.so").read_bytes()
        for library in missing:
            assert library.encode() in content
            content = content.replace(library.encode(), absent(library).encode())
        path = tmp_path / "plugins" / "platforms" / f"libq{platform}.so"
        path.write_bytes(content)
        return path

    return make


def error_message(display):
    with pytest.raises(InputError) as caught:
        require_qt(display)
    return str(caught.value)


def test_check_imports_no_qt_and_qt_starts_after_it():
    program = """
import sys
from driftlab.gui.qt_check import require_qt
require_qt(display=False)
assert "PySide6" not in sys.modules
from PySide6.QtWidgets import QApplication
print(QApplication([]).platformName())
"""
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment, text=True) == "offscreen\n"


def test_every_missing_library_is_named_with_the_command_for_each_system(plugin):
    plugin("offscreen", KEYBOARD, X11)
    assert error_message(display=False).splitlines() == [
        "Qt needs system libraries that are not installed: libX11.so.9, libxkbcommon.so.9",
        "  Debian, Ubuntu: sudo apt install libx11-6 libxkbcommon0",
        "  Fedora:         sudo dnf install libX11 libxkbcommon",
        "  Arch:           sudo pacman -S libx11 libxkbcommon",
    ]


def test_library_of_no_known_package_is_still_named(plugin):
    plugin("offscreen", "libGL.so.1")
    message = error_message(display=False)
    assert "which package provides libGL.so.9" in message
    assert "sudo" not in message


def test_missing_library_is_found_without_ldd(plugin, monkeypatch, tmp_path):
    plugin("offscreen", X11)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "sudo apt install libx11-6" in error_message(display=False)


def test_damaged_plugin_gets_the_loaders_reason(plugin):
    plugin("offscreen").write_bytes(b"cut")
    assert "libqoffscreen.so" in error_message(display=False)


def test_export_needs_neither_a_display_nor_its_libraries(plugin, monkeypatch):
    plugin("offscreen")
    plugin("xcb", X11)
    require_qt(display=False)
    monkeypatch.setenv("DISPLAY", ":0")
    require_qt(display=False)
    assert absent(X11) in error_message(display=True)


@pytest.mark.parametrize("platform", ["", "xcb", "wayland;xcb"])
def test_window_without_a_display_points_to_driftlab_run(platform, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", platform)
    assert "driftlab run" in error_message(display=True)


@pytest.mark.parametrize("platform", ["offscreen", "offscreen:configfile=screens.json", "xcb;offscreen"])
def test_window_may_be_asked_to_open_off_screen(platform, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", platform)
    require_qt(display=True)


def test_wayland_falls_back_on_x11_unless_it_is_demanded(plugin, monkeypatch):
    plugin("wayland", KEYBOARD)
    plugin("xcb")
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    assert absent(KEYBOARD) in error_message(display=True)
    monkeypatch.setenv("DISPLAY", ":0")
    require_qt(display=True)
    monkeypatch.setenv("QT_QPA_PLATFORM", "wayland")
    assert absent(KEYBOARD) in error_message(display=True)


@pytest.mark.parametrize("system", ["win32", "darwin"])
def test_other_systems_are_never_refused(system, plugin, monkeypatch):
    plugin("offscreen", X11)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        require_qt(display=True)
        require_qt(display=False)
