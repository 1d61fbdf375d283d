"""The result of reading a data file."""

from dataclasses import dataclass, field

from driftlab.core.schema import Floats, Labels, Schema
from driftlab.tables.time_axis import TimeAxis

SORTED_BY_CLASS = "The rows are sorted by class, so in file order a learner meets one class at a time."


@dataclass(frozen=True, eq=False)
class Table:
    """A file's examples in file order, with its ignored columns and the warnings for the user."""

    schema: Schema
    x: Floats
    y: Labels
    ignore_reasons: dict[str, str] = field(default_factory=dict)
    """Why each column that is neither the label nor a feature was ignored."""
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """The warnings about ignored columns and missing values, which a summary of the columns need not repeat."""
    time_axis: TimeAxis | None = None

    def __deepcopy__(self, memo: object) -> "Table":
        # A table never changes, and may be most of the memory in use.
        return self

    @property
    def ignored(self) -> tuple[str, ...]:
        return tuple(self.ignore_reasons)
