"""Doing a sweep."""

import os
from collections.abc import Callable
from dataclasses import replace

from driftlab.errors import InputError
from driftlab.session.model import Session
from driftlab.simulation.loop import run
from driftlab.sweeps.result import SweepCell, SweepResult

Watcher = Callable[[SweepResult, str], None]
"""Shown the sweep so far and what is going on, several times a second. It may raise to cancel."""


def sweep(
    session: Session,
    workers: int | None = None,
    *,
    folder: str | os.PathLike[str] | None = None,
    scheduler: str | None = None,
    watch: Watcher = lambda result, activity: None,
) -> SweepResult:
    """Run every cell of a session's sweep."""
    result = SweepResult.pending(session)
    result.grid.check()
    cells = list(result.cells)
    for index in range(len(cells)):
        try:
            cells[index] = SweepCell.of(run(result.grid.session(index), report=lambda *_: watch(result, "Running")))  # noqa: B023
        except InputError as error:
            cells[index] = SweepCell(reason=str(error))
        result = replace(result, cells=tuple(cells))
    return result
