"""Running the random actions, and checking for failures."""

import faulthandler
import gc
import json
import random
import statistics
import sys
import threading
import time
import traceback
import warnings
from collections import Counter, deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import psutil
from PySide6.QtCore import QEvent, QEventLoop, QObject, QTimer, qInstallMessageHandler
from PySide6.QtWidgets import QApplication, QDockWidget

from driftlab.core import error_log
from driftlab.gui.app.application import create_application
from driftlab.gui.app.main_window import MainWindow
from driftlab.gui.app.startup import open_first
from driftlab.gui.common.fields import finish_editing
from driftlab.session.model import Session
from monkey_test.actions import RandomActions
from monkey_test.input_events import name_of
from monkey_test.results import ResultChecks, is_working
from monkey_test.sandbox import Sandbox, Settings

SHORTEST_JUDGED = 2000
_WARM_UP, _SAMPLES, _GROWTH = 0.4, 12, 1.1
_COMPILE_SECONDS = 600
_MAX_ACTIONS_IN_POPUP = 50
_FAULTY_MESSAGES = "Ambiguous shortcut", "thread", "QPainter", "QBackingStore", "Recursive", "DockWidget"


class Usage(NamedTuple):
    megabytes: int
    qt_objects: int
    python_objects: int
    threads: int


def growing(samples: list[Usage]) -> list[str]:
    """The measures whose median in the last third of the samples is over a tenth above that in the first."""
    third = len(samples) // 3
    return [
        name
        for name, values in zip(Usage._fields, zip(*samples, strict=True), strict=True)
        if statistics.median(values[-third:]) > _GROWTH * statistics.median(values[:third]) + 1
    ]


def _spent(began: float) -> str:
    cpu = f"{time.process_time():.0f} s of CPU, {time.thread_time():.0f} s in the window's thread"
    return f"{time.monotonic() - began:.0f} s ({cpu})"


class Supervisor(QObject):
    """After the warm-up the window refuses to close, since a new one would hide what the old one had piled up."""

    def __init__(self, folder: Path, seed: int, learners: set[str], patience: float) -> None:
        super().__init__()
        self._application = create_application()
        self._application.setQuitOnLastWindowClosed(False)
        self._folder, self._seed, self._patience, self._random = folder, seed, patience, random.Random(seed)
        self._log_file, self._recent = (folder / "trail.log").open("w", 1, "utf-8"), deque[str](maxlen=14)
        self._done, self._faults, self._counts = 0, Counter[str](), Counter[str]()
        self._actions_in_popup = 0
        self._sandbox = Sandbox(folder, self._random, learners)
        self._actions = RandomActions(self._sandbox, self._random, self._log)
        self._results = ResultChecks(self._random, self._sandbox.allows_analysis)
        sys.excepthook = lambda kind, error, trace: self._raised(error)
        threading.excepthook = lambda news: self._raised(news.exc_value)
        sys.unraisablehook = lambda news: self._raised(news.exc_value)
        error_log.listeners.append(self._raised)
        warnings.simplefilter("error", RuntimeWarning)
        qInstallMessageHandler(lambda kind, context, text: self._on_qt_message(text))

    def run(self, actions: int, seconds: float) -> bool:
        """Whether all went well."""
        began, warm, samples = time.monotonic(), round(_WARM_UP * actions), []
        self._launch()
        for self._done in range(1, actions + 1):
            self._act()
            self._check_popup()
            if not self._window.isVisible():
                self._window.deleteLater()
                self._launch()
            if self._done == warm:
                self._window.installEventFilter(self)
            if self._done % 500 == 0:
                print(f"{self._done:,} actions, {_spent(began)}")
            if actions >= SHORTEST_JUDGED and self._done > warm and self._done % ((actions - warm) // _SAMPLES) == 0:
                samples.append(self._measure())
                print(f"After {self._done:,}: {samples[-1]}")
            if time.monotonic() - began > seconds:
                break
        for name in growing(samples) if len(samples) >= 3 else ():
            self._fault(f"{name} grew")
        for what, count in self._results.finished.items():
            if not count and self._done >= SHORTEST_JUDGED:
                self._fault(f"no {what} finished")
        self._reset()
        self._window.removeEventFilter(self)
        self._window.close()
        self._wait(lambda: threading.active_count() == 1, "a thread outlived the window")
        faulthandler.cancel_dump_traceback_later()
        print(", ".join(f"{what}: {count:,}" for what, count in sorted(self._counts.items())))
        print("Finished:", ", ".join(f"{count:,} {what}" for what, count in self._results.finished.items()))
        print(f"Seed {self._seed}: {self._done:,} actions, {len(self._faults)} faults, {_spent(began)}")
        return not self._faults

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Close:
            event.ignore()
        return event.type() == QEvent.Type.Close

    def _launch(self) -> None:
        self._pause(0)
        faulthandler.dump_traceback_later(_COMPILE_SECONDS, exit=True)
        self._window = window = MainWindow(Settings(str(self._folder / "settings.ini"), Settings.Format.IniFormat))
        window.show()
        open_first(window, None if self._random.random() < 0.5 else str(self._random.choice(self._sandbox.sessions)))
        window.runner.status_changed.connect(lambda: self._raised(window.runner.status.internal_error))
        self._counts["windows"] += 1
        if sum(isinstance(one, MainWindow) for one in QApplication.topLevelWidgets()) > 1:
            self._fault("a closed window lives on")

    def _act(self) -> None:
        window, document = self._window, self._window.document
        before, history, depth = document.session, document.undo_stack, len(document.undo_stack)
        faulthandler.dump_traceback_later(self._patience, exit=True)
        try:
            self._counts[self._actions.act(window)] += 1
            edited = document.undo_stack is history and len(history) == depth + 1 and not document.redo_stack
            self._counts["style edits"] += edited and document.session.view.figure != before.view.figure
            if edited and window.isVisible() and self._random.random() < 0.25:
                self._check_undo(before)
            # None is input that was already queued, so that nothing is painted in between.
            (rest,) = self._random.choices([None, 0, 40, 450], [50, 39, 10, 1])
            if rest is not None:
                self._pause(rest)
            if rest and window.isVisible():
                self._wait(lambda: window.runner.status.phase != "preparing", "a run never started")
            if window.isVisible() and is_working(window) and self._random.random() < 0.3:
                self._wait(lambda: not is_working(window) or self._awaits_run(), "a background task never ended")
            if window.isVisible():
                self._counts["with a run on show"] += window.runner.status.result is not None
                faulthandler.dump_traceback_later(_COMPILE_SECONDS, exit=True)
                for fault in self._results.faults(window):
                    self._fault(fault)
        except Exception as error:
            self._raised(error)

    def _check_popup(self) -> None:
        """A popup that stays open would take all later actions."""
        popup = QApplication.activePopupWidget()
        self._actions_in_popup = self._actions_in_popup + 1 if popup else 0
        if popup and self._actions_in_popup > _MAX_ACTIONS_IN_POPUP:
            self._fault(f"no key closes {name_of(popup)}")
            popup.close()

    def _awaits_run(self) -> bool:
        """A report waits for the run, which may be paced to take minutes."""
        return self._window.runner.running and self._random.random() < 0.05

    def _check_undo(self, before: Session) -> None:
        document, depth = self._window.document, len(self._window.document.undo_stack)
        # An action may have left a second edit waiting, in a field or as a zoom.
        finish_editing()
        document.about_to_undo.emit()
        after = document.session
        if len(document.undo_stack) == depth:
            self._log("undo and redo")
            self._counts["undos checked"] += 1
            for command, expected in (("undo", before), ("redo", after)):
                self._window.commands[command].trigger()
                if document.session != expected:
                    self._fault(f"{command} gave another session")

    def _reset(self) -> None:
        """Back to a blank experiment in the usual layout."""
        self._log("tidy up")
        self._actions.resetting = True
        self._pause(50)
        for other in QApplication.topLevelWidgets():
            if other is not self._window and not isinstance(other, QDockWidget):
                other.close()
        for command in ("new", "reset-layout"):
            self._window.commands[command].trigger()
        self._actions.resetting = False

    def _measure(self) -> Usage:
        # These are built on first use and then kept, which would look like growth if that came late.
        for command in ("gallery", "calculator"):
            self._window.commands[command].trigger()
        self._reset()
        self._pause(1500)
        gc.collect()
        self._pause(0)
        process, tops = psutil.Process(), [one for one in QApplication.topLevelWidgets() if one.parent() is None]
        objects = sum(len(top.findChildren(QObject)) + 1 for top in tops)
        return Usage(process.memory_info().rss // 10**6, objects, len(gc.get_objects()), process.num_threads())

    def _pause(self, milliseconds: int) -> None:
        faulthandler.dump_traceback_later(self._patience, exit=True)
        loop = QEventLoop()
        QTimer.singleShot(milliseconds, loop, loop.quit)
        loop.exec()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def _wait(self, condition: Callable[[], bool], otherwise: str) -> None:
        deadline = time.monotonic() + _COMPILE_SECONDS
        # Not always to the end, so that some actions fall while a run is prepared.
        while not condition() and (not self._window.isVisible() or self._random.random() < 0.99):
            self._pause(40)
            if time.monotonic() > deadline:
                self._fault(otherwise)
                return

    def _log(self, text: str) -> None:
        self._recent.append(f"{self._done}: {text}")
        print(self._recent[-1], file=self._log_file)

    def _on_qt_message(self, text: str) -> None:
        if any(word in text for word in _FAULTY_MESSAGES):
            self._fault(f"Qt said: {text}")
        else:
            self._counts[f"Qt said “{text[:60]}”"] += 1

    def _raised(self, error: BaseException | None) -> None:
        if error:
            place = traceback.extract_tb(error.__traceback__)[-1:]
            self._fault(f"{type(error).__name__} at {place}", error_log.details(error)[-4000:])

    def _fault(self, what: str, details: str = "") -> None:
        self._faults[what] += 1
        if self._faults[what] == 1:
            print(f"FAULT: {what}\n{details}After:", *self._recent, sep="\n  ")
            print("In:", json.dumps(self._window.document.session.to_dict()))
