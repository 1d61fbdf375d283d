"""What stands above the rows of a text file or a worksheet: titles, and the names of the columns."""

import re
from collections import Counter
from dataclasses import dataclass

import polars as pl

from driftlab.core.errors import InputError
from driftlab.core.schema import Integers
from driftlab.tables.columns import Column, RawTable, clean, tidy
from driftlab.tables.corrections import Dialect
from driftlab.tables.limits import check_shape
from driftlab.tables.sniffing import count_titles, judge_header
from driftlab.tables.split_rows import Record

UNNAMED = "Unnamed: 0"
TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)


@dataclass(frozen=True)
class Heading:
    names: list[str]
    has_header: bool
    skipped: int
    last_line: int
    """The data starts after this one."""
    rows: list[list[str]]
    """The first rows of data."""
    warnings: list[str]
    unit: str

    def sheet(self, kind: str, frame: pl.DataFrame, lines: Integers) -> RawTable:
        columns = [
            Column(name or f"column {position}", clean(cells), lines, unit=self.unit)
            for position, (name, cells) in enumerate(zip(self.names, frame, strict=True), 1)
            if name not in ("", UNNAMED) or not is_empty(cells)
        ]
        if not columns:
            raise InputError("the file has no data rows")
        refuse_repeated([column.name for column in columns])
        refuse_total(columns[0])
        warnings = self.warnings.copy()
        if self.has_header and len(columns) > 1 and all(column.cells[0] is None for column in columns):
            where = f"{self.unit.capitalize()} {lines[0]}"
            warnings.append(f"{where} has only missing values; remove it if it is a row of units.")
        return RawTable(columns, kind, {"skip": self.skipped, "header": self.has_header}, tuple(warnings))


def find_heading(head: list[Record], dialect: Dialect, unit: str) -> Heading:
    """``head`` is the first rows that are not blank, and ``unit`` is what their numbers count."""
    if not head:
        raise InputError("the file has no data rows")
    check_shape(0, len(head[-1][1]))
    titles = count_titles([row for _, row in head]) if dialect.skip is None else 0
    line, rows = head[titles][0], [row for _, row in head[titles:]]
    has_header, certain = judge_header(rows) if dialect.header is None else (dialect.header, True)
    warnings = [f"Skipped the text above {unit} {line} as a title."] if titles else []
    if not certain:
        reading = "the names of the columns" if has_header else "data, not as the names of the columns"
        warnings.append(f"{unit.capitalize()} {line} was read as {reading}; check that this is right.")
    if not has_header:
        return Heading([""] * len(rows[0]), False, line - 1, line - 1, rows, warnings, unit)
    if len(rows) < 2:
        raise InputError("the file has a header but no data rows")
    return Heading(header_names(rows), True, line - 1, head[titles + 1][0] - 1, rows[1:], warnings, unit)


def header_names(rows: list[list[str]]) -> list[str]:
    names = [tidy(name) for name in rows[0]]
    while len(names) > len(rows[1]) and not names[-1]:
        names.pop()
    numbered = all(row[0] == str(number) for number, row in enumerate(rows[1:], 1))
    if numbered and all(len(row) == len(names) + 1 and row[-1] for row in rows[1:]):
        # R leaves its row numbers out of the header.
        names.insert(0, "")
    if any(names) and not names[0]:
        names[0] = UNNAMED
    return names


def is_empty(cells: pl.Series) -> bool:
    return cells.null_count() == len(cells) or (cells.dtype == pl.String and (cells.str.strip_chars() == "").all())


def refuse_repeated(names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"the header has {count} columns named {name!r}; give each its own name")


def refuse_total(first: Column) -> None:
    last = first.cells[-1]
    if isinstance(last, str) and TOTAL.fullmatch(last) and (first.cells == last).sum() == 1:
        first.refuse(first.cells == last, "looks like the start of a totals row; remove that row")
