import threading
from functools import partial

import pytest
from PySide6.QtCore import QObject

from driftlab.core import error_log
from driftlab.core.errors import InputError
from driftlab.core.progress import Cancelled
from driftlab.gui.common.tasks import TaskRunner, error_reason


@pytest.fixture
def tasks(qapp):
    parent = QObject()
    runner = TaskRunner(parent, "test")
    yield runner
    runner.shut_down()


@pytest.fixture
def bugs(monkeypatch):
    reported = []
    monkeypatch.setattr(error_log, "listeners", [reported.append])
    return reported


def report_until_cancelled(report):
    while not threading.Event().wait(0.001):
        report("Counting", 0.5)


def fail(error, report):
    raise error


def test_tasks_run_in_turn_and_call_back_in_the_gui_thread(tasks, qtbot):
    release, events = threading.Event(), []
    tasks.start(lambda _: release.wait(10) and events.append("first"))
    tasks.start(
        lambda _: threading.current_thread(), lambda thread: events.extend([thread, threading.current_thread()])
    )
    qtbot.wait(50)
    assert tasks.busy and not events
    release.set()
    qtbot.waitUntil(lambda: not tasks.busy)
    assert events[0] == "first" and events[1].name == "driftlab-test" and events[2] is threading.main_thread()


def test_a_cancelled_task_stops_at_its_next_report_and_is_no_bug(tasks, qtbot, bugs):
    errors = []
    tasks.start(report_until_cancelled, on_error=errors.append)
    qtbot.waitUntil(lambda: tasks.progress_text == "Counting… 50%")
    tasks.cancel()
    tasks.wait()
    assert [type(error) for error in errors] == [Cancelled] and not bugs


def test_an_abandoned_task_neither_calls_back_nor_delays_the_next(tasks):
    release, results = threading.Event(), []
    tasks.start(lambda _: release.wait(10), results.append)
    tasks.abandon()
    tasks.start(lambda _: "second", results.append)
    tasks.wait()
    assert sum(thread.name == "driftlab-test" for thread in threading.enumerate()) == 1
    release.set()
    tasks.shut_down()
    tasks.wait()
    assert results == ["second"]


def test_every_failure_calls_back_and_only_bad_input_is_no_bug(tasks, bugs):
    reasons, bug = [], KeyError("x")
    for error in (InputError("too long", ("run", "length")), bug):
        tasks.start(partial(fail, error), on_error=lambda error: reasons.append(error_reason(error)))
    tasks.wait()
    assert reasons == ["too long", "KeyError: 'x'"] and bugs == [bug]
