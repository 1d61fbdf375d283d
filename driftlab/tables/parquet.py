"""A Parquet file as named columns."""

from pathlib import Path

import numpy as np

from driftlab.core.errors import InputError
from driftlab.core.progress import ProgressCallback
from driftlab.tables.columns import Column, RawTable, clean, tidy
from driftlab.tables.decode_process import unpack
from driftlab.tables.header import refuse_repeated


def read_parquet(path: Path, report: ProgressCallback) -> RawTable:
    frame, answer = unpack(path, "parquet", report)
    if frame.is_empty():
        raise InputError("the file has no data rows")
    names = [tidy(name) or f"column {position}" for position, name in enumerate(answer["names"], 1)]
    refuse_repeated(names)
    rows = np.arange(1, frame.height + 1)
    described = zip(names, frame, answer["kinds"], strict=True)
    return RawTable([Column(name, clean(cells), rows, kind, unit="row") for name, cells, kind in described], "Parquet")
