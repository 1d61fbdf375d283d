"""Reading a file for the preview, in a worker thread."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from driftlab.core.errors import InputError
from driftlab.core.progress import ProgressCallback
from driftlab.streams.file import File
from driftlab.streams.table_cache import checksum, file_stamp, load_table
from driftlab.tables.corrections import ROLES, Dialect
from driftlab.tables.summary import Summary, summarise
from driftlab.tables.text import TextFile

if TYPE_CHECKING:
    from driftlab.tables.columns import RawTable

_RAW_LINES, _RAW_WIDTH = 500, 400


@dataclass(frozen=True)
class Findings:
    """As much as could be understood, since the user needs that to correct the rest."""

    stream: File
    key: object = None
    """What the sheet depends on."""
    sheet: "RawTable | None" = None
    summary: Summary | None = None
    problem: str = ""
    warnings: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    raw: str = ""
    """The start of a text file that could not be cut into columns."""


class Reading:
    """Its ``findings`` grow as it goes, so that a failure leaves what came before it."""

    def __init__(self, stream: File, earlier: Findings) -> None:
        self.findings, self._earlier = Findings(stream), earlier

    def run(self, report: ProgressCallback) -> Findings:
        self._report = report
        try:
            self._read(self._earlier)
        except InputError as error:
            self._explain(error)
        return self.findings

    def _read(self, earlier: Findings | None) -> None:
        from driftlab.tables.formats import read_raw_table

        stream = self.findings.stream
        assert stream.path is not None
        key = file_stamp(stream.path), stream.values_of(Dialect)
        sheet = earlier.sheet if earlier and earlier.key == key else None
        sheet = sheet or read_raw_table(stream.path, stream, self._report)
        path, (stream, dropped) = stream.path, _fitted(stream, sheet)
        self.findings = Findings(stream, key, sheet, warnings=(*dropped, *sheet.warnings), sheets=sheet.sheets)
        summary = summarise(load_table(path, stream.label, stream.labels, self._report, stream, sheet))
        # Now, so that saving the session need not wait for it.
        checksum(path, self._report)
        warnings = (*dropped, *stream.checksum_warnings(self._report), *summary.warnings)
        self.findings = replace(self.findings, summary=summary, warnings=warnings)

    def _explain(self, error: InputError) -> None:
        from driftlab.tables.workbook import SheetError

        stream = self.findings.stream
        assert stream.path is not None
        self.findings = replace(self.findings, problem=error.reason.removeprefix(f"{stream.path}: "))
        if isinstance(error, SheetError) and self.findings.sheet is None:
            self.findings = replace(self.findings, sheets=error.sheets)
        elif self.findings.sheet is None and stream.path.is_file():
            with suppress(InputError, OSError):
                self.findings = replace(self.findings, raw=self._start(stream.path, stream.encoding))

    def _start(self, path: Path, encoding: str | None) -> str:
        lines = TextFile(path, encoding, self._report).head.rstrip().split("\n", _RAW_LINES)[:_RAW_LINES]
        return "\n".join(f"{number:>4}  {line[:_RAW_WIDTH]}" for number, line in enumerate(lines, 1))


def _fitted(stream: File, sheet: "RawTable") -> tuple[File, list[str]]:
    """Without corrections of columns that are not there, as after a new separator. They could not be undone."""
    names = {column.name.lower(): column.name for column in sheet.columns}
    exact = {column.name for column in sheet.columns}
    lost = []

    def fit(name: str | None) -> str | None:
        if name is None or name in exact:
            return name
        if (found := names.get(name.strip().lower())) is None:
            lost.append(name)
        return found

    update: dict[str, object] = {use: tuple(filter(None, map(fit, getattr(stream, use)))) for use in ROLES}
    single = {"time": fit(stream.time), "label": stream.label if stream.labels else fit(stream.label)}
    warning = f"There is no column {', '.join(map(repr, lost[:5]))}, so what was said about it was dropped."
    return stream.model_copy(update={**update, **single}), [warning] if lost else []
