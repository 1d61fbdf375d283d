"""``python -m benchmarks.window``: what a live window costs the run, and what a run costs the window."""

import argparse
import gc
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from PySide6.QtCore import QEventLoop, QSettings, Qt, QTimer

import driftlab
from benchmarks.report import print_setting, print_table
from driftlab.gui.app.application import create_application
from driftlab.gui.app.main_window import MainWindow
from driftlab.session.edits import assign

_KINDS = "naive-bayes", "vfdt", "hat", "dwm", "perceptron", "logistic", "reset-on-drift", "no-change"
_SESSION = {"stream": {"kind": "sea"}, "learners": [{"kind": kind} for kind in _KINDS], "run": {"length": 200_000}}
_SECONDS, _TICK_MILLISECONDS = 8, 16


def gaps_until(done: Callable[[], bool]) -> list[float]:
    """The milliseconds between the ticks of a timer, while the event loop runs."""
    loop, ticks = QEventLoop(), [time.perf_counter()]

    def tick() -> None:
        ticks.append(time.perf_counter())
        if done():
            loop.quit()

    timer = QTimer(interval=_TICK_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    return (1000 * np.diff(ticks)).tolist()


def in_window(window: MainWindow, session: driftlab.Session, duration: float | None) -> tuple[float, list[float], int]:
    """The seconds from Run to the last result, the timer's gaps, and how often new examples were painted."""
    window.document.start(session)
    window.runner.set_duration(duration)
    # Building the new session's forms is no part of its run.
    settled = time.perf_counter() + 0.3
    gaps_until(lambda: time.perf_counter() > settled)
    plot, painted_ends = window.workspace.area.panels["error"].view.plot, set[int]()
    paint = plot.paint_contents

    def paint_and_count(*arguments: Any) -> None:
        paint(*arguments)
        painted_ends.update(plot.chart.lines[0].steps[-1:].tolist())

    with mock.patch.object(plot, "paint_contents", paint_and_count):
        began = time.perf_counter()
        window.runner.restart()
        gaps = gaps_until(lambda: not window.runner.status.active)
    if window.runner.status.phase != "finished":
        raise RuntimeError(f"the run did not finish: {window.runner.status.error}")
    return time.perf_counter() - began, gaps, len(painted_ends)


def headless(session: driftlab.Session) -> float:
    began = time.perf_counter()
    driftlab.run(session)
    return time.perf_counter() - began


def rows(window: MainWindow, rounds: int) -> Iterator[list[str]]:
    short = driftlab.Session.from_dict(_SESSION)
    in_window(window, short, None)
    length = round(_SECONDS * (short.run.known_length or 0) / headless(short), -4)
    long = assign(short, ("run", "length"), int(length))
    end = time.perf_counter() + rounds * _SECONDS / 3
    idle = float(np.percentile(gaps_until(lambda: time.perf_counter() > end), 99))
    yield ["Idle", "–", "–", f"{idle:.1f}", "1.0", "–"]
    for name, session, duration in (("Default speed", short, _SECONDS), ("Full speed", long, None)):
        shares, gaps, frames = [], list[float](), []
        for _ in range(rounds):
            seconds, own, count = in_window(window, session, duration)
            gaps += own
            frames.append(count / seconds)
            shares.append(0 if duration else headless(session) / seconds)
        worst, share = float(np.percentile(gaps, 99)), "–" if duration else f"{statistics.median(shares):.0%}"
        figures = f"{worst:.1f}", f"{worst / idle:.1f}", f"{statistics.median(frames):.0f}"
        yield [name, f"{session.run.length:,}", share, *figures]


@contextmanager
def shown_window() -> Iterator[MainWindow]:
    print_setting(False, f"Qt platform: {os.environ.get('QT_QPA_PLATFORM', 'the default')}")
    application = create_application()
    gc.freeze()
    with tempfile.TemporaryDirectory() as folder:
        window = MainWindow(QSettings(str(Path(folder) / "settings.ini"), QSettings.Format.IniFormat))
        window.show()
        yield window
        window.close()
    application.quit()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="how many runs to time at each pace")
    rounds = parser.parse_args().rounds
    titles = "Examples", "Relative throughput", "99th-percentile interval, ms", "Ratio to idle", "Frames per second"
    with shown_window() as window:
        print_table(["Window"], titles, rows(window, rounds))


if __name__ == "__main__":
    main()
