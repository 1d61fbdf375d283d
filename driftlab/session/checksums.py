"""Checking that data files exist and are unchanged, and recording the checksums of those that a run reads."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from driftlab.core import file_sets
from driftlab.core.component import Settings
from driftlab.core.errors import InputError, SessionPath, SuggestedFix
from driftlab.core.progress import ProgressCallback, no_progress
from driftlab.streams.base import Stream
from driftlab.streams.file import CHECKSUMS, File, checksum_warning
from driftlab.streams.table_cache import checksum, file_stamp, last_read_stamp

NEW_PATH = "PATH"
"""The value of a suggested fix for which the user must say where a file is."""

Checksums = Mapping[Path, str | None]
"""The SHA-256 of each file, or None where it is not known."""
_Outcome = TypeVar("_Outcome", bound=Any)


class DataChanged(InputError):
    """A picture's data file is not the one that was run."""

    def __init__(self, names: Iterable[str]) -> None:
        fact = f"picture was made from other data: the checksum of {' and '.join(names)} differs"
        advice = "to run it all the same, use --accept-changed-data, or in Python load(path, accept_changed_data=True)"
        super().__init__(f"the {fact}; {advice}", fix=SuggestedFix("Run anyway", ("require_checksums",), False))
        self.question = f"The {fact}, so the figures may differ too. Run it anyway?"


class Reference(NamedTuple):
    """One mention of a data file."""

    place: SessionPath
    path: Path
    checksum: str | None


def references(value: Any, place: SessionPath = ()) -> Iterator[Reference]:
    """The data files of every stream within a session or a part of one, however deep."""
    if isinstance(value, File):
        for key, checksum_key in CHECKSUMS.items():
            if path := getattr(value, key):
                yield Reference((*place, key), path, getattr(value, checksum_key))
    elif isinstance(value, Settings | tuple):
        for part, inner in value if isinstance(value, Settings) else enumerate(value):
            yield from references(inner, (*place, part))


def require_data(needed: Iterable[Reference], unchanged: bool, report: ProgressCallback = no_progress) -> None:
    """Refuse a file that is missing and, if they must be ``unchanged``, one whose checksum differs."""
    needed = list(needed)
    for place, path, _ in needed:
        if not file_sets.exists(path):
            fix = SuggestedFix("Locate the file", place, NEW_PATH)
            raise InputError(f"{file_sets.describe_absence(path)}; has it moved?", place, fix)
    names = [path.name for _, path, old in needed if unchanged and old and checksum(path, report) not in (None, old)]
    if names:
        raise DataChanged(dict.fromkeys(names))


def without_outdated_warnings(outcome: _Outcome, stream: Stream) -> _Outcome:
    """A run, scan, comparison or backtest no longer warns of a changed file once the session is saved with it."""
    if not outcome.warnings:
        return outcome
    files = (path for _, path, saved in references(stream) if saved and saved == outcome.checksums.get(path))
    outdated = set(map(checksum_warning, files))
    kept = tuple(text for text in outcome.warnings if text not in outdated)
    return outcome if kept == outcome.warnings else replace(outcome, warnings=kept)


class ChecksumRecord:
    """The checksums of the bytes that a run reads. It is made before the run reads any."""

    def __init__(self, needed: Iterable[Reference], unchanged: bool, report: ProgressCallback = no_progress) -> None:
        needed = list(needed)
        self._stamps = {path: (file_stamp(path), last_read_stamp(path)) for _, path, _ in needed}
        require_data(needed, unchanged, report)
        self._checksums = {path: checksum(path, report) for path in self._stamps}

    def narrow_to(self, needed: Iterable[Reference]) -> None:
        """Declare that from now on the run reads only these, so that other readers of the rest do not count."""
        self._checksums = dict(self.checksums())
        self._stamps = {path: self._stamps[path] for _, path, _ in needed}

    def checksums(self) -> Checksums:
        """The checksums, with None for a file of which another version has been read since."""
        changed = (path for path, stamps in self._stamps.items() if last_read_stamp(path) not in stamps)
        return self._checksums | dict.fromkeys(changed)
