"""Keeping a finished run beside its session, and knowing later whether it is still a run of that session."""

import os
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from driftlab.errors import InputError
from driftlab.results import archive
from driftlab.results.forms import TEXT, Heap, Spot, Stock, many, maybe
from driftlab.results.layout import REVISIONS, result_of
from driftlab.results.vetting import vet
from driftlab.session import storage
from driftlab.session.edits import same_results
from driftlab.session.model import Session
from driftlab.session.revisions import describe
from driftlab.simulation.result import Result
from driftlab.streams.file import CHECKSUMS, File
from driftlab.streams.loading import checksum, stamp

SUFFIX = ".driftlab-results"

Checksums = tuple[str | None, ...]
"""Of each data file that a session names, in the order in which it first names them."""


class Kept(NamedTuple):
    result: Result
    """Under the session's present names and looks, unless that has been edited."""
    checksums: Checksums
    edited: bool
    """Whether the session now describes another run."""
    changed_files: tuple[str, ...]

    @property
    def staleness(self) -> str:
        """Why these are not the results that a run would give; empty if they are."""
        if changed := [*self.changed_files, *map(str, self.result.outdated())]:
            return f"{describe(changed)} changed after the run"
        return "the session was edited after the run" if self.edited else ""


class Witness:
    """Notes how a run's data files stood as it began. That is quick, where their checksums are not."""

    def __init__(self, session: Session) -> None:
        self._stamps = {file: stamp(file) for file in data_files(session)}

    def checksums(self) -> Checksums:
        found = tuple(map(checksum, self._stamps))
        for file, before in self._stamps.items():
            if stamp(file) != before:
                raise InputError(f"{file.name} has changed since the run began; run it again")
        return found


def beside(session_path: Path) -> Path:
    """Where the results of a session file are kept."""
    return session_path.with_name(session_path.name.removesuffix(storage.SUFFIX) + SUFFIX)


def session_beside(path: Path) -> Path:
    """The session that a results file belongs to, for one that is opened in its place. Any other path stays."""
    return path.with_suffix(storage.SUFFIX) if path.suffix == SUFFIX else path


def has_results(session_path: Path) -> bool:
    return os.path.lexists(beside(session_path))


def keep(result: Result, checksums: Checksums, session_path: Path) -> None:
    """A failure leaves any older results whole."""
    if result.examples < result.length:
        raise InputError("only a finished run can be kept")
    heap = Heap()
    document = {
        "driftlab": version("driftlab"),
        "session": storage.as_stored(result.session, session_path),
        "checksums": list(checksums),
        "revisions": result.revisions or {},
        "result": result_of(result.session).write(result, heap),
    }
    archive.write(beside(session_path), document, heap.pieces)


def recall(session: Session, session_path: Path) -> Kept:
    """The results beside a session file. Raises ``InputError`` with the cause if they cannot be shown."""
    path = beside(session_path)
    if not has_results(session_path):
        raise InputError(f"no results are kept for {session_path}: there is no {path.name}")
    try:
        result, checksums = _read(path, session_path.resolve().parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except MemoryError:
        raise InputError(f"{path}: there is not enough memory to read it") from None

    then, now = data_files(result.session), data_files(session)
    present, changed = _present_checksums(session), []
    known = dict(zip(then, checksums, strict=True))
    for file, found in present.items():
        if found and known.get(file, found) != found:
            changed.append(file.name)
    ran = result.session
    if then != now and len(then) == len(now):
        # A file that has moved is known by its contents.
        moves = {old: new for old, new in zip(then, now, strict=True) if known[old] and known[old] == present[new]}
        ran = Session.from_dict(_spelled(ran, lambda file: str(moves.get(file, file))))
    edited = not same_results(ran, session)
    return Kept(result.shown_as(ran if edited else session), checksums, edited, tuple(changed))


def data_files(session: Session) -> list[Path]:
    """Those of its stream, and of any stream inside a learner or a study."""
    files: dict[Path, str] = {}
    _spelled(session, lambda file: files.setdefault(file, ""))
    return list(files)


def _read(path: Path, folder: Path) -> tuple[Result, Checksums]:
    document, heap = archive.read(path)
    try:
        session = storage.from_stored(document.get("session"), folder)
    except InputError as error:
        raise InputError(f"the session in it cannot be read: {error}") from None
    spot = Spot(Stock(heap), (), {})
    try:
        checksums = many(maybe(TEXT), len(data_files(session))).read(document.get("checksums"), spot.at("checksums"))
        result = result_of(session).read(document.get("result"), spot.at("result"))
        vet(result)
        result = replace(result, revisions=REVISIONS.read(document.get("revisions", {}), spot.at("revisions")))
    except InputError as error:
        raise InputError(f"it is damaged: {error}") from None
    return result, checksums


def _present_checksums(session: Session) -> dict[Path, str | None]:
    """A file that is away is taken to be as the session last saw it, so that results can travel without data."""
    stream = session.stream
    pairs = CHECKSUMS.items() if isinstance(stream, File) else ()
    saved = {getattr(stream, key): getattr(stream, sum_key) for key, sum_key in pairs}
    return {file: checksum(file) or saved.get(file) for file in data_files(session)}


def _spelled(session: Session, spell_path: Callable[[Path], str]) -> dict[str, Any]:
    return session.model_dump(mode="json", context={"spell_path": spell_path})
