"""Building a table from a file's columns: choosing the label, the features and the time, and encoding them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
import polars as pl

from driftlab.core.errors import InputError
from driftlab.core.progress import ProgressCallback
from driftlab.core.schema import LARGEST_VALUE, UNLABELLED, Feature, Labels, Schema
from driftlab.tables.categories import encode_categories, label_warnings, late_classes, spelling_warnings
from driftlab.tables.columns import LABEL_NAMES, Column, RawTable, is_number, mark_missing
from driftlab.tables.corrections import DECIMAL_MARKS, Corrections, Dialect
from driftlab.tables.formats import GUESSED_ENCODING, errors_naming, read_raw_table
from driftlab.tables.limits import MAX_CATEGORIES, MAX_CLASSES, MAX_FEATURES
from driftlab.tables.numeric_columns import DecimalMarks, detect_decimal_marks, to_numeric
from driftlab.tables.roles import chosen_roles, find_column, find_label, reason_to_ignore
from driftlab.tables.table import Table
from driftlab.tables.time_axis import TimeAxis

_TIMES = ("", " %H:%M:%S%.f", " %H:%M", "T%H:%M:%S%.f", "T%H:%M:%S%.fZ", "T%H:%M", " %I:%M:%S %p", " %I:%M %p")
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d %b %Y", "%d-%b-%Y")


def build_table(
    raw: RawTable, path: Path, label: str | None, labels: Path | None, options: Corrections, report: ProgressCallback
) -> Table:
    warnings = list(raw.warnings)
    # In the wrong code page, the names that the user gives are not found.
    with errors_naming(path, GUESSED_ENCODING if GUESSED_ENCODING in warnings else ""):
        columns = [mark_missing(column, options.missing) for column in raw.columns]
        roles = chosen_roles(columns, options)
        marks = detect_decimal_marks(columns, options.decimal and DECIMAL_MARKS[options.decimal])
        time_axis = None if options.time is None else _parse_time_column(find_column(columns, options.time), marks)
        if labels is None:
            candidates = [column for column in columns if label is not None or roles.get(column.name) != "ignore"]
            target = find_label(candidates or columns, label)
            if roles.get(target.name) == "ignore":
                raise InputError(f"the column {target.name!r} cannot be both the label and ignored")
    if labels is not None:
        target, file_warnings = _read_labels_file(labels, label, path, len(columns[0].cells), options.encoding, report)
        target, warnings = mark_missing(target, options.missing), warnings + file_warnings
    with errors_naming(labels or path):
        is_text = labels is None and roles.get(target.name) == "nominal"
        classes, y = _encode_label(target if is_text else to_numeric(target, marks, is_label=True), warnings)

    ignored, encoded = {}, []
    with errors_naming(path):
        for index, column in enumerate(column for column in columns if column is not target):
            report(f"Checking the columns of {path.name}", index / len(columns))
            role = roles.get(column.name)
            if reason := "you chose to ignore it" if role == "ignore" else None if role else reason_to_ignore(column):
                ignored[column.name] = reason
                continue
            if label is None and not role and column.name.lower() in LABEL_NAMES and len(column.name) > 1:
                warnings.append(f"Column {column.name!r} is named like a label but is used as a feature.")
            encoded.append(_encode_feature(column, role, marks, warnings))
        if not encoded:
            others = f" and the ignored {', '.join(map(repr, list(ignored)[:5]))}" if ignored else ""
            raise InputError(f"there are no feature columns, only the label {target.name!r}{others}")
        if len(encoded) > MAX_FEATURES:
            raise InputError(f"the file has {len(encoded):,} features; the limit is {MAX_FEATURES:,} features")
        features, values = zip(*encoded, strict=True)
        frame = pl.DataFrame({str(index): cells for index, cells in enumerate(values)})
        x = np.ascontiguousarray(frame.to_numpy(order="c", writable=True))
    chosen = {*roles, time_axis and time_axis.name}
    notes = [f"Column {name!r} was ignored: {reason}." for name, reason in ignored.items() if name not in chosen]
    if missing := sum(cells.null_count() for cells in values):
        notes.append(f"Missing feature values: {missing:,} of {x.size:,}.")
    if unlabelled := np.count_nonzero(y == UNLABELLED):
        notes.append(f"The label is missing in {unlabelled:,} of {len(y):,} rows.")
    schema = Schema(features, classes, target.name, () if target.categories else late_classes(y, len(classes)))
    return Table(schema, x, y, ignored, (*warnings, *notes), tuple(notes), time_axis)


def _read_labels_file(
    path: Path, label: str | None, data_path: Path, rows: int, encoding: str | None, report: ProgressCallback
) -> tuple[Column, list[str]]:
    """Return the labels for the ``rows`` rows of a data file, and any warnings. ``encoding`` is the data file's."""
    raw = _read_raw_labels(path, rows, None if "utf-16" in (encoding or "") else encoding, report)
    with errors_naming(path):
        column = find_label(raw.columns, label)
        is_named = label is not None or column.name.lower() in LABEL_NAMES
        if not is_named and any(other is not column and not reason_to_ignore(other) for other in raw.columns):
            raise InputError(f"a labels file has one label a row, but this has {len(raw.columns)} columns")
        if len(column.cells) != rows:
            raise InputError(f"the number of labels is {len(column.cells):,}, but {data_path} has {rows:,} rows")
    warnings = [f"In {path.name}: {warning}" for warning in raw.warnings]
    return column if raw.dialect.get("header", True) else replace(column, name="class"), warnings


def _read_raw_labels(path: Path, rows: int, encoding: str | None, report: ProgressCallback) -> RawTable:
    def read(header: bool | None) -> RawTable:
        return read_raw_table(path, Dialect.model_validate({"encoding": encoding, "header": header}), report, True)

    try:
        raw = read(None)
    except InputError:
        if rows > 1:
            raise
        return read(False)
    last = raw.columns[-1]
    # Among words, only the number of rows distinguishes a header from a label that happens not to recur.
    in_words = last.cells.dtype == pl.String and not any(map(is_number, last.cells.drop_nulls().head(20)))
    guessed = raw.dialect.get("header") and last.name.lower() not in LABEL_NAMES
    if in_words and guessed and len(last.cells) == rows - 1:
        warning = f"{last.name!r} was read as the first label, not as a header; check that this is right."
        return replace(read(False), warnings=(warning,))
    return raw


def _encode_label(column: Column, warnings: list[str]) -> tuple[tuple[str, ...], Labels]:
    if not column.cells.count():
        raise InputError(f"the label column {column.name!r} has no values; fill it, or name another column")
    continuous = column.cells.dtype == pl.Float64 and (column.cells.head(1000) % 1 != 0).any()
    advice = f"classes{', and looks continuous' * continuous}; if it is not the label, name the column that is"
    classes, codes = encode_categories(column, MAX_CLASSES, advice)
    y = codes.fill_null(UNLABELLED).to_numpy().astype(np.int16)
    warnings += [*spelling_warnings(column, classes), *label_warnings(column.name, classes, y)]
    return classes, y


def _encode_feature(
    column: Column, role: str | None, marks: DecimalMarks, warnings: list[str]
) -> tuple[Feature, pl.Series]:
    if role and not column.cells.count():
        raise InputError(f"column {column.name!r} has no values that could be {role}")
    if role == "numeric":
        column = replace(column, kind="numeric", categories=())
    if role != "nominal":
        column = to_numeric(column, marks)
        if column.cells.dtype == pl.Float64:
            return Feature(column.name), column.cells
    categories, codes = encode_categories(column, MAX_CATEGORIES, "categories; ignore the column")
    if not role:
        warnings += spelling_warnings(column, categories)
    return Feature(column.name, categories, declared=bool(column.categories)), codes


def _parse_time_column(column: Column, marks: DecimalMarks) -> TimeAxis:
    if not column.cells.count():
        raise InputError(f"the time column {column.name!r} has no values")
    with suppress(InputError):
        column = to_numeric(column, marks, is_label=True)
    cells = column.cells.rechunk()
    values = None if cells.has_nulls() else _parse_dates(cells) if cells.dtype == pl.String else cells
    usable = values is not None and values.is_sorted() and not (values.to_physical().abs() > LARGEST_VALUE).any()
    texts = cast(Sequence[str | float | None], cells)
    return TimeAxis(column.name, texts, values.to_numpy() if values is not None and usable else None)


def _parse_dates(cells: pl.Series) -> pl.Series | None:
    """The dates, if there is exactly one way to parse them. 01/02/2024 alone has two, and stays text."""

    def parse(texts: pl.Series, pattern: str) -> pl.Series:
        return texts.str.to_datetime(pattern, time_unit="us", strict=False)

    if not cells.head(1).str.contains(r"\d{4}").all():
        return None
    patterns = [date + time for date in _DATES for time in _TIMES if not parse(cells.head(1), date + time).has_nulls()]
    candidates = [dates for pattern in patterns if not (dates := parse(cells, pattern)).has_nulls()]
    return candidates[0] if candidates and all(candidates[0].equals(other) for other in candidates) else None
