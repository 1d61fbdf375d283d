"""Counting the runs, scans, plans and reports that finish in the window, and comparing them with headless ones."""

import json
import random
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any
from unittest.mock import patch

import driftlab
from driftlab.gui.app.main_window import MainWindow
from driftlab.gui.export import report_export
from driftlab.gui.export.report import write_report
from driftlab.session.edits import assign
from driftlab.session.model import Session
from driftlab.session.run import Run

REQUIRED = "runs", "regression runs", "dated runs", "scans", "plans", "reports"
"""A long test in which any of these never finished has not done its job."""


def is_working(window: MainWindow) -> bool:
    """Whether a preview, a scan, a plan or a report is still to come."""
    if not window.has_workspace:
        return False
    workspace = window.workspace
    plan = workspace.retraining and workspace.retraining.runner
    workers = *window.findChildren(report_export.ReportExport), workspace.what_changed, plan, *window.children()
    return any(getattr(worker, "busy", False) for worker in workers)


class ResultChecks:
    def __init__(self, generator: random.Random, allows: Callable[[Session], bool]) -> None:
        self.finished = Counter(dict.fromkeys(REQUIRED, 0))
        self._random, self._allows = generator, allows
        self._checked: dict[str, tuple[object, Session]] = {}
        patch.object(report_export, "write_report", self._write_report).start()

    def faults(self, window: MainWindow) -> Iterator[str]:
        runner, session = window.runner, window.document.session
        result = runner.status.result
        is_run = runner.status.phase == "finished" and not runner.stale and not session.study
        if is_run and result and self._is_due("runs", result, session, again=0):
            self.finished["regression runs"] += result.task == "regression"
            self.finished["dated runs"] += result.time_axis is not None and result.time_axis.clock is not None
            yield from (f"a learner failed: {trace.failure}" for trace in result.learners if trace.failure)
            # A window that is typed after a run only smooths its curves, and may be one that no run could start with.
            headless = driftlab.run(assign(session, ("run", "window"), Run().window))
            hashes = ([trace.prediction_hash for trace in one.learners] for one in (result, headless))
            if next(hashes) != next(hashes):
                yield "the window's digests are not those of a headless run"
        if not window.has_workspace:
            return
        scan, planner = window.workspace.what_changed.scanner.scan, window.workspace.retraining
        if scan and self._is_due("scans", scan.shifts, session):
            yield from _difference("scan", scan.to_dict(), driftlab.scan(session).to_dict())
        if planner and (plan := planner.runner.result) and self._is_due("plans", plan.margins, session):
            yield from _difference("plan", plan.to_dict(), driftlab.retrain(session).to_dict())

    def _is_due(self, what: str, identity: object, session: Session, again: float = 0.25) -> bool:
        """Whether a result is new. One that was kept through an edit is sometimes checked again, as it may be stale."""
        before, self._checked[what] = self._checked.get(what), (identity, session)
        if before and before[0] is identity:
            return before[1] != session and self._allows(session) and self._random.random() < again
        self.finished[what] += 1
        return True

    def _write_report(self, *arguments: Any) -> None:
        write_report(*arguments)
        self.finished["reports"] += 1


def _difference(what: str, shown: dict[str, Any], headless: dict[str, Any]) -> Iterator[str]:
    if keys := [key for key in headless if json.dumps(shown[key]) != json.dumps(headless[key])]:
        yield f"the window's {what} differs from a headless one in {', '.join(keys)}"
