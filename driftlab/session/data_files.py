"""A session's data files: listing them, updating their checksums, and finding those that have moved."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

from driftlab.core.errors import InputError, SessionPath
from driftlab.core.file_sets import short_name
from driftlab.core.progress import ProgressCallback, no_progress
from driftlab.session.axes import Axis
from driftlab.session.checksums import Checksums, Reference, references, require_data
from driftlab.session.model import Session
from driftlab.session.validation_messages import validated
from driftlab.streams.file import CHECKSUMS, File
from driftlab.streams.table_cache import checksum
from driftlab.tables import Corrections

READING_KEYS = {"kind", "label", *CHECKSUMS, *Corrections.model_fields}
"""The keys of a file stream that decide what its table holds."""


def all_references(session: Session) -> list[Reference]:
    """The data files of its streams, and then those among the values of its sweep."""
    known = dict(session.sweep_checksums)
    varied = (Reference(("sweep", *axis.place), path, known.get(path)) for axis in session.sweep for path in axis.files)
    return [*references(session), *varied]


def data_files(session: Session) -> list[Path]:
    """The session's data files, in the order in which it first names them."""
    return list(dict.fromkeys(ref.path for ref in all_references(session)))


def present_checksums(session: Session) -> dict[Path, str | None]:
    """The files' current checksums. A missing file is taken to be as the session last saw it."""
    return {ref.path: checksum(ref.path) or ref.checksum for ref in all_references(session)}


def with_checksums(session: Session, checksums: Checksums) -> Session:
    """The session with these checksums of its files, and the present ones of any others."""
    others = (ref for ref in all_references(session) if ref.path not in checksums)
    known = {ref.path: checksum(ref.path) or ref.checksum for ref in others} | dict(checksums)

    def update(stream: File, place: SessionPath) -> File:
        return stream.model_copy(update={field: known.get(getattr(stream, key)) for key, field in CHECKSUMS.items()})

    varied = {path: known[path] for axis in session.sweep for path in axis.files if known[path]}
    return _map_file_streams(session, update).model_copy(update={"sweep_checksums": tuple(varied.items())})


def with_checksums_of(session: Session, saved: Session) -> Session:
    """The session with another's checksums of the files that both read, unless it requires those that it has."""
    known = {ref.path: ref.checksum for ref in references(saved)}

    def update(stream: File, place: SessionPath) -> File:
        paths = {field: getattr(stream, key) for key, field in CHECKSUMS.items()}
        return stream.model_copy(update={field: known[path] for field, path in paths.items() if path in known})

    return session if session.require_checksums else _map_file_streams(session, update)


def with_roles(session: Session, as_last_read: bool = False) -> Session:
    """The session with the roles of its files' columns spelled out, except where its sweep changes how one is read."""

    def update(stream: File, place: SessionPath) -> File:
        varied = {axis.place[-1] for axis in session.sweep if axis.place[:-1] == place}
        return stream if varied & READING_KEYS else stream.with_roles(as_last_read)

    def update_value(value: Any) -> Any:
        if isinstance(value, dict) and value.get("kind") == "file":
            with suppress(InputError):
                stream = validated(File, value)
                if (updated := update(stream, ("stream",))) is not stream:
                    return updated.model_dump(mode="json")
        return value

    def update_axis(axis: Axis) -> Axis:
        values = list(map(update_value, axis.values)) if axis.place == ("stream",) else []
        # Two values may prove to be one stream, which an axis cannot have twice.
        return Axis(axis.path, tuple(values)) if values and all(values.count(each) == 1 for each in values) else axis

    return _map_file_streams(session, update).model_copy(update={"sweep": tuple(map(update_axis, session.sweep))})


def _map_file_streams(value: Any, change: Callable[[File, SessionPath], File], place: SessionPath = ()) -> Any:
    if isinstance(value, File):
        return change(value, place)
    if not any(references(value)):
        return value
    if isinstance(value, tuple):
        return tuple(_map_file_streams(part, change, (*place, index)) for index, part in enumerate(value))
    return value.model_copy(update={key: _map_file_streams(part, change, (*place, key)) for key, part in value})


def with_run_checksums(session: Session, checksums: Checksums) -> Session:
    """The session with the roles that a run used and the checksums that it recorded, all of which must be known."""
    for path, known in checksums.items():
        if known is None:
            raise InputError(f"{path.name} changed while the run was reading it, so it has no checksum; run again")
    return with_checksums(with_roles(session, as_last_read=True), checksums)


def require_sweep_data(session: Session, report: ProgressCallback = no_progress) -> None:
    """Only a picture's sweep is refused whole. In any other, a missing file costs just its own cells."""
    if session.require_checksums:
        varied = [axis.place for axis in session.sweep]
        used = (ref for ref in all_references(session) if not any(ref.place[: len(at)] == at for at in varied))
        require_data(used, unchanged=True, report=report)


def match_files(old: Checksums, new: Checksums) -> dict[Path, Path]:
    """Match each old file to the new one that has its checksum, or else its name."""
    pairs = list(product(old, new))
    same_checksum = [(before, after) for before, after in pairs if old[before] and old[before] == new[after]]
    same_name = [(before, after) for before, after in pairs if before.name == after.name]
    matches: dict[Path, Path] = {}
    for before, after in same_checksum + same_name:
        if before not in matches and after not in matches.values():
            matches[before] = after
    return matches


def with_moved_files(session: Session, moves: Mapping[Path, Path]) -> Session:
    """The session with some of its files in other places."""
    context = {"serialise_path": lambda path: str(moves.get(path, path))}
    return Session.from_dict(session.model_dump(mode="json", context=context))


def lost_files(session: Session) -> Checksums:
    """The files that are missing or have changed, with the checksums that the session has of them."""
    files = ((path, old, checksum(path)) for _, path, old in all_references(session))
    return {path: old for path, old, now in files if now is None or old not in (None, now)}


def with_located_files(session: Session, places: Iterable[Path]) -> Session:
    """The session with its lost files replaced by these files, or by those of the same names in these folders.

    A folder that holds none of those names may be a lost folder itself.
    """
    lost, files = lost_files(session), []
    for at in places:
        inside = [file for path in lost if checksum(file := at / short_name(path))]
        may_be_lost = not at.is_dir() or any(path.name == at.name or not path.suffix for path in lost)
        files += inside or [at] * may_be_lost
    return with_moved_files(session, match_files(lost, {file: now for file in files if (now := checksum(file))}))
