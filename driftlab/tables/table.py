"""What reading a file gives."""

from dataclasses import dataclass, field

from driftlab.core.schema import Floats, Labels, Schema
from driftlab.tables.time_axis import TimeAxis

SORTED_BY_CLASS = "The rows are sorted by class, so in file order a learner meets one class at a time."


@dataclass(frozen=True)
class Table:
    """A file's examples in file order, the columns that were set aside, and what the user should know."""

    schema: Schema
    x: Floats
    y: Labels
    reasons: dict[str, str] = field(default_factory=dict)
    """Why each column that is neither the label nor a feature was set aside."""
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """Those of the warnings that a summary of the columns makes needless: what was set aside, and what is missing."""
    time_axis: TimeAxis | None = None

    @property
    def ignored(self) -> tuple[str, ...]:
        return tuple(self.reasons)
