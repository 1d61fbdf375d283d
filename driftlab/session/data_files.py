"""A session's data files: listing them, updating their checksums, and finding those that have moved."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from driftlab.core.errors import InputError
from driftlab.core.progress import ProgressCallback, no_progress
from driftlab.session.checksums import Checksums, Reference, references, require_data
from driftlab.session.model import Session
from driftlab.streams.file import CHECKSUMS, File
from driftlab.streams.table_cache import checksum


def all_references(session: Session) -> list[Reference]:
    """Those of its streams, and then those among the values of its sweep."""
    known = dict(session.sweep_checksums)
    varied = (Reference(("sweep", *axis.place), path, known.get(path)) for axis in session.sweep for path in axis.files)
    return [*references(session), *varied]


def data_files(session: Session) -> list[Path]:
    """In the order in which it first names them."""
    return list(dict.fromkeys(one.path for one in all_references(session)))


def present_checksums(session: Session) -> dict[Path, str | None]:
    """A file that is away is taken to be as the session last saw it."""
    return {one.path: checksum(one.path) or one.checksum for one in all_references(session)}


def with_checksums(session: Session, checksums: Checksums) -> Session:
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


def with_run_checksums(session: Session, checksums: Checksums) -> Session:
    """The session with the checksums that a run recorded, all of which must be known."""
    for path, known in checksums.items():
        if known is None:
            raise InputError(f"{path.name} changed while the run was reading it, so it has no checksum; run again")
    return with_checksums(session, checksums)


def require_sweep_data(session: Session, report: ProgressCallback = no_progress) -> None:
    """Only a picture's sweep is refused whole. In any other, a missing file costs just its own cells."""
    if session.require_checksums:
        varied = [axis.place for axis in session.sweep]
        used = (one for one in all_references(session) if not any(one.place[: len(at)] == at for at in varied))
        require_data(used, unchanged=True, report=report)


def match_files(old: Checksums, new: Checksums) -> dict[Path, Path]:
    """Which of the new files each old one is: that with its checksum, or else that with its name."""
    pairs = [(one, other) for one in old for other in new]
    alike = [(one, other) for one, other in pairs if old[one] and old[one] == new[other]]
    matches: dict[Path, Path] = {}
    for one, other in (*alike, *((one, other) for one, other in pairs if one.name == other.name)):
        if one not in matches and other not in matches.values():
            matches[one] = other
    return matches


def with_moved_files(session: Session, moves: Mapping[Path, Path]) -> Session:
    """The session with some of its files in other places."""
    spelling = {"serialise_path": lambda path: str(moves.get(path, path))}
    return Session.from_dict(session.model_dump(mode="json", context=spelling))


def lost_files(session: Session) -> Checksums:
    """Those that are missing or have changed, with the checksums that the session has of them."""
    now = {one: checksum(one.path) for one in all_references(session)}
    return {one.path: one.checksum for one, own in now.items() if own is None or one.checksum not in (None, own)}


def with_located_files(session: Session, places: Iterable[Path]) -> Session:
    """The session with its lost files replaced by these, or by their namesakes in these folders."""
    lost = lost_files(session)
    files = (file for at in places for file in ([at / path.name for path in lost] if at.is_dir() else [at]))
    return with_moved_files(session, match_files(lost, {file: own for file in files if (own := checksum(file))}))
