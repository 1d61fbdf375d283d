"""From a text file's bytes to UTF-8."""

import codecs
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import get_args

from driftlab.core.errors import InputError
from driftlab.tables.corrections import Encoding

WINDOWS = {codecs.lookup(name).name: name for name in get_args(Encoding)[2:-2]}


class Decoder:
    """Takes a file's lines in order. They are UTF-8 until one is not, unless an encoding is given."""

    def __init__(self, encoding: str | None) -> None:
        self.encoding = encoding or "utf-8"
        self.doubt = ""
        self._settled = encoding is not None

    def narrow(self, chunks: Iterable[bytes], start: bytes) -> Iterator[bytes]:
        """Bytes in which a line ends as in ASCII, which it does not in UTF-16."""
        wide = _wide_encoding(start[:200])
        if self.encoding != "utf-16" and (self._settled or not wide):
            yield from chunks
            return
        self.encoding, self._settled = "utf-16", True
        try:
            yield from (text.encode() for text in codecs.iterdecode(chunks, wide or "utf-16-le"))
        except UnicodeError as error:
            raise InputError("the file is binary, or UTF-16 text that is damaged or cut short") from error

    def recode(self, data: bytes, line: int) -> bytes:
        """Whole lines from ``narrow`` as UTF-8, with accents composed."""
        if data.isascii():
            return data
        try:
            text = data.decode("utf-8" if self.encoding == "utf-16" else self.encoding)
        except UnicodeDecodeError as error:
            # Another encoding would garble the valid UTF-8 before this byte, and could split a class in two.
            if self._settled or not data[: error.start].rstrip(bytes(range(128, 256))).isascii():
                line += data.count(b"\n", 0, error.start)
                advice = "choose its encoding, or save it as UTF-8"
                raise InputError(f"line {line} is binary or in an unknown encoding; {advice}") from error
            self._guess(data)
            return self.recode(data, line)
        self._settled = True
        return unicodedata.normalize("NFC", text).encode()

    def _guess(self, data: bytes) -> None:
        self.encoding, self._settled = "windows-1252", True
        # Scattered accents are too little to tell code pages apart; whole words of other letters are enough.
        if words := re.findall(rb"[\x80-\xff]{3}[^\n]*", data)[:200]:
            from charset_normalizer import from_bytes

            if match := from_bytes(b"\n".join(words), cp_isolation=list(WINDOWS)).best():
                self.encoding = WINDOWS[codecs.lookup(match.encoding).name]
            self.doubt = f"The text is not UTF-8 and was read as {self.encoding}; check that its letters are right."


def _wide_encoding(start: bytes) -> str | None:
    """UTF-16 shows by its byte-order mark, or by the zero that goes with each ASCII character."""
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    even, odd = start[::2].count(0), start[1::2].count(0)
    if abs(even - odd) > len(start) / 4:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None
