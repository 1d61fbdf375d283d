"""The options of ``driftlab run`` that keep results, and that use them in place of a run."""

from dataclasses import replace
from pathlib import Path

import click

from driftlab.errors import InputError
from driftlab.results import kept
from driftlab.results.archive import require_replaceable
from driftlab.session import storage
from driftlab.session.data_files import as_run
from driftlab.session.edits import same_results
from driftlab.session.model import Session
from driftlab.simulation.result import Result


def recalled(session: Session, source: str) -> Result:
    """The results beside a session file, with a warning among their own if they are stale."""
    found = kept.recall(session, Path(source))
    if not found.staleness:
        return found.result
    warning = f"These kept results are stale: {found.staleness}."
    return replace(found.result, warnings=(warning, *found.result.warnings))


def kept_files(
    session: Session, source: str, keep: bool, keep_as: Path | None, uses_kept: bool, until: int | None
) -> list[Path]:
    """The files that keeping the results of a run will write. All that can be is refused before it begins."""
    if sum([keep, keep_as is not None, uses_kept, until is not None]) > 1:
        raise click.UsageError("give only one of --keep, --keep-as, --kept and --until")
    if not keep and not keep_as:
        return []
    path, advice = keep_as or Path(source), f"use --keep-as NAME{storage.SUFFIX}"
    if keep and (not path.is_file() or storage.kind_of(path) != "session"):
        raise InputError(f"results are kept beside a session file, which {source} is not; {advice}")
    if keep and not same_results(storage.load(path), session):
        raise InputError(f"with --set, these would not be the results of {source}; {advice}")
    if keep_as and keep_as.suffix != storage.SUFFIX:
        raise InputError(f"--keep-as names a session file, which ends in {storage.SUFFIX}")
    require_replaceable(kept.beside(path))
    if keep_as:
        _require_same_experiment(session, keep_as)
    return [keep_as, kept.beside(path)] if keep_as else [kept.beside(path)]


def store(result: Result, source: str, keep_as: Path | None) -> None:
    if keep_as:
        # Another run may have taken the name meanwhile.
        _require_same_experiment(result.session, keep_as)
        storage.write(as_run(result.session, result.checksums), keep_as)
    kept.keep(result, keep_as or Path(source))


def _require_same_experiment(session: Session, path: Path) -> None:
    """``--keep-as`` replaces only what it could have written for this experiment."""
    advice = "choose another name, or delete it"
    if not path.exists():
        try:
            foreign = kept.recall(session, path).edited
        except InputError:
            return
        if foreign:
            raise InputError(f"{kept.beside(path)} holds the results of another experiment; {advice}")
        return
    try:
        old = storage.load(path) if path.is_file() and storage.kind_of(path) == "session" else None
    except InputError:
        old = None
    if old is None:
        raise InputError(f"{path} is not a session that --keep-as wrote, so it was left alone; {advice}")
    if old.sweep or not same_results(old, session):
        raise InputError(f"{path} holds another experiment, so it was left alone; {advice}")
    if old.title not in ("", session.title) or old.notes not in ("", session.notes):
        raise InputError(f"{path} has a title or notes of its own, so it was left alone; {advice}")
