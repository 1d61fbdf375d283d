"""A summary of a table's columns, for ``driftlab inspect`` and the preview."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from driftlab.core.schema import UNLABELLED, Floats, Integers
from driftlab.tables.table import Table

_VALUES_PER_CHUNK = 1 << 18
_MAX_CATEGORIES_SHOWN = 6


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    role: Literal["label", "numeric", "nominal", "ignore"] | None
    missing: int | None = None
    mean: float | None = None
    description: str = ""
    """Its values in a few words, or why it was ignored."""

    @property
    def title(self) -> str:
        return "ignored" if self.role == "ignore" else self.role or ""


@dataclass(frozen=True)
class Summary:
    rows: int
    label: ColumnSummary
    classes: dict[str, int]
    features: list[ColumnSummary]
    ignored: list[ColumnSummary]
    warnings: list[str]

    @property
    def headline(self) -> str:
        counts = {("row", "s"): self.rows, ("feature", "s"): len(self.features), ("class", "es"): len(self.classes)}
        return ", ".join(f"{count:,} {noun}{'' if count == 1 else plural}" for (noun, plural), count in counts.items())

    def class_rows(self) -> list[tuple[str, str, str]]:
        """Each class with its count and its percentage of the labelled rows."""
        labelled = sum(self.classes.values())
        return [(name, f"{count:,}", f"{count / labelled:.1%}") for name, count in self.classes.items()]

    def to_dict(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "label": self.label.name,
            "classes": self.classes,
            "unlabelled": self.label.missing,
            "ignored": [column.name for column in self.ignored],
            "warnings": self.warnings,
            "features": [
                {"name": column.name, "type": column.role, "missing": column.missing, "mean": column.mean}
                for column in self.features
            ],
        }


def summarise(table: Table) -> Summary:
    schema, rows = table.schema, len(table.y)
    counts = np.bincount(table.y[table.y != UNLABELLED], minlength=len(schema.classes)).tolist()
    classes = {name: count for name, count in zip(schema.classes, counts, strict=True) if count}
    features = []
    for feature, *statistics in zip(schema.features, *_column_statistics(table.x), strict=True):
        present, total, low, high = (value.item() for value in statistics)
        if feature.categories:
            description = _abbreviate(feature.categories)
            features.append(ColumnSummary(feature.name, "nominal", rows - present, None, description))
        else:
            mean = total / present if present else None
            description = "" if mean is None else f"{low:.6g} to {high:.6g}, mean {mean:.6g}"
            features.append(ColumnSummary(feature.name, "numeric", rows - present, mean, description))
    label = ColumnSummary(schema.label, "label", rows - sum(counts), description=_abbreviate(tuple(classes)))
    ignored = [ColumnSummary(name, "ignore", description=reason) for name, reason in table.ignore_reasons.items()]
    warnings = [warning for warning in table.warnings if warning not in table.notes]
    return Summary(rows, label, classes, features, ignored, warnings)


def _column_statistics(x: Floats) -> tuple[Integers, Floats, Floats, Floats]:
    """The count, sum, minimum and maximum of each column's present values, without a copy of the whole array."""
    present, total = np.zeros(x.shape[1], np.int64), np.zeros(x.shape[1])
    for part in np.array_split(x, x.size // _VALUES_PER_CHUNK + 1):
        present += np.count_nonzero(part == part, axis=0)
        total += np.nansum(part, axis=0)
    return present, total, np.fmin.reduce(x), np.fmax.reduce(x)


def _abbreviate(values: tuple[str, ...]) -> str:
    shown, rest = values[:_MAX_CATEGORIES_SHOWN], values[_MAX_CATEGORIES_SHOWN:]
    return ", ".join(value[:40] for value in shown) + (f" and {len(rest):,} more" if rest else "")
