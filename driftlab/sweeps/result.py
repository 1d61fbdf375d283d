"""A sweep's results so far. They are immutable, so they can cross threads."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import numpy as np

from driftlab.numeric.running_sums import divide_or_nan
from driftlab.session.axes import Axis
from driftlab.session.checksums import Checksums
from driftlab.session.model import Session
from driftlab.session.revisions import Revisions
from driftlab.simulation.result import RunData
from driftlab.sweeps.grid import SweepGrid

ByRepeat = tuple[float, ...] | None


@dataclass(frozen=True)
class SweepCell:
    """The outcome of one cell. A learner may have failed within a finished one: its figures are then None.

    The fields' names are keys of the stored cell.
    """

    result: dict[str, Any] | None = field(default=None, repr=False)
    """As ``driftlab run --json`` gives it."""
    errors: tuple[ByRepeat, ...] = ()
    """Each learner's error in each repeat. All learners of a repeat see the same examples. A study has none."""
    risks: tuple[ByRepeat, ...] = ()
    """The same for the true risk at the last step, where that is known or estimated."""
    reason: str | None = None
    """Why it failed."""
    refused: bool = False
    """Whether that was bad input."""
    revisions: Revisions = field(default_factory=dict, repr=False)
    """The revisions of the kinds and libraries on the worker that ran it."""

    @classmethod
    def of(cls, result: RunData) -> "SweepCell":
        errors = tuple(
            None if learner.failure else _if_finite(divide_or_nan(learner.mistakes[-1], result.scored[-1]))
            for learner in result.learners
        )
        risks = tuple(None if learner.failure else _if_finite(learner.risk.by_repeat) for learner in result.learners)
        return cls(result.to_dict(), errors, risks, revisions=result.revisions or {})

    def to_json(self) -> str:
        return json.dumps(asdict(self), allow_nan=False)

    @classmethod
    def from_dict(cls, raw: dict[str, Any]) -> "SweepCell":
        """Rebuild a cell from its fields as JSON values."""
        errors, risks = (tuple(row and tuple(row) for row in raw[key]) for key in ("errors", "risks"))
        return cls(raw["result"], errors, risks, raw["reason"], raw["refused"], raw.get("revisions", {}))

    @property
    def state(self) -> Literal["pending", "failed", "finished"]:
        return "finished" if self.result is not None else "pending" if self.reason is None else "failed"

    @property
    def failures(self) -> list[str]:
        """All that went wrong, with the cell or with a learner in it."""
        if self.result is None:
            return [] if self.reason is None else [self.reason]
        return [f"{row['name']} failed: {row['failure']}" for row in self.result.get("learners", ()) if row["failure"]]


def _if_finite(values: Any) -> ByRepeat:
    return tuple(map(float, values)) if len(values) and np.isfinite(values).all() else None


@dataclass(frozen=True, eq=False)
class SweepResult:
    """What a sweep has measured. ``to_dict`` gives it as ``driftlab sweep --json`` does."""

    session: Session = field(repr=False)
    grid: SweepGrid = field(repr=False)
    cells: tuple[SweepCell, ...] = field(repr=False)
    """In grid order."""
    reused: int = 0
    """How many of them were read from the folder rather than run."""
    warnings: tuple[str, ...] = ()
    unstored: int = 0
    """How many could not be written to the folder. A warning says why."""
    checksums: Checksums = field(default_factory=dict, repr=False)
    """The checksums of the files that the cells were run on. None for one that differed from cell to cell."""

    @classmethod
    def pending(cls, session: Session) -> "SweepResult":
        grid = SweepGrid(session)
        return cls(session, grid, (SweepCell(),) * len(grid))

    def with_cell(self, index: int, cell: SweepCell) -> "SweepResult":
        return replace(self, cells=(*self.cells[:index], cell, *self.cells[index + 1 :]))

    @property
    def axes(self) -> tuple[Axis, ...]:
        return self.grid.axes

    @property
    def done(self) -> int:
        """How many cells have finished or failed."""
        return sum(cell.state != "pending" for cell in self.cells)

    def to_dict(self) -> dict[str, Any]:
        return {"cells": [self._cell(index, cell) for index, cell in enumerate(self.cells)]}

    def _cell(self, index: int, cell: SweepCell) -> dict[str, Any]:
        repeats = {"error": cell.errors, "risk": cell.risks}
        return {
            "set": self.grid.settings(index),
            "result": cell.result,
            "failure": cell.reason,
            "repeats": {key: [row and list(row) for row in learners] for key, learners in repeats.items()},
        }
