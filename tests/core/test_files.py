import errno
import itertools
import os
import time
from contextlib import nullcontext
from pathlib import Path

import pytest

from driftlab.core.errors import InputError
from driftlab.core.files import write_atomically
from tests.disks import small_disk


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old"
    path.write_bytes(b"old")
    return path


def test_a_failed_write_leaves_the_old_file_whole_and_no_draft(old, monkeypatch):
    def fill_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_disk)
    with pytest.raises(InputError, match=r"cannot write .*old: No space left"):
        write_atomically(old, b"new")
    assert {path.name: path.read_bytes() for path in old.parent.iterdir()} == {"old": b"old"}


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_a_write_follows_a_link_and_keeps_the_mode(old):
    old.chmod(0o640)
    link = old.with_name("link")
    link.symlink_to(old)
    write_atomically(link, b"new")
    assert (link.is_symlink(), old.read_bytes(), old.stat().st_mode & 0o777) == (True, b"new", 0o640)


@pytest.mark.parametrize("name", [".", "absent/new", "old/new", "n" * 300, "/"])
def test_a_place_that_cannot_be_written_is_bad_input(old, name):
    with pytest.raises(InputError, match="cannot write"):
        write_atomically(old.parent / name, b"new")


@pytest.mark.parametrize(("refusals", "content"), [(2, b"new"), (99, b"old")])
def test_on_windows_a_file_that_is_open_is_waited_for_briefly(old, monkeypatch, refusals, content):
    usual, attempts = Path.replace, itertools.count()

    def replace(draft, target):
        if next(attempts) < refusals:
            raise PermissionError(errno.EACCES, "Access is denied")
        usual(draft, target)

    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr("driftlab.core.files._IS_WINDOWS", True)
    with nullcontext() if content == b"new" else pytest.raises(InputError, match="open in another program"):
        write_atomically(old, b"new")
    assert {path.name: path.read_bytes() for path in old.parent.iterdir()} == {"old": content}


def test_a_draft_that_a_kill_left_goes_once_it_is_a_day_old(old):
    names = ".driftlab-0123456789ab.tmp", ".driftlab-ba9876543210.tmp", ".driftlab-notes.tmp"
    for name, hours in zip(names, (25, 23, 25), strict=True):
        old.with_name(name).touch()
        os.utime(old.with_name(name), (time.time() - 3600 * hours,) * 2)
    write_atomically(old, b"new")
    assert {path.name for path in old.parent.iterdir()} == {"old", *names[1:]}


def test_a_disk_that_fills_part_of_the_way_leaves_the_old_file_whole(old):
    with small_disk(), pytest.raises(InputError, match="File too large"):
        write_atomically(old, [bytes(1 << 20)] * 20)
    assert {path.name: path.read_bytes() for path in old.parent.iterdir()} == {"old": b"old"}
