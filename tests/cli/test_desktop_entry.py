import shutil
import subprocess
import sys

import pytest

from driftlab.core import desktop_entry

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are for Linux")

FOLDERS = ["plain", """a b'c"d$e`f\\g;é""", "100%f=x"]


def needs(*tools):
    return pytest.mark.skipif(not all(map(shutil.which, tools)), reason=f"needs {' and '.join(tools)}")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture(params=FOLDERS)
def entry(request, command, home, tmp_path, monkeypatch):
    """Installed for a Python in an awkward folder, which only prints its arguments."""
    python = tmp_path / request.param / "python"
    python.parent.mkdir()
    python.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    assert command("desktop-entry").status == 0
    return home / "applications" / "driftlab.desktop"


@needs("desktop-file-validate")
def test_the_entry_is_valid(entry):
    done = subprocess.run(["desktop-file-validate", entry], capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


@needs("gio")
def test_a_desktop_starts_the_right_python_on_the_file(entry, tmp_path):
    session = tmp_path / "my $ession.driftlab"
    done = subprocess.run(["gio", "launch", entry, session], capture_output=True, text=True, timeout=60)
    assert done.stdout.splitlines() == ["-P", "-m", "driftlab", str(session)], done.stderr


@needs("update-mime-database", "update-desktop-database")
def test_the_file_type_comes_and_goes_and_nothing_else_is_removed(command, home):
    def known():
        return [
            desktop_entry.MIME_TYPE in (home / name).read_text()
            for name in ("mime/globs2", "applications/mimeinfo.cache")
        ]

    assert command("desktop-entry", "install").err == ""
    assert known() == [True, True] and all((home / name).is_file() for name in desktop_entry.FILES)
    (other := home / "applications" / "other.txt").touch()
    assert "Removed" in command("desktop-entry", "remove").out
    assert (
        known() == [False, False] and not any((home / name).exists() for name in desktop_entry.FILES) and other.exists()
    )
    assert "There is no entry" in command("desktop-entry", "remove").out


def test_a_missing_tool_is_a_warning_and_a_relative_home_is_ignored(command, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", "relative")
    ended = command("desktop-entry")
    assert ended.status == 0 and "update-mime-database is not installed" in ended.err
    assert (tmp_path / ".local/share/applications/driftlab.desktop").is_file()


def test_an_unwritable_home_and_another_system_are_refused(command, home, monkeypatch):
    home.touch()
    assert "Error: cannot write" in command("desktop-entry").err
    monkeypatch.setattr(sys, "platform", "win32")
    assert "Linux desktops only" in command("desktop-entry").err
