"""The labels of a file that keeps them in a second one."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from driftlab.core.errors import InputError
from driftlab.core.progress import ProgressCallback
from driftlab.tables.columns import LABEL_NAMES, Column, RawTable, is_number
from driftlab.tables.corrections import Dialect
from driftlab.tables.formats import naming, read_raw_table
from driftlab.tables.roles import find_label, reason_to_ignore


def read_labels(
    path: Path, label: str | None, data: Path, rows: int, encoding: str | None, report: ProgressCallback
) -> tuple[Column, list[str]]:
    """The labels for ``rows`` rows of ``data``, and any warnings. ``encoding`` is the one given for the data."""
    sheet = _sheet(path, rows, None if "utf-16" in (encoding or "") else encoding, report)
    with naming(path):
        column = find_label(sheet.columns, label)
        chosen = label is not None or column.name.lower() in LABEL_NAMES
        if not chosen and any(one is not column and not reason_to_ignore(one) for one in sheet.columns):
            raise InputError(f"a labels file has one label a row, but this has {len(sheet.columns)} columns")
        if len(column.cells) != rows:
            raise InputError(f"the number of labels is {len(column.cells):,}, but {data} has {rows:,} rows")
    warnings = [f"In {path.name}: {warning}" for warning in sheet.warnings]
    return column if sheet.has_header else replace(column, name="class"), warnings


def _sheet(path: Path, rows: int, encoding: str | None, report: ProgressCallback) -> RawTable:
    def read(header: bool | None) -> RawTable:
        return read_raw_table(path, Dialect.model_validate({"encoding": encoding, "header": header}), report, True)

    try:
        sheet = read(None)
    except InputError:
        if rows > 1:
            raise
        return read(False)
    last = sheet.columns[-1]
    # Among words, only the number of rows tells a header from a label that happens not to recur.
    in_words = last.cells.dtype == pl.String and not any(map(is_number, last.cells.drop_nulls().head(20)))
    guessed = sheet.dialect.get("header") and last.name.lower() not in LABEL_NAMES
    if in_words and guessed and len(last.cells) == rows - 1:
        doubt = f"{last.name!r} was read as the first label, not as a header; check that this is right."
        return replace(read(False), warnings=(doubt,))
    return sheet
