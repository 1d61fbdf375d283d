import subprocess
import sys

import pytest

from driftlab.cli import list_kinds, main
from driftlab.core import error_log


@pytest.fixture
def logs(monkeypatch, tmp_path):
    monkeypatch.setenv("DRIFTLAB_LOGS", str(tmp_path / "logs"))
    return tmp_path / "logs"


@pytest.fixture
def broken_command(monkeypatch):
    monkeypatch.setattr(list_kinds.list_command, "callback", lambda **_: 1 / 0)


def test_a_fault_in_a_command_gives_a_line_the_log_and_status_1(logs, broken_command, capsys):
    assert main(["list"]) == 1
    said = capsys.readouterr().err.splitlines()
    assert len(said) == 2 and "ZeroDivisionError" in said[0] and said[1].endswith(str(logs / "driftlab.log"))
    assert "Traceback" in (logs / "driftlab.log").read_text()


def test_with_no_log_the_details_are_printed(logs, broken_command, capsys):
    logs.write_text("a file where the folder should be")
    assert main(["list"]) == 1
    assert "Traceback" in capsys.readouterr().err


def test_the_log_stays_bounded_and_keeps_the_latest(logs):
    for number in range(100):
        error_log.write(error_log.details(ValueError(f"{'x' * 100_000}\udc80 number {number}")))
    assert sum(file.stat().st_size for file in logs.iterdir()) < 2.2 * error_log.MAX_BYTES
    assert "number 99" in (logs / "driftlab.log").read_text(encoding="utf-8")


def test_a_hard_crash_leaves_its_stack(logs):
    code = "import faulthandler, driftlab.core.error_log as log; log.enable_crash_log(); faulthandler._sigsegv()"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode
    assert 'File "<string>"' in (logs / "crashes.log").read_text()
