from dataclasses import replace

from driftlab.core.component import FilePath, parameter
from driftlab.core.errors import InputError
from driftlab.core.progress import ProgressCallback
from driftlab.streams.base import Request, Source
from driftlab.streams.table_cache import checksum, load_table
from driftlab.streams.table_stream import TableStream
from driftlab.tables import Corrections, Table

CHECKSUMS = {"path": "checksum", "labels": "labels_checksum"}
"""The key of each file's checksum, by the key of its path."""

_SHA256 = "^[0-9a-f]{64}$"


class File(Corrections, TableStream):
    """Your own data, replayed row by row: CSV, ARFF, Parquet or xlsx, with its labels inside or in a second file.

    A row with no label is predicted, but neither scored nor learned.
    """

    title = "Data file"
    revision = 2

    kind: str = "file"
    path: FilePath | None = parameter(None, "The data file.", unset="choose a file")
    label: str | None = parameter(
        None, "The label's column. Left unset, it is the one named like a label, or else the last.", unset="automatic"
    )
    labels: FilePath | None = parameter(None, "A second file with one label a row.", unset="none")
    checksum: str | None = parameter(
        None, "The data file's SHA-256, written on saving. A run warns if it differs.", unset="none", pattern=_SHA256
    )
    labels_checksum: str | None = parameter(None, "The same for the labels file.", unset="none", pattern=_SHA256)

    @property
    def caption(self) -> str:
        return self.path.name if self.path else self.title

    def table(self, report: ProgressCallback) -> Table:
        if self.path is None:
            raise InputError("choose a data file", ("stream", "path"))
        return load_table(self.path, self.label, self.labels, report, self)

    def open(self, request: Request) -> Source:
        source = super().open(request)
        return replace(source, warnings=(*self.checksum_warnings(request.report), *source.warnings))

    def checksum_warnings(self, report: ProgressCallback) -> list[str]:
        """A warning for each file that is not the one that the session was saved with."""
        files = ((getattr(self, key), getattr(self, checksum_key)) for key, checksum_key in CHECKSUMS.items())
        return [
            f"{file.name} has changed since the session was saved, or is another file: its checksum differs."
            for file, saved in files
            if file and saved and checksum(file, report) not in (None, saved)
        ]
