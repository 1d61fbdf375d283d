"""Delimited text as named columns."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, zip_longest

import polars as pl

from driftlab.tables.columns import MISSING, RawTable, is_float, is_number
from driftlab.tables.corrections import SEPARATORS, Dialect
from driftlab.tables.header import Heading, find_heading
from driftlab.tables.sniffing import find_separator, records, sample
from driftlab.tables.split_rows import Body, gather, join, split_regular
from driftlab.tables.text import Block, TextFile, count_byte

USUAL_SEPARATORS = "\t;|, "
_TOP_LINES = 5000


def read_delimited(text: TextFile, dialect: Dialect, candidates: str = USUAL_SEPARATORS) -> RawTable:
    first, top = _top(text.head, dialect.skip or 0)
    separator = SEPARATORS[dialect.separator] if dialect.separator else find_separator(top, candidates)
    head = sample(top, separator, first)
    if len(head) < 2:
        head = list(records(top, separator, first))
    heading = find_heading(head, dialect, "line")
    width = len(heading.names)

    def split(block: Block, numeric: list[bool]) -> Body:
        if separator == " ":
            spaced = pl.Series([block.data.decode()]).str.replace_all(r"[ \t]{2,}|\t", " ")
            block = block._replace(data=spaced.str.replace_all(r"(?m)^ | $", "").item().encode())
        regular = split_regular(block, separator, '"', numeric)
        return regular or gather(records(block.data.decode(), separator, block.first_line), width)

    body = join(lambda: whole_rows(text.blocks(heading.last_line, width)), split, expect_floats(heading, dialect))
    sheet = heading.sheet("Delimited text", *body)
    name = next(name for name, mark in SEPARATORS.items() if mark == separator)
    return replace(sheet, dialect={"separator": name, **sheet.dialect})


def _top(head: str, skip: int) -> tuple[int, str]:
    """The lines from which the layout is told, and the number of the first."""
    rest = "".join(head.split("\n", skip)[skip:])
    filled = rest.lstrip("\n")
    return 1 + skip + len(rest) - len(filled), "\n".join(filled.split("\n", _TOP_LINES)[:_TOP_LINES])


def expect_floats(heading: Heading, dialect: Dialect) -> list[bool]:
    width, rows = len(heading.names), heading.rows
    # Beside decimal commas 1.234 may be a thousand, so there every cell stays text for now.
    if dialect.decimal == "comma" or any("," in cell and is_number(cell) for row in rows for cell in row):
        return [False] * width
    filled = zip_longest(heading.names, *rows, fillvalue="")
    columns = ([cell for cell in cells[1:] if cell.lower() not in MISSING] for cells in islice(filled, width))
    return [bool(cells) and all(map(is_float, cells)) for cells in columns]


def whole_rows(blocks: Iterable[Block]) -> Iterator[Block]:
    """Blocks that do not end inside a quoted field that has a line break."""
    rest = None
    for block in blocks:
        if rest:
            block = Block(rest.data + block.data, rest.first_line, rest.line_count + block.line_count)
        data, rest = block.data, None
        if b'"' in data and count_byte(data, '"') % 2:
            # Further back than a field can be long, the odd quote is a stray one.
            tail = data[-csv.field_size_limit() :]
            quotes = size = 0
            for lines, line in enumerate(reversed(tail.splitlines(keepends=True)[len(tail) < len(data) :]), 1):
                quotes, size = quotes + line.count(b'"'), size + len(line)
                if quotes % 2:
                    block = Block(data[:-size], block.first_line, block.line_count - lines)
                    rest = Block(data[-size:], block.first_line + block.line_count, lines)
                    break
        if block.line_count:
            yield block
    if rest:
        yield rest
