"""The text chunk in which an exported PNG carries its session."""

import struct
import zlib
from typing import BinaryIO

from driftlab.core.errors import InputError

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_KEYWORD = b"driftlab\0"
_HEADER_END = len(SIGNATURE) + 25


def embed(png: bytes, text: bytes) -> bytes:
    body = b"tEXt" + _KEYWORD + text
    chunk = struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
    return png[:_HEADER_END] + chunk + png[_HEADER_END:]


def extract(file: BinaryIO, limit: int) -> bytes:
    """The session's text, from a file that is positioned just after the signature."""
    while len(head := file.read(8)) == 8:
        size, kind = struct.unpack(">I4s", head)
        if kind == b"IEND":
            raise InputError("this picture holds no session; driftlab did not export it, or an editor removed it")
        if kind not in (b"tEXt", b"zTXt", b"iTXt") or size > limit:
            file.seek(size + 4, 1)
            continue
        data = file.read(size)
        if data.startswith(_KEYWORD):
            if file.read(4) != struct.pack(">I", zlib.crc32(kind + data)):
                raise InputError("the session in this picture is damaged or truncated")
            return _text(kind, data.removeprefix(_KEYWORD), limit)
        file.seek(4, 1)
    raise InputError("this picture is truncated")


def _text(kind: bytes, data: bytes, limit: int) -> bytes:
    """Image tools may rewrite the chunk in either compressed form."""
    packed = kind == b"zTXt" or (kind == b"iTXt" and data.startswith(b"\1"))
    if kind != b"tEXt":
        data = data[1:] if kind == b"zTXt" else data[2:].split(b"\0", 2)[-1]
    try:
        return zlib.decompressobj().decompress(data, limit + 1) if packed else data
    except zlib.error:
        raise InputError("the session in this picture is damaged") from None
