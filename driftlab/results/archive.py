"""The container of a results file: a ZIP file of a marker, a JSON document and the bytes of its arrays."""

import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

from driftlab.core.errors import InputError
from driftlab.core.files import write_atomically

FORMAT = 1
MAX_JSON_BYTES = 64 << 20
MAX_ARRAY_BYTES = 1 << 30

_MARKER, _DOCUMENT, _ARRAYS = "mimetype", "results.json", "arrays.bin"
_MEDIA_TYPE = b"application/x-driftlab-results"
# The marker comes first and is not compressed, as in an OpenDocument file, so even a truncated file is recognised.
_SIGNATURE, _SIGNATURE_AT = _MARKER.encode() + _MEDIA_TYPE, 30
_ZIP_ERRORS = zipfile.BadZipFile, zlib.error, EOFError, KeyError, NotImplementedError, RuntimeError, ValueError


class _NewerFormat(InputError):
    """A later release wrote the file."""


def require_replaceable(path: Path) -> None:
    """Refuse a path that holds somebody else's file, or results that only a later driftlab could make again."""
    try:
        if not path.exists() and not path.is_symlink():
            return
        if not _has_signature(path):
            raise InputError(f"{path} is not a results file of driftlab's, so it was left alone; rename or move it")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    try:
        read(path, with_arrays=False)
    except _NewerFormat as error:
        raise InputError(f"{path} was left alone: {error}") from None
    except InputError:
        return


def write(path: Path, document: dict[str, Any], arrays: list[memoryview]) -> None:
    text = json.dumps({"format": FORMAT, **document}, allow_nan=False, separators=(",", ":")).encode("ascii")
    _check_sizes(len(text), sum(piece.nbytes for piece in arrays))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_MARKER, _MEDIA_TYPE, zipfile.ZIP_STORED)
        archive.writestr(_DOCUMENT, text)
        with archive.open(_ARRAYS, "w") as member:
            for piece in arrays:
                member.write(piece)
    require_replaceable(path)
    write_atomically(path, buffer.getvalue())


def read(path: Path, with_arrays: bool = True) -> tuple[dict[str, Any], bytes]:
    """Return the JSON document and the bytes of the arrays."""
    try:
        if not _has_signature(path):
            raise InputError("it is not a results file of driftlab's")
        with zipfile.ZipFile(path) as archive:
            _check_sizes(archive.getinfo(_DOCUMENT).file_size, 0)
            document = _check_format(json.loads(_read_member(archive, _DOCUMENT)))
            _check_sizes(0, archive.getinfo(_ARRAYS).file_size)
            return document, _read_member(archive, _ARRAYS) if with_arrays else b""
    except InputError:
        raise
    except _ZIP_ERRORS:
        raise InputError("it is damaged or truncated") from None
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror or error}") from None


def _has_signature(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(_SIGNATURE_AT + len(_SIGNATURE))[_SIGNATURE_AT:] == _SIGNATURE


def _read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Decompress no more than a member's declared size, which other compression methods would not guarantee."""
    entry = archive.getinfo(name)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile
    with archive.open(entry) as member:
        return member.read(entry.file_size + 1)


def _check_format(document: Any) -> dict[str, Any]:
    version = document.get("format") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise InputError("it is damaged: it does not say which format it has")
    if version > FORMAT:
        reason = f"it has the newer format {version}, and this driftlab reads up to {FORMAT}; upgrade driftlab"
        raise _NewerFormat(reason)
    return document


def _check_sizes(text: int, arrays: int) -> None:
    for what, size, limit in (("description", text, MAX_JSON_BYTES), ("curves", arrays, MAX_ARRAY_BYTES)):
        if size > limit:
            raise InputError(f"its {what} would take {size / 2**20:,.0f} MiB, and the limit is {limit >> 20:,} MiB")
