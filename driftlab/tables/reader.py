"""From a file's columns to a table: which is the label, which are features, and what their values are."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from driftlab.core.errors import InputError
from driftlab.core.progress import ProgressCallback
from driftlab.core.schema import UNLABELLED, Feature, Floats, Labels, Schema
from driftlab.tables.categories import encode, label_doubts, late_classes, spelling_doubts
from driftlab.tables.columns import LABEL_NAMES, Column, RawTable, mark_missing
from driftlab.tables.corrections import DECIMAL_MARKS, Corrections
from driftlab.tables.formats import naming
from driftlab.tables.labels import read_labels
from driftlab.tables.limits import MAX_CATEGORIES, MAX_CLASSES, MAX_FEATURES
from driftlab.tables.numeric_columns import Marks, as_numbers, decimal_marks
from driftlab.tables.roles import assign_uses, find_column, find_label, reason_to_ignore
from driftlab.tables.table import Table
from driftlab.tables.times import read_clock


def interpret(
    sheet: RawTable, path: Path, label: str | None, labels: Path | None, said: Corrections, report: ProgressCallback
) -> Table:
    warnings = list(sheet.warnings)
    with naming(path):
        columns = [mark_missing(column, said.missing) for column in sheet.columns]
        roles = assign_uses(columns, said)
        marks = Marks({DECIMAL_MARKS[said.decimal]}, given=True) if said.decimal else decimal_marks(columns)
        time_axis = None if said.time is None else read_clock(find_column(columns, said.time), marks)
        if labels is None:
            candidates = [one for one in columns if label is not None or roles.get(one.name) != "ignore"]
            target = find_label(candidates or columns, label)
            if roles.get(target.name) == "ignore":
                raise InputError(f"the column {target.name!r} cannot be both the label and ignored")
    if labels is not None:
        target, doubts = read_labels(labels, label, path, len(columns[0].cells), said.encoding, report)
        target, warnings = mark_missing(target, said.missing), warnings + doubts
    with naming(labels or path):
        is_text = labels is None and roles.get(target.name) == "nominal"
        classes, y = encode_label(target if is_text else as_numbers(target, marks, is_label=True), warnings)

    reasons, kept = {}, []
    with naming(path):
        for index, column in enumerate(one for one in columns if one is not target):
            report(f"Checking the columns of {path.name}", index / len(columns))
            role = roles.get(column.name)
            if reason := "you chose to ignore it" if role == "ignore" else None if role else reason_to_ignore(column):
                reasons[column.name] = reason
                continue
            if label is None and not role and column.name.lower() in LABEL_NAMES and len(column.name) > 1:
                warnings.append(f"Column {column.name!r} is named like a label but is used as a feature.")
            kept.append(encode_feature(column, role, marks, warnings))
        if not kept:
            aside = f" and {', '.join(map(repr, list(reasons)[:5]))}, set aside" if reasons else ""
            raise InputError(f"there are no feature columns, only the label {target.name!r}{aside}")
        if len(kept) > MAX_FEATURES:
            raise InputError(f"the file has {len(kept):,} features; the limit is {MAX_FEATURES:,} features")
        features, values = zip(*kept, strict=True)
        x = as_rows(values)
    chosen = {*roles, time_axis and time_axis.name}
    notes = [f"Column {name!r} was set aside: {reason}." for name, reason in reasons.items() if name not in chosen]
    if missing := sum(cells.null_count() for cells in values):
        notes.append(f"Missing feature values: {missing:,} of {x.size:,}.")
    if unlabelled := np.count_nonzero(y == UNLABELLED):
        notes.append(f"The label is missing in {unlabelled:,} of {len(y):,} rows.")
    schema = Schema(features, classes, target.name, () if target.categories else late_classes(y, len(classes)))
    return Table(schema, x, y, reasons, (*warnings, *notes), tuple(notes), time_axis)


def encode_label(column: Column, warnings: list[str]) -> tuple[tuple[str, ...], Labels]:
    if not column.cells.count():
        raise InputError(f"the label column {column.name!r} has no values; fill it, or name another column")
    advice = f"{MAX_CLASSES:,} classes; if it is not the label, name the column that is"
    if column.cells.dtype == pl.Float64 and (column.cells.head(1000) % 1 != 0).any():
        advice = f"{MAX_CLASSES:,} classes, and looks continuous; if it is not the label, name the column that is"
    classes, codes = encode(column, MAX_CLASSES, advice)
    y = codes.fill_null(UNLABELLED).to_numpy().astype(np.int16)
    warnings += [*spelling_doubts(column, classes), *label_doubts(column.name, classes, y)]
    return classes, y


def encode_feature(column: Column, role: str | None, marks: Marks, warnings: list[str]) -> tuple[Feature, pl.Series]:
    if role and not column.cells.count():
        raise InputError(f"column {column.name!r} has no values that could be {role}")
    if role == "numeric":
        column = replace(column, kind="numeric", categories=())
    if role != "nominal":
        column = as_numbers(column, marks)
        if column.cells.dtype == pl.Float64:
            return Feature(column.name), column.cells
    categories, cells = encode(column, MAX_CATEGORIES, f"{MAX_CATEGORIES:,} categories; ignore the column")
    if not role:
        warnings += spelling_doubts(column, categories)
    return Feature(column.name, categories, declared=bool(column.categories)), cells


def as_rows(columns: tuple[pl.Series, ...]) -> Floats:
    frame = pl.DataFrame({str(index): cells for index, cells in enumerate(columns)})
    return np.ascontiguousarray(frame.to_numpy(order="c", writable=True))
