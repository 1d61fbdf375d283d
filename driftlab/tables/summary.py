"""What the reader understood of a file, for ``driftlab inspect`` and the preview."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from driftlab.core.schema import UNLABELLED, Floats, Integers
from driftlab.tables.table import Table

_VALUES_AT_ONCE = 1 << 18
_CATEGORIES_NAMED = 6


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    role: Literal["label", "numeric", "nominal", "ignore"] | None
    missing: int | None = None
    mean: float | None = None
    description: str = ""
    """Its values in a few words, or why it was set aside."""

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
        counts = (self.rows, "row", "rows"), (len(self.features), "feature", "features")
        counts_and_classes = (*counts, (len(self.classes), "class", "classes"))
        return ", ".join(f"{count:,} {one if count == 1 else many}" for count, one, many in counts_and_classes)

    def class_rows(self) -> list[tuple[str, str, str]]:
        """Each class with its count and its share of the labelled rows."""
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
                {"name": one.name, "type": one.role, "missing": one.missing, "mean": one.mean} for one in self.features
            ],
        }


def summarise(table: Table) -> Summary:
    schema, rows = table.schema, len(table.y)
    counts = np.bincount(table.y[table.y != UNLABELLED], minlength=len(schema.classes)).tolist()
    classes = {name: count for name, count in zip(schema.classes, counts, strict=True) if count}
    features = []
    for feature, *figures in zip(schema.features, *_figures(table.x), strict=True):
        present, total, low, high = (figure.item() for figure in figures)
        if feature.categories:
            features.append(ColumnSummary(feature.name, "nominal", rows - present, None, _some(feature.categories)))
        else:
            mean = total / present if present else None
            description = "" if mean is None else f"{low:.6g} to {high:.6g}, mean {mean:.6g}"
            features.append(ColumnSummary(feature.name, "numeric", rows - present, mean, description))
    label = ColumnSummary(schema.label, "label", rows - sum(counts), description=_some(tuple(classes)))
    ignored = [ColumnSummary(name, "ignore", description=reason) for name, reason in table.reasons.items()]
    return Summary(rows, label, classes, features, ignored, [one for one in table.warnings if one not in table.notes])


def _figures(x: Floats) -> tuple[Integers, Floats, Floats, Floats]:
    """Each column's count, sum, least and greatest of the values present, without a copy of the whole array."""
    present, total = np.zeros(x.shape[1], np.int64), np.zeros(x.shape[1])
    for part in np.array_split(x, x.size // _VALUES_AT_ONCE + 1):
        present += np.count_nonzero(part == part, axis=0)
        total += np.nansum(part, axis=0)
    return present, total, np.fmin.reduce(x), np.fmax.reduce(x)


def _some(values: tuple[str, ...]) -> str:
    rest = len(values) - _CATEGORIES_NAMED
    return ", ".join(value[:40] for value in values[:_CATEGORIES_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")
