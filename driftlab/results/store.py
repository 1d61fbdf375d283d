"""Keeping a finished run beside its session, and knowing later whether it is still a run of that session."""

import os
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from driftlab.core.errors import InputError
from driftlab.results import archive
from driftlab.results.layout import REVISIONS, result_of
from driftlab.results.serialisers import TEXT, ArrayReader, ArrayWriter, ReadContext, many, maybe
from driftlab.results.validation import validate
from driftlab.session import storage
from driftlab.session.data_files import data_files, match_files, present_checksums, with_moved_files, with_run_checksums
from driftlab.session.edits import same_results
from driftlab.session.model import Session
from driftlab.session.redaction import folder_remover, redacted_dict, without_outside_paths
from driftlab.session.revisions import format_changes
from driftlab.simulation.result import RunData

SUFFIX = ".driftlab-results"


class SavedResults(NamedTuple):
    result: RunData
    """Under the session's present names and looks, unless that has been edited."""
    edited: bool
    """Whether the session now describes another run."""
    changed_files: tuple[str, ...]

    @property
    def staleness(self) -> str:
        """Why these are not the results that a run would give; empty if they are."""
        if changed := [*self.changed_files, *map(str, self.result.outdated())]:
            return f"{format_changes(changed)} changed after the run"
        return "the session was edited after the run" if self.edited else ""


def results_path(session_path: Path) -> Path:
    """Where the results of a session file are kept."""
    return session_path.with_name(session_path.name.removesuffix(storage.SUFFIX) + SUFFIX)


def session_path_for(path: Path) -> Path:
    """The session that a results file belongs to, for one that is opened in its place. Any other path stays."""
    return path.with_suffix(storage.SUFFIX) if path.suffix == SUFFIX else path


def has_results(session_path: Path) -> bool:
    return os.path.lexists(results_path(session_path))


def save_results(result: RunData, session_path: Path) -> None:
    """A failure leaves any older results whole."""
    if result.examples < result.length:
        raise InputError("only a finished run can be kept")
    heap, session = ArrayWriter(), with_run_checksums(result.session, result.checksums)
    document = {
        "driftlab": version("driftlab"),
        "session": redacted_dict(session, session_path.resolve().parent),
        "checksums": [result.checksums.get(file) for file in data_files(session)],
        "revisions": result.revisions or {},
        "result": result_of(session).write(_without_folders(result), heap),
    }
    archive.write(results_path(session_path), document, heap.pieces)


def load_results(session: Session, session_path: Path) -> SavedResults:
    """The results beside a session file. Raises ``InputError`` with the cause if they cannot be shown."""
    path, folder = results_path(session_path), session_path.resolve().parent
    if not has_results(session_path):
        raise InputError(f"no results are kept for {session_path}: there is no {path.name}")
    try:
        result = _read(path, folder)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except MemoryError:
        raise InputError(f"{path}: there is not enough memory to read it") from None

    # The results may have only the name of a file, and one that has moved is known by its contents.
    then, now = result.checksums, present_checksums(session)
    gone = {file: known for file, known in then.items() if file not in now}
    moves = match_files(gone, {file: found for file, found in now.items() if file not in then})
    ran, checksums = (
        with_moved_files(result.session, moves),
        {moves.get(file, file): known for file, known in then.items()},
    )
    changed = tuple(file.name for file, found in now.items() if found and checksums.get(file, found) != found)
    shared = Session.from_dict(without_outside_paths(session.to_dict(), folder))
    edited = not same_results(ran, session) and not same_results(ran, shared)
    return SavedResults(replace(result, session=ran if edited else session, checksums=checksums), edited, changed)


def _without_folders(result: RunData) -> RunData:
    remove = folder_remover(result.session)
    learners = (
        replace(one, failure=one.failure and remove(one.failure), note=remove(one.note)) for one in result.learners
    )
    return replace(result, warnings=tuple(map(remove, result.warnings)), learners=tuple(learners))


def _read(path: Path, folder: Path) -> RunData:
    document, heap = archive.read(path)
    try:
        session = storage.from_stored(document.get("session"), folder)
    except InputError as error:
        raise InputError(f"the session in it cannot be read: {error}") from None
    spot = ReadContext(ArrayReader(heap), (), {})
    try:
        checksums = many(maybe(TEXT), len(data_files(session))).read(document.get("checksums"), spot.at("checksums"))
        result = result_of(session).read(document.get("result"), spot.at("result"))
        validate(result)
        result = replace(result, revisions=REVISIONS.read(document.get("revisions", {}), spot.at("revisions")))
    except InputError as error:
        raise InputError(f"it is damaged: {error}") from None
    return replace(result, checksums=dict(zip(data_files(session), checksums, strict=True)))
