"""The folder in which finished cells are kept, a JSON file each.

Files are only ever added. One that is damaged or foreign is passed over and left as it is.
"""

import contextlib
import hashlib
import json
import os
import re
import tempfile
from collections import defaultdict
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from driftlab.core.errors import InputError
from driftlab.core.files import write_atomically
from driftlab.core.progress import ProgressCallback
from driftlab.session.revisions import LIBRARY, RevisionChange, Revisions, changed_revisions
from driftlab.sweeps.code_version import CodeVersion
from driftlab.sweeps.result import SweepCell
from driftlab.sweeps.task import CellTask, key_today, substituted

FORMAT = 1
_NAME = re.compile(r"cell-[0-9a-f]{32}(-\d+)?\.json")


class _Stored(NamedTuple):
    cell: SweepCell
    other_version: bool


class CellCache:
    def __init__(self, path: Path, edition: CodeVersion, report: ProgressCallback) -> None:
        self._path, self._edition = path, edition._asdict()
        self._cells: defaultdict[str, list[_Stored]] = defaultdict(list)
        """By key. A cell that was run again after a kind changed is there once for each time."""
        self.outdated = 0
        """How many of the cells given came from another version."""
        self.superseded: list[tuple[RevisionChange, ...]] = []
        """For each cell that is here but was not given, what has changed since it was run."""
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

    def load(self, key: str, revisions: Revisions) -> SweepCell | None:
        """The cell of this key that was run with these revisions, by this version of driftlab if there is a choice."""
        if key not in self._cells:
            return None
        best = min(
            self._cells[key], key=lambda one: (len(changed_revisions(one.cell.revisions, revisions)), one.other_version)
        )
        if changed := changed_revisions(best.cell.revisions, revisions):
            self.superseded.append(changed)
            return None
        self.outdated += best.other_version
        return best.cell

    def store(self, order: CellTask, settings: dict[str, Any], cell: SweepCell) -> None:
        settings = substituted(settings, {path: alias for alias, path in order.files.items()})
        record = {"format": FORMAT, "key": order.key, "edition": self._edition, "set": settings}
        record |= {"session": order.session, "besides": order.besides, "cell": asdict(cell)}
        names = (f"cell-{order.key}{f'-{number}' * (number > 1)}.json" for number in count(1))
        # Another sweep may take the name in the meantime, but only for the same cell.
        path = next(self._path / name for name in names if not os.path.lexists(self._path / name))
        write_atomically(path, f"{json.dumps(record | {'seal': _seal(record)})}\n".encode())

    def _index(self, record: dict[str, Any]) -> None:
        # It may name a plug-in that is not loaded, and is then no cell of this sweep.
        with contextlib.suppress(InputError, KeyError, TypeError, ValueError):
            cell, other_version = SweepCell.from_dict(record["cell"]), record["edition"] != self._edition
            if not cell.revisions:
                # Before cells recorded revisions, the libraries' versions were in the edition alone.
                versions = dict(record["edition"]).get("versions", {})
                cell = replace(cell, revisions={f"{LIBRARY}:{name}": versions[name] for name in versions})
            key = key_today(record["session"], record["besides"]) if other_version else record["key"]
            self._cells[key].append(_Stored(cell, other_version))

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
