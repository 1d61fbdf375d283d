import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

_PLANT = """
import time
from monkey_test.actions import RandomActions

def act_and_fail(actions, window):
    actions._input.press(window, "F1")
    window.document.changed.connect(lambda: 1 / 0)
    window.document.changed.emit()
    time.sleep(600)

RandomActions.act = act_and_fail
"""


def monkey(*arguments):
    command = [sys.executable, ROOT / "scripts" / "monkey.py", "--learners", "naive-bayes,majority,no-change,dwm"]
    variables = os.environ | {"QT_QPA_PLATFORM": "offscreen", "PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"}
    return subprocess.run([*command, *arguments], env=variables, capture_output=True, encoding="utf-8")


@pytest.mark.exhaustive
def test_a_few_random_actions_find_no_failure():
    played = monkey("--actions", "150", "--seed", "1")
    assert played.returncode == 0, played.stdout + played.stderr
    assert "150 actions, 0 faults" in played.stdout


def test_an_exception_and_a_hang_are_reported_with_the_actions_before_them(tmp_path):
    (tmp_path / "plant.py").write_text(_PLANT)
    played = monkey("--actions", "9", "--patience", "3", "--plant", tmp_path / "plant.py")
    assert played.returncode == 1
    assert "FAULT: ZeroDivisionError" in played.stdout and "crashed or hung" in played.stdout
    assert played.stdout.count("1: press F1") == 2 and "in act_and_fail" in played.stderr


@pytest.mark.parametrize(("megabytes", "grew"), [([300, 420, 300] * 4, []), (range(300, 372, 6), ["megabytes"])])
def test_a_steady_climb_is_growth_and_a_spike_is_not(monkeypatch, megabytes, grew):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    from monkey_test.supervisor import Usage, growing

    assert growing([Usage(size, 900, 50_000, 8) for size in megabytes]) == grew
