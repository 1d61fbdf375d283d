"""Telling a file's format from its content, and reading it as named columns."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from driftlab.core.errors import InputError
from driftlab.core.progress import ProgressCallback
from driftlab.tables import arff
from driftlab.tables.columns import RawTable
from driftlab.tables.corrections import Dialect
from driftlab.tables.delimited import USUAL_SEPARATORS, read_delimited
from driftlab.tables.parquet import read_parquet
from driftlab.tables.text import TextFile
from driftlab.tables.workbook import read_workbook

OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an xls workbook, or one with a password; save it as plain xlsx or as CSV",
    b"%PDF-": "a PDF document, not a table",
    b"BZh91AY": "compressed with bzip2; unpack it first",
    b"\xfd7zXZ": "compressed with xz; unpack it first",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard; unpack it first",
    b"7z\xbc\xaf": "a 7-Zip archive; unpack it first",
    b"ARROW1\0": "an Arrow or Feather file; export it as Parquet or CSV",
    b"\x93NUMPY": "a NumPy array; export it as CSV",
}
_GUESSED_ENCODING = "The text is not UTF-8 and was read as windows-1252; if its letters are wrong, choose its encoding."


def read_raw_table(path: Path, dialect: Dialect, report: ProgressCallback, of_labels: bool = False) -> RawTable:
    with naming(path):
        report(f"Reading {path.name}", None)
        start = _start(path)
        if start.startswith(b"PAR1") and not start[4:5].isalnum() and start[4:5] not in b",;\t| _":
            return read_parquet(path, report)
        if start.startswith(b"PK\x03\x04"):
            return read_workbook(path, dialect, report, of_labels)
        for signature, description in OTHER_FORMATS.items():
            if start.startswith(signature):
                raise InputError(f"the file is {description}")
        text = TextFile(path, dialect.encoding, report)
        if arff.is_arff(text.head):
            sheet = arff.read_arff(text)
        else:
            # A space in a labels file is part of a label.
            sheet = read_delimited(text, dialect, USUAL_SEPARATORS.replace(" ", "") if of_labels else USUAL_SEPARATORS)
        guessed = text.encoding == "windows-1252" and not dialect.encoding
        return replace(
            sheet,
            format=f"{sheet.format}, gzip" if text.compressed else sheet.format,
            dialect={"encoding": text.encoding or "utf-8", **sheet.dialect},
            warnings=(_GUESSED_ENCODING, *sheet.warnings) if guessed else sheet.warnings,
        )


def _start(path: Path) -> bytes:
    if path.is_dir():
        raise IsADirectoryError(0, "it is a folder")
    if path.exists() and not path.is_file():
        # Opening a pipe or a device could wait for ever.
        raise OSError(0, "it is not a regular file")
    with path.open("rb") as file:
        return file.read(8)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before any refusal."""
    try:
        yield
    except InputError as error:
        error.reason = f"{path}: {error.reason}"
        error.args = (error.reason,)
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {str(error.strerror or error).lower()}") from error
    except MemoryError as error:
        raise InputError(f"{path}: the file is too large for the memory available") from error
