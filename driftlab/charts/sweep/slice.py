"""The part of a sweep that its view selects, and the measurements in it."""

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
    """Whether it is a probability. Those are also known for each repeat."""
    sign: int = 1
    """-1 where more is better."""

    def format(self, value: float) -> str:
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
    """A sweep with a chosen measure, learner and pair of axes, and a fixed value for each other dimension.

    A choice in the view that no longer fits the sweep falls back on the first that does.
    """

    def __init__(self, result: SweepResult) -> None:
        self.result, view = result, result.session.view.sweep
        self.dimensions, self.names = dimensions(result.session), learner_names(result.session)
        self.without_folders = folder_remover(result.session)
        self.measure = MEASURES[view.measure]
        self.paired_measure = self.measure if self.measure.is_rate else MEASURES["error"]
        wanted = view.learner, *(dim.learner_index for dim in self.dimensions)
        self.learner = next((index for index in wanted if index is not None and index < len(self.names)), 0)
        x_path, y_path = view.across, view.up
        self.x_dimension = min(self.dimensions, key=lambda dim: (dim.axis.path != x_path, dim.axis.path == y_path))
        others = [dim for dim in self.dimensions if dim is not self.x_dimension]
        self.y_dimension = min(others, key=lambda dim: dim.axis.path != y_path, default=None)
        requested = zip((*view.at, *(0,) * len(self.dimensions)), result.grid.shape, strict=False)
        self.fixed_indices = tuple(index if index < size else 0 for index, size in requested)

    def cell(self, indices: dict[Dimension, int]) -> int:
        cell = 0
        for dim, fixed_index in zip(self.dimensions, self.fixed_indices, strict=True):
            cell = cell * len(dim.labels) + indices.get(dim, fixed_index)
        return cell

    def settings(self, cell: int, shown: Iterable[Dimension] | None = None) -> str:
        position, shown = self.result.grid.position(cell), self.dimensions if shown is None else shown
        return ", ".join(dim.format_setting(position[dim.number]) for dim in shown)

    def title_suffix(self, free: Sequence[Dimension | None]) -> str:
        """The end of a title: the values of the paths that are on no axis."""
        fixed = self.settings(self.cell({}), (dim for dim in self.dimensions if dim not in free))
        return f", at {fixed}" if fixed else ""

    def title(self, measure: Measure) -> str:
        """The measure's title, marked if any of the risks is a holdout estimate."""
        entries = (entry for cell in self.result.cells if cell.result for entry in cell.result.get("learners", ()))
        estimated = measure.key == "risk" and any(entry["risk_estimated"] for entry in entries)
        return measure.title + (" (estimated)" if estimated else "")

    def learner_json(self, cell: int, learner: int) -> dict[str, Any]:
        learners = (self.result.cells[cell].result or {}).get("learners", ())
        return learners[learner] if learner < len(learners) else {}

    def failure(self, cell: int, learner: int) -> str:
        return self.result.cells[cell].reason or self.learner_json(cell, learner).get("failure") or ""

    def state(self, cell: int, *learners: int) -> CellState:
        if any(self.failure(cell, learner) for learner in learners):
            return "failed"
        return "pending" if self.result.cells[cell].state == "pending" else "done"

    def value(self, cell: int, learner: int, measure: Measure) -> float:
        value = self.learner_json(cell, learner).get(measure.key)
        return math.nan if value is None or self.failure(cell, learner) else float(value)

    def selected_value(self, cell: int) -> float:
        return self.value(cell, self.learner, self.measure)

    def estimate(self, cell: int, learner: int, measure: Measure) -> Estimate:
        if measure.key == "error":
            return Estimate(self.value(cell, learner, measure), *self.learner_json(cell, learner).get("error_ci") or ())
        value, repeats = self.value(cell, learner, measure), self._repeats(cell, learner, measure)
        margin = float(margin_of_mean(np.array(repeats))) if repeats else 0
        return Estimate(value, max(value - margin, 0), min(value + margin, 1)) if margin else Estimate(value)

    def difference(self, cell: int, learner: int, other: int) -> Difference | None:
        first, second = (self._repeats(cell, index, self.paired_measure) for index in (learner, other))
        return paired_difference(first, second) if first and second else None

    def describe(self, cell: int, learners: Sequence[int], value_text: str) -> str:
        """The text to show when the pointer is over a cell."""
        failure = next(filter(None, (self.failure(cell, learner) for learner in learners)), "")
        texts = {"done": value_text, "pending": "Not run yet", "failed": f"Failed ({failure})"}
        return f"{texts[self.state(cell, *learners)]}, at {self.settings(cell)}"

    def describe_value(self, cell: int, learner: int) -> str:
        estimate = self.estimate(cell, learner, self.measure)
        value, low, high = map(self.measure.format, estimate)
        interval = "" if math.isnan(estimate.low) else f" ({low} to {high})"
        return self.describe(cell, [learner], f"{self.names[learner]}: {value}{interval}")

    def _repeats(self, cell: int, learner: int, measure: Measure) -> tuple[float, ...] | None:
        outcome = self.result.cells[cell]
        known = {"error": outcome.errors, "risk": outcome.risks}.get(measure.key, ())
        return known[learner] if learner < len(known) else None
