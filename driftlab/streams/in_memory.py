"""Data that a program hands over, which no session file can name."""

from dataclasses import replace
from typing import Any

from pydantic import PrivateAttr

from driftlab.core.progress import ProgressCallback
from driftlab.streams.base import Request, Source
from driftlab.streams.table_cache import clipped
from driftlab.streams.table_stream import TableStream
from driftlab.tables import Corrections, Table


class _Held:
    """Equal only to itself and shared by copies, unlike the arrays in it."""

    def __init__(self, table: Table) -> None:
        self.table = table

    def __deepcopy__(self, memo: object) -> "_Held":
        return self


class InMemoryStream(TableStream):
    title = "Data in memory"

    kind: str = "memory"
    _held: _Held = PrivateAttr()

    def with_data(self, data: Any, y: Any, corrections: Corrections) -> "InMemoryStream":
        from driftlab.tables.frames import read_frame

        stream = self.model_copy()
        stream._held = _Held(clipped(read_frame(data, y, corrections)))
        return stream

    def table(self, report: ProgressCallback) -> Table:
        return self._held.table

    def open(self, request: Request) -> Source:
        return replace(super().open(request), time_axis=self._held.table.time_axis if self.order == "as-is" else None)
