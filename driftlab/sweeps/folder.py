"""The folder in which finished cells are kept, a JSON file each.

Files are only ever added. One that is damaged or foreign is passed over and left as it is.
"""

import contextlib
import hashlib
import json
import os
import re
import tempfile
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

from driftlab.errors import InputError
from driftlab.files import write_atomically
from driftlab.streams.base import Report
from driftlab.sweeps.order import Order, key_today
from driftlab.sweeps.origins import Edition
from driftlab.sweeps.result import SweepCell

FORMAT = 1
_NAME = re.compile(r"cell-[0-9a-f]{32}(-\d+)?\.json")


class Folder:
    def __init__(self, path: Path, edition: Edition, report: Report) -> None:
        self._path, self._edition = path, edition._asdict()
        self._cells: dict[str, tuple[dict[str, Any], bool]] = {}
        """By key, with whether another version made it."""
        self.outdated = 0
        """How many of the cells asked for came from another version."""
        if os.path.lexists(path) and not path.is_dir():
            raise InputError(f"cannot keep cells in {path}: it is not a folder")
        try:
            path.mkdir(parents=True, exist_ok=True)
            for file in sorted(path.iterdir()):
                if _NAME.fullmatch(file.name) and (record := _read(file)):
                    report("Reading finished cells", None)
                    self._index(record)
        except OSError as error:
            raise self._refusal(error) from None

    def require_writable(self) -> None:
        try:
            with tempfile.TemporaryFile(prefix=".driftlab-", dir=self._path, buffering=0) as file:
                file.write(b"\n")
        except OSError as error:
            raise self._refusal(error) from None

    def load(self, key: str) -> SweepCell | None:
        if key not in self._cells:
            return None
        cell, outdated = self._cells[key]
        self.outdated += outdated
        return SweepCell.from_dict(cell)

    def store(self, order: Order, settings: dict[str, Any], cell: SweepCell) -> None:
        record = {"format": FORMAT, "key": order.key, "edition": self._edition, "set": settings}
        record |= {"session": order.session, "besides": order.besides, "cell": asdict(cell)}
        names = (f"cell-{order.key}{f'-{number}' * (number > 1)}.json" for number in count(1))
        # Another sweep may take the name in the meantime, but only for the same cell.
        path = next(self._path / name for name in names if not os.path.lexists(self._path / name))
        write_atomically(path, f"{json.dumps(record | {'seal': _seal(record)})}\n".encode())

    def _index(self, record: dict[str, Any]) -> None:
        # It may name a plug-in that is not loaded, and is then no cell of this sweep.
        with contextlib.suppress(InputError, KeyError, TypeError):
            if record["edition"] == self._edition:
                self._cells[record["key"]] = record["cell"], False
            else:
                self._cells.setdefault(key_today(record["session"], record["besides"]), (record["cell"], True))

    def _refusal(self, error: OSError) -> InputError:
        return InputError(f"cannot keep cells in {self._path}: {error.strerror or error}")


def _read(file: Path) -> dict[str, Any] | None:
    try:
        record = json.loads(file.read_bytes()) if file.is_file() else None
        if not isinstance(record, dict) or "seal" not in record:
            return None
        seal, version = record.pop("seal"), record.get("format")
        is_whole = seal == _seal(record)
    except (OSError, ValueError, RecursionError):
        return None
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"{file} has the newer format {version}, and this driftlab reads up to {FORMAT}; upgrade it")
    return record if is_whole else None


def _seal(record: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()
