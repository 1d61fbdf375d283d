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
_STUCK_MENU = """
from PySide6.QtWidgets import QApplication, QMenu
from monkey_test.actions import RandomActions

def keep_a_menu_open(actions, window):
    if not QApplication.activePopupWidget():
        menu = QMenu(window, enabled=False, accessibleName="Planted")
        menu.addAction("Remove")
        menu.popup(window.pos())
    return "planted"

RandomActions.act = keep_a_menu_open
"""
_WRONG_RESULTS = """
from dataclasses import replace
from pathlib import Path
from PySide6.QtCore import QEventLoop, QTimer
from driftlab.gui.diagnosis import scanner
from driftlab.gui.retraining import runner
from monkey_test.actions import RandomActions
from monkey_test.results import is_working

def wait_until(condition):
    while not condition():
        loop = QEventLoop()
        QTimer.singleShot(20, loop.quit)
        loop.exec()

def with_a_warning(compute):
    return lambda *arguments: replace(compute(*arguments), warnings=("planted",))

def scan_and_plan(actions, window):
    window.file_actions.open(Path("dated/numbers.driftlab"))
    wait_until(lambda: window.document.session.stream.kind == "file")
    window.commands["what-changed"].trigger()
    window.commands["plan-retraining"].trigger()
    wait_until(lambda: not is_working(window))
    return "planted"

scanner.scan, runner.backtest = with_a_warning(scanner.scan), with_a_warning(runner.backtest)
RandomActions.act = scan_and_plan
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


@pytest.mark.exhaustive
def test_a_scan_or_a_plan_that_differs_from_the_headless_one_is_a_failure(tmp_path):
    (tmp_path / "plant.py").write_text(_WRONG_RESULTS)
    options = "--actions", "1", "--patience", "600", "--learners", "rls,logged,window"
    played = monkey(*options, "--plant", tmp_path / "plant.py")
    for what in ("scan", "plan"):
        assert f"FAULT: the window's {what} differs from a headless one in warnings" in played.stdout
    assert "1 scans, 1 plans" in played.stdout and "2 faults" in played.stdout


@pytest.mark.exhaustive
def test_a_menu_that_no_key_closes_is_a_failure(tmp_path):
    (tmp_path / "plant.py").write_text(_STUCK_MENU)
    played = monkey("--actions", "60", "--plant", tmp_path / "plant.py")
    assert "FAULT: no key closes QMenu 'Planted'" in played.stdout and "1 faults" in played.stdout


@pytest.mark.parametrize(("megabytes", "grew"), [([300, 420, 300] * 4, []), (range(300, 372, 6), ["megabytes"])])
def test_a_steady_climb_is_growth_and_a_spike_is_not(monkeypatch, megabytes, grew):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    from monkey_test.supervisor import Usage, growing

    assert growing([Usage(size, 900, 50_000, 8) for size in megabytes]) == grew
