"""The part of a sweep that its view asks for, and the figures in it."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from driftlab.charts.chart import format_value
from driftlab.charts.sweep.axes import Dimension, dimensions, learner_names
from driftlab.charts.sweep.chart import CellState
from driftlab.charts.tables import format_seconds, format_size
from driftlab.session.redaction import folder_remover
from driftlab.simulation.metrics.classification import margin_of_mean
from driftlab.sweeps.comparison import Difference, paired_difference
from driftlab.sweeps.result import SweepResult


class Measure(NamedTuple):
    key: str
    title: str
    is_rate: bool = False
    """The rates are also known for each repeat."""
    sign: int = 1
    """-1 where more is better."""

    def spell(self, value: float) -> str:
        units = {"memory": format_size, "seconds": format_seconds}
        return units[self.key](value) if self.key in units and value == value else format_value(value, self.is_rate)


MEASURES = {
    measure.key: measure
    for measure in (
        Measure("error", "Error", is_rate=True),
        Measure("risk", "Final risk", is_rate=True),
        Measure("kappa", "Kappa", sign=-1),
        Measure("kappa_t", "Kappa-T", sign=-1),
        Measure("kappa_m", "Kappa-M", sign=-1),
        Measure("macro_f1", "Macro-F1", sign=-1),
        Measure("seconds", "Time"),
        Measure("memory", "Memory"),
    )
}


class Estimate(NamedTuple):
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan


class SweepSlice:
    """A choice in the view that no longer fits the sweep falls back on the first that does."""

    def __init__(self, result: SweepResult) -> None:
        self.result, view = result, result.session.view.sweep
        self.dimensions, self.names = dimensions(result.session), learner_names(result.session)
        self.without_folders = folder_remover(result.session)
        self.measure = MEASURES[view.measure]
        self.paired_measure = self.measure if self.measure.is_rate else MEASURES["error"]
        wanted = view.learner, *(one.owner for one in self.dimensions)
        self.learner = next((one for one in wanted if one is not None and one < len(self.names)), 0)
        self.x_dimension = min(
            self.dimensions, key=lambda one: (one.axis.path != view.across, one.axis.path == view.up)
        )
        others = [one for one in self.dimensions if one is not self.x_dimension]
        self.y_dimension = min(others, key=lambda one: one.axis.path != view.up, default=None)
        asked = (*view.at, *(0,) * len(self.dimensions))
        self.fixed_indices = tuple(at if at < size else 0 for at, size in zip(asked, result.grid.shape, strict=False))

    def cell(self, moved: dict[Dimension, int]) -> int:
        cell = 0
        for one, held in zip(self.dimensions, self.fixed_indices, strict=True):
            cell = cell * len(one.labels) + moved.get(one, held)
        return cell

    def settings(self, cell: int, shown: Iterable[Dimension] | None = None) -> str:
        position = self.result.grid.position(cell)
        return ", ".join(one.setting(position[one.number]) for one in (self.dimensions if shown is None else shown))

    def holding(self, free: Sequence[Dimension | None]) -> str:
        """The end of a title: the values of the paths that are on no axis."""
        fixed = self.settings(self.cell({}), (one for one in self.dimensions if one not in free))
        return f", at {fixed}" if fixed else ""

    def title(self, measure: Measure) -> str:
        """It says so if any of the risks is a probe's estimate."""
        figures = (one for cell in self.result.cells if cell.result for one in cell.result.get("learners", ()))
        estimated = measure.key == "risk" and any(one["risk_estimated"] for one in figures)
        return measure.title + (" (estimated)" if estimated else "")

    def figures(self, cell: int, learner: int) -> dict[str, Any]:
        learners = (self.result.cells[cell].result or {}).get("learners", ())
        return learners[learner] if learner < len(learners) else {}

    def failure(self, cell: int, learner: int) -> str:
        return self.result.cells[cell].reason or self.figures(cell, learner).get("failure") or ""

    def state(self, cell: int, *learners: int) -> CellState:
        if any(self.failure(cell, learner) for learner in learners):
            return "failed"
        return "pending" if self.result.cells[cell].state == "pending" else "done"

    def value(self, cell: int, learner: int, measure: Measure) -> float:
        value = self.figures(cell, learner).get(measure.key)
        return math.nan if value is None or self.failure(cell, learner) else float(value)

    def estimate(self, cell: int, learner: int, measure: Measure) -> Estimate:
        if measure.key == "error":
            return Estimate(self.value(cell, learner, measure), *self.figures(cell, learner).get("error_ci") or ())
        value, repeats = self.value(cell, learner, measure), self._repeats(cell, learner, measure)
        margin = float(margin_of_mean(np.array(repeats))) if repeats else 0
        return Estimate(value, max(value - margin, 0), min(value + margin, 1)) if margin else Estimate(value)

    def difference(self, cell: int, one: int, other: int) -> Difference | None:
        first, second = (self._repeats(cell, learner, self.paired_measure) for learner in (one, other))
        return paired_difference(first, second) if first and second else None

    def about(self, cell: int, learners: Sequence[int], figure: str) -> str:
        """What pointing at a cell reads out."""
        failure = next(filter(None, (self.failure(cell, learner) for learner in learners)), "")
        told = {"done": figure, "pending": "Not run yet", "failed": f"Failed ({failure})"}[self.state(cell, *learners)]
        return f"{told}, at {self.settings(cell)}"

    def reading(self, cell: int, learner: int) -> str:
        estimate = self.estimate(cell, learner, self.measure)
        value, low, high = map(self.measure.spell, estimate)
        interval = "" if math.isnan(estimate.low) else f" ({low} to {high})"
        return self.about(cell, [learner], f"{self.names[learner]}: {value}{interval}")

    def _repeats(self, cell: int, learner: int, measure: Measure) -> tuple[float, ...] | None:
        outcome = self.result.cells[cell]
        known = {"error": outcome.errors, "risk": outcome.risks}.get(measure.key, ())
        return known[learner] if learner < len(known) else None
