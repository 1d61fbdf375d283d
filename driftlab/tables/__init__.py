"""Data files as arrays: delimited text, ARFF, Parquet, workbooks, and pairs of a data file and a labels file."""

from pathlib import Path
from typing import TYPE_CHECKING

from driftlab.core.progress import ProgressCallback, no_progress
from driftlab.tables.corrections import Corrections
from driftlab.tables.table import Table

if TYPE_CHECKING:
    from driftlab.tables.columns import RawTable

__all__ = ["Corrections", "Table", "read_table"]


def read_table(
    path: Path,
    label: str | None = None,
    labels: Path | None = None,
    corrections: Corrections | None = None,
    report: ProgressCallback = no_progress,
    sheet: "RawTable | None" = None,
) -> Table:
    """Read a data file whole, or raise an ``InputError`` that names the file and the cause.

    ``label`` names the label column. ``labels`` is a second file with one label a row. ``sheet`` is the
    file already cut into columns.
    """
    # Importing polars is slow, and most runs read no file.
    from driftlab.tables.formats import read_raw_table
    from driftlab.tables.reader import interpret

    corrections = corrections or Corrections()
    return interpret(sheet or read_raw_table(path, corrections, report), path, label, labels, corrections, report)
