"""Splitting the rows of a file into columns: by polars where the rows are regular, else one by one."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import polars as pl

from driftlab.core.errors import InputError
from driftlab.core.schema import Integers
from driftlab.tables.columns import MISSING, is_finite
from driftlab.tables.text import Block, count_byte

Record = tuple[int, list[str]]
Body = tuple[pl.DataFrame, Integers]
Splitter = Callable[[Block, list[bool]], Body]
"""It is told which columns to try as floats, which is much faster than converting them later."""

_BLOCKS_AT_ONCE = 3


def join(blocks: Callable[[], Iterable[Block]], split: Splitter, numeric: list[bool]) -> Body:
    """The whole body: with floats in the columns that were expected to have them, or else all as text."""
    frames: list[pl.DataFrame] = []
    lines = []
    bodies = _overlapped(blocks(), split, numeric)
    for frame, own_lines in bodies:
        if (typed := with_floats(frame, numeric)) is None:
            frames.clear()
            bodies.close()
            return join(blocks, split, [False] * len(numeric))
        frames.append(typed)
        lines.append(own_lines)
    if not any(map(len, lines)):
        raise InputError("the file has a header but no data rows")
    return pl.concat(frames, rechunk=False), np.concatenate(lines)


def _overlapped(blocks: Iterable[Block], split: Splitter, numeric: list[bool]) -> Generator[Body, None, None]:
    """Split a few blocks at once, and read the next meanwhile."""
    with ThreadPoolExecutor(_BLOCKS_AT_ONCE - 1, "driftlab-split") as pool:
        waiting: deque[Future[Body]] = deque()
        for block in blocks:
            if not block.data.isspace():
                waiting.append(pool.submit(split, block, numeric))
            if len(waiting) == _BLOCKS_AT_ONCE:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def with_floats(frame: pl.DataFrame, numeric: list[bool]) -> pl.DataFrame | None:
    """None if a column that should be numeric holds more than plain numbers and missing values."""
    if not any(flag and dtype == pl.String for flag, dtype in zip(numeric, frame.dtypes, strict=True)):
        return frame
    columns = frame.get_columns()
    for index, cells in enumerate(columns):
        if numeric[index] and cells.dtype == pl.String:
            values = cells.cast(pl.Float64, strict=False)
            if values.null_count() > cells.null_count():
                cells = cells.str.strip_chars()
                values = cells.cast(pl.Float64, strict=False)
                others = cells.filter(values.is_null()).drop_nulls().unique()
                if not all(other.lower() in MISSING for other in others):
                    return None
            # The refusal of an infinity quotes it as the file spells it.
            if not is_finite(values) and values.is_infinite().any():
                return None
            columns[index] = values
    return pl.DataFrame(columns)


def split_regular(block: Block, separator: str, quote: str, numeric: list[bool]) -> Body | None:
    """Split a block in which each line is one whole row. For any other the answer is None."""
    data, lines = block.data, block.line_count
    if data.endswith(b"\n\n"):
        data = data.rstrip(b"\n")
        lines -= len(block.data) - len(data) - 1
    quoted = quote.encode() in data
    # An unpaired quote can make polars panic, which it prints even when the exception is caught.
    if quoted and count_byte(data, quote) % 2:
        return None
    frame = parse(data, separator, quote, numeric) if any(numeric) else None
    if frame is None:
        frame = parse(data, separator, quote, [False] * len(numeric))
    if frame is None or frame.height != lines or has_blank_row(frame):
        return None
    texts = [cells for cells in frame if cells.dtype == pl.String] if quoted else []
    if any(cells.str.contains(quote, literal=True).any() for cells in texts):
        return None
    # Polars refuses long rows and pads short ones in silence, which the count of separators shows.
    if frame.to_series(-1).has_nulls():
        within = sum(int(cells.str.count_matches(separator, literal=True).sum()) for cells in texts)
        if count_byte(data, separator) - within != frame.height * (frame.width - 1):
            return None
    return frame, np.arange(block.first_line, block.first_line + frame.height)


def parse(data: bytes, separator: str, quote: str, numeric: list[bool]) -> pl.DataFrame | None:
    schema = {str(index): pl.Float64 if flag else pl.String for index, flag in enumerate(numeric)}
    # Polars unpacks whatever starts as a zlib stream does, which a line of text may.
    if not data.startswith(b"x^"):
        with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException):
            return pl.read_csv(data, has_header=False, separator=separator, quote_char=quote, schema=schema)
    return None


def has_blank_row(frame: pl.DataFrame) -> bool:
    rows = frame
    for name in frame.columns:
        cells = rows[name]
        if cells.dtype == pl.Float64 and not cells.has_nulls():
            return False
        rows = rows.filter(
            cells.is_null() if cells.dtype == pl.Float64 else cells.fill_null("").str.strip_chars() == ""
        )
        if rows.is_empty():
            return False
    return True


def gather(records: Iterable[Record], width: int) -> Body:
    """Collect numbered rows as text, and refuse one of another width."""
    lines, cells = [], []
    for line, row in records:
        if len(row) < width or any(row[width:]):
            fields = "1 field" if len(row) == 1 else f"{len(row)} fields"
            raise InputError(f"line {line} has {fields}, but the table has {width}")
        lines.append(line)
        cells += row[:width]
    columns = [pl.Series(str(index), cells[index::width], pl.String) for index in range(width)]
    return pl.DataFrame(columns), np.array(lines, np.int64)
