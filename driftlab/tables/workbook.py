"""A sheet of an xlsx workbook as named columns."""

import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from driftlab.core.component import did_you_mean
from driftlab.core.errors import InputError
from driftlab.core.progress import ProgressCallback
from driftlab.tables.columns import RawTable, is_float
from driftlab.tables.corrections import Dialect
from driftlab.tables.decode_process import unpack
from driftlab.tables.header import find_heading
from driftlab.tables.sniffing import SAMPLE_CELLS, SAMPLE_ROWS
from driftlab.tables.split_rows import with_floats


class SheetError(InputError):
    """A fault in one sheet, with the names of all, since another may be the one that is meant."""

    sheets: tuple[str, ...] = ()


def read_workbook(path: Path, dialect: Dialect, report: ProgressCallback, one_column: bool = False) -> RawTable:
    _refuse_other_archive(path)
    frame, answer = unpack(
        path, "workbook", report, sheet=dialect.sheet, narrowest=int(not one_column), commas=dialect.decimal == "comma"
    )
    name, names = answer.get("sheet"), tuple(answer["sheets"])
    try:
        if name is None:
            raise InputError(f"there is no sheet {dialect.sheet or ''!r}; {did_you_mean(dialect.sheet, names)}")
        sheet = _table(frame, dialect, answer.get("commas", False))
    except InputError as error:
        fault = SheetError(f"in sheet {name!r}, {error}" if name and len(names) > 1 else str(error))
        fault.sheets = names
        raise fault from error
    chosen = [f"The workbook has {len(names)} sheets, and {name!r} was read."] if dialect.sheet is None else []
    warnings = (*(chosen if len(names) > 1 else ()), *sheet.warnings)
    return replace(sheet, dialect={"sheet": name, **sheet.dialect}, warnings=warnings, sheets=names)


def _refuse_other_archive(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError("the file is an xlsx workbook or a zip archive that is damaged or cut short") from error
    if not any(member.lower().startswith("xl") for member in members):
        raise InputError("the file is a zip archive but no xlsx workbook; unpack it, or save it as xlsx or CSV")


def _table(frame: pl.DataFrame, dialect: Dialect, commas: bool) -> RawTable:
    if frame.is_empty():
        raise InputError("there are no data rows")
    frame = frame.select(pl.all().fill_null("").str.strip_chars())
    numbers = np.flatnonzero(frame.select(pl.any_horizontal(pl.all() != "")).to_series().to_numpy()) + 1
    numbers = numbers[numbers > (dialect.skip or 0)]
    first = numbers[: min(SAMPLE_ROWS, max(SAMPLE_CELLS // frame.width, 10))]
    head = [(int(number), list(row)) for number, row in zip(first, frame[first - 1].rows(), strict=True)]
    heading = find_heading(head, dialect, "row")
    numbers = numbers[numbers > heading.last_line]
    frame = frame[numbers - 1]
    sheet = heading.sheet("Workbook", pl.DataFrame([_typed(cells, commas) for cells in frame]), numbers)
    # A number in a cell says nothing about the decimal mark of numbers that were typed as text.
    columns = [replace(one, kind="numeric") if one.cells.dtype == pl.Float64 else one for one in sheet.columns]
    return replace(sheet, columns=columns)


def _typed(cells: pl.Series, commas: bool) -> pl.Series:
    is_code = any(cell.isdigit() and not is_float(cell) for cell in cells.head(SAMPLE_ROWS))
    in_thousands = commas and cells.str.contains(r"^-?\d+\.\d{3}$").any()
    floats = None if is_code or in_thousands else with_floats(cells.to_frame(), [True])
    return cells if floats is None else floats.to_series()
