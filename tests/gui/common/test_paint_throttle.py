import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import QObject

from driftlab.gui.common import paint_throttle as module
from driftlab.gui.common.paint_throttle import PaintThrottle
from driftlab.gui.plotting import plot
from tests.experiments import experiment


@pytest.fixture
def clock(monkeypatch):
    """Work and rest take exactly as long as the test says."""
    now = SimpleNamespace(worked=0.0, rested=0.0)
    clocks = SimpleNamespace(thread_time=lambda: now.worked, perf_counter=lambda: now.worked + now.rested)
    monkeypatch.setattr(module, "time", clocks)
    return now


def test_paint_tasks_take_turns_in_slices_and_keep_to_their_share_of_the_time(qapp, clock):
    owner, done = QObject(), []
    paint_throttle = PaintThrottle(owner, lambda: 0.2)

    def paint_task(name):
        def steps():
            for step in range(3):
                clock.worked += 0.004
                done.append(f"{name}{step}")
                yield

        return steps

    first, second, dropped = map(paint_task, "abc")
    for each in (first, dropped, second, first):
        paint_throttle.request(each)
    paint_throttle.cancel(dropped)
    counts = [0]
    while paint_throttle._timer.isActive():
        clock.rested += paint_throttle._timer.interval() / 1000
        paint_throttle._timer.stop()
        paint_throttle._timer.timeout.emit()
        counts.append(len(done))
    assert done == ["a0", "a1", "a2", "b0", "b1", "b2"]
    assert max(later - earlier for earlier, later in itertools.pairwise(counts)) == 1
    assert clock.worked / (clock.worked + clock.rested) == pytest.approx(0.2, abs=0.01)


def test_a_live_frame_is_painted_in_advance_and_looks_the_same(user, monkeypatch):
    result = user.run(experiment("naive-bayes", "majority", length=3000, repeats=3, window=100))
    panel = user.window.workspace.area.panels["error"]

    def pixels():
        image = panel.view.grab().toImage()
        return np.frombuffer(image.constBits(), np.uint8).astype(int)

    direct = pixels()
    assert len(list(panel.show_result_in_steps(result, user.window.runner.view_state))) > 4
    painted = []
    monkeypatch.setattr(plot, "paint_lines", lambda _, transform, *rest: painted.append(transform) or ())
    assert np.abs(pixels() - direct).mean() < 0.5
    assert not painted


def test_a_pause_shows_every_point_that_a_moving_run_leaves_out(user):
    user.run_slowly(experiment(length=5000))
    user.window.runner.seek(4000)
    user.wait(lambda: user.result.examples == 4000)
    user.command("run")
    user.wait(lambda: len(user.plot("error").chart.lines[0].steps) < 1400)
    user.command("run")
    user.wait_for("paused")
    assert len(user.plot("error").chart.lines[0].steps) == user.result.examples
