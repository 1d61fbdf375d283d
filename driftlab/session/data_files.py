"""The data files that a session names: where it names them, their checksums, and finding those that have moved."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from driftlab.core.component import Settings
from driftlab.core.errors import InputError, SessionPath, SuggestedFix
from driftlab.core.progress import ProgressCallback, no_progress
from driftlab.streams.file import CHECKSUMS, File
from driftlab.streams.table_cache import checksum, file_stamp, last_read_stamp

if TYPE_CHECKING:
    from driftlab.session.model import Session

NEW_PATH = "PATH"
"""The value of a remedy for which the user must say where a file is."""

Checksums = Mapping[Path, str | None]
"""The SHA-256 of each file, or None where it is not known."""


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
    """Those of every stream within a session or a part of one, however deep."""
    if isinstance(value, File):
        for key, sum_key in CHECKSUMS.items():
            if path := getattr(value, key):
                yield Reference((*place, key), path, getattr(value, sum_key))
    elif isinstance(value, Settings | tuple):
        for part, inner in value if isinstance(value, Settings) else enumerate(value):
            yield from references(inner, (*place, part))


def all_references(session: "Session") -> list[Reference]:
    """Those of its streams, and then those among the values of its sweep."""
    known = dict(session.sweep_checksums)
    varied = (Reference(("sweep", *axis.place), path, known.get(path)) for axis in session.sweep for path in axis.files)
    return [*references(session), *varied]


def data_files(session: "Session") -> list[Path]:
    """In the order in which it first names them."""
    return list(dict.fromkeys(one.path for one in all_references(session)))


def present_checksums(session: "Session") -> dict[Path, str | None]:
    """A file that is away is taken to be as the session last saw it."""
    return {one.path: checksum(one.path) or one.checksum for one in all_references(session)}


def with_checksums(session: "Session", checksums: Checksums) -> "Session":
    """The session with these checksums of its files, and the present ones of any others."""
    others = (one for one in all_references(session) if one.path not in checksums)
    known = {one.path: checksum(one.path) or one.checksum for one in others} | dict(checksums)

    def update(value: Any) -> Any:
        if isinstance(value, File):
            return value.model_copy(update={own: known.get(getattr(value, key)) for key, own in CHECKSUMS.items()})
        if not any(references(value)):
            return value
        if isinstance(value, tuple):
            return tuple(map(update, value))
        return value.model_copy(update={key: update(part) for key, part in value})

    varied = {path: known[path] for axis in session.sweep for path in axis.files if known[path]}
    return update(session).model_copy(update={"sweep_checksums": tuple(varied.items())})


def with_run_checksums(session: "Session", checksums: Checksums) -> "Session":
    """The session with the checksums that a run recorded, all of which must be known."""
    for path, known in checksums.items():
        if known is None:
            raise InputError(f"{path.name} changed while the run was reading it, so it has no checksum; run again")
    return with_checksums(session, checksums)


def require_data(needed: Iterable[Reference], unchanged: bool, report: ProgressCallback = no_progress) -> None:
    """Refuse a file that is missing and, if they must be ``unchanged``, one whose checksum differs."""
    needed = list(needed)
    for place, path, _ in needed:
        if not os.path.lexists(path):
            raise InputError(
                f"there is no file {path}; has it moved?", place, SuggestedFix("Locate the file", place, NEW_PATH)
            )
    changed = (one for one in needed if unchanged and one.checksum)
    names = dict.fromkeys(one.path.name for one in changed if checksum(one.path, report) not in (None, one.checksum))
    if names:
        raise DataChanged(names)


def require_sweep_data(session: "Session", report: ProgressCallback = no_progress) -> None:
    """Only a picture's sweep is refused whole. In any other, a missing file costs just its own cells."""
    if session.require_checksums:
        varied = [axis.place for axis in session.sweep]
        used = (one for one in all_references(session) if not any(one.place[: len(at)] == at for at in varied))
        require_data(used, unchanged=True, report=report)


class ChecksumRecord:
    """The checksums of the bytes that a run reads. It is made before the run reads any."""

    def __init__(self, needed: Iterable[Reference], unchanged: bool, report: ProgressCallback = no_progress) -> None:
        needed = list(needed)
        self._stamps = {one.path: (file_stamp(one.path), last_read_stamp(one.path)) for one in needed}
        require_data(needed, unchanged, report)
        self._checksums = {path: checksum(path, report) for path in self._stamps}

    def narrow_to(self, needed: Iterable[Reference]) -> None:
        """Say that from now on the run reads only these, so that others' reading of the rest does not count."""
        self._checksums = dict(self.checksums())
        self._stamps = {one.path: self._stamps[one.path] for one in needed}

    def checksums(self) -> Checksums:
        """None for a file of which another version has been read since."""
        return self._checksums | {path: None for path, own in self._stamps.items() if last_read_stamp(path) not in own}


def match_files(old: Checksums, new: Checksums) -> dict[Path, Path]:
    """Which of the new files each old one is: that with its checksum, or else that with its name."""
    pairs = [(one, other) for one in old for other in new]
    alike = [(one, other) for one, other in pairs if old[one] and old[one] == new[other]]
    matches: dict[Path, Path] = {}
    for one, other in (*alike, *((one, other) for one, other in pairs if one.name == other.name)):
        if one not in matches and other not in matches.values():
            matches[one] = other
    return matches


def with_moved_files(session: "Session", moves: Mapping[Path, Path]) -> "Session":
    """The session with some of its files in other places."""
    spelling = {"serialise_path": lambda path: str(moves.get(path, path))}
    return session.from_dict(session.model_dump(mode="json", context=spelling))


def lost_files(session: "Session") -> Checksums:
    """Those that are missing or have changed, with the checksums that the session has of them."""
    now = {one: checksum(one.path) for one in all_references(session)}
    return {one.path: one.checksum for one, own in now.items() if own is None or one.checksum not in (None, own)}


def with_located_files(session: "Session", places: Iterable[Path]) -> "Session":
    """The session with its lost files replaced by these, or by their namesakes in these folders."""
    lost = lost_files(session)
    files = (file for at in places for file in ([at / path.name for path in lost] if at.is_dir() else [at]))
    return with_moved_files(session, match_files(lost, {file: own for file in files if (own := checksum(file))}))
