"""A text file, plain or compressed, as blocks of whole lines. Memory then goes to the numbers, not to their text."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from driftlab.core.errors import InputError
from driftlab.core.progress import ProgressCallback
from driftlab.tables import limits
from driftlab.tables.encodings import Decoder

HEAD_BYTES = BLOCK_BYTES = 1 << 22
GZIP = b"\x1f\x8b"
MARKUP = re.compile(r'\s*(<[!?]|<html|\[\s*[{\[]|\{\s*")', re.IGNORECASE)
CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")


class Block(NamedTuple):
    """UTF-8 with line feeds, the last of them included, and the number of its first line."""

    data: bytes
    line: int
    lines: int

    def after(self, line: int) -> "Block":
        """What follows a line."""
        dropped = min(max(line + 1 - self.line, 0), self.lines)
        return Block(self.data.split(b"\n", dropped)[-1], self.line + dropped, self.lines - dropped)


def count(data: bytes, character: str) -> int:
    """As ``bytes.count``, but several times faster."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


class TextFile:
    """``head`` is the file's first few megabytes, from which its layout is told."""

    def __init__(self, path: Path, encoding: str | None, report: ProgressCallback) -> None:
        self._path, self._encoding, self._report = path, encoding, report
        self._share = 0.0
        self.decoder = Decoder(encoding)
        self.compressed = False
        self._first = next(self._blocks(), Block(b"", 1, 0))
        self._first_share = self._share
        self.head = self._first.data.decode()
        if not self.head or self.head.isspace():
            raise InputError("the file is empty")
        if MARKUP.match(self.head):
            raise InputError("the file is HTML, XML or JSON, not a table; export it as CSV")

    def blocks(self, after: int, width: int) -> Iterator[Block]:
        """All that follows a line, given how many values each row has."""
        self._refuse_early(width)
        for block in self._blocks():
            limits.check_shape(block.line + block.lines - 1 - after, width)
            if (block := block.after(after)).lines:
                yield block
            self._report(f"Reading {self._path.name}", self._share)

    def _refuse_early(self, width: int) -> None:
        """If the file's start suggests that it is too large, count its lines, which is far quicker than parsing."""
        limits.check_shape(0, width)
        lines, size = (amount / self._first_share for amount in (self._first.lines, len(self._first.data)))
        most_lines = min(limits.MAX_ROWS, limits.MAX_CELLS / width)
        if lines > most_lines / 4 or (self.compressed and size > limits.GZIP_RATIO_FROM_BYTES):
            # Titles and a header are not rows.
            lines = -1000
            for chunk in self._chunks():
                lines += count(chunk, "\n") or count(chunk, "\r")
                limits.check_shape(lines, width)
                self._report(f"Measuring {self._path.name}", self._share)

    def _blocks(self) -> Iterator[Block]:
        self.decoder = Decoder(self._encoding)
        chunks = self._chunks()
        start = next(chunks, b"")
        line = 1
        for data in _whole_lines(self.decoder.narrow(chain([start], chunks), start)):
            if line == 1:
                data = data.removeprefix(codecs.BOM_UTF8)
            if b"\r" in data:
                data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            if (b"\0" in data or CONTROL.search(data, 0, 4096)) and (control := CONTROL.search(data)):
                line += data.count(b"\n", 0, control.start())
                raise InputError(f"line {line} holds binary data, not text")
            block = Block(self.decoder.recode(data, line), line, count(data, "\n"))
            yield block
            line += block.lines

    def _chunks(self) -> Iterator[bytes]:
        size, unpacked = max(self._path.stat().st_size, 1), 0
        with self._path.open("rb") as file:
            self.compressed = file.peek(2).startswith(GZIP)
            source = gzip.GzipFile(fileobj=file) if self.compressed else file
            try:
                while chunk := source.read(BLOCK_BYTES if unpacked else HEAD_BYTES):
                    unpacked += len(chunk)
                    if self.compressed:
                        limits.check_gzip(unpacked, file.tell())
                    self._share = min(file.tell() / size, 1)
                    yield chunk
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise InputError("the gzip file is damaged or cut short") from error


def _whole_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    rest, chunk = b"", next(chunks, b"")
    for following in chunks:
        # A closing carriage return may yet be followed by a line feed.
        if cut := chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1:
            yield b"".join([rest, memoryview(chunk)[:cut]])
            rest = b""
        rest, chunk = rest + chunk[cut:], following
        if len(rest) > limits.MAX_LINE_BYTES:
            raise InputError(f"the file is no table: a line is over the limit of {limits.MAX_LINE_BYTES / 1e6:g} MB")
    # Old DOS programs close a file with Ctrl-Z.
    if rest := (rest + chunk).removesuffix(b"\x1a"):
        yield rest if rest.endswith((b"\n", b"\r")) else rest + b"\n"
