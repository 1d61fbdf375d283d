"""The options of ``driftlab run`` that keep results, and that use them in place of a run."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import click

from driftlab.errors import InputError
from driftlab.results import kept
from driftlab.results.archive import require_replaceable
from driftlab.session import storage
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


def keeper(
    session: Session, source: str, keep: bool, keep_as: Path | None, uses_kept: bool, until: int | None
) -> Callable[[Result], None]:
    """What is to be done with the result of a run that is about to begin. All that can be is refused now."""
    if sum([keep, keep_as is not None, uses_kept, until is not None]) > 1:
        raise click.UsageError("give only one of --keep, --keep-as, --kept and --until")
    if not keep and not keep_as:
        return lambda result: None
    path, advice = keep_as or Path(source), f"use --keep-as NAME{storage.SUFFIX}"
    if keep and (not path.is_file() or storage.kind_of(path) != "session"):
        raise InputError(f"results are kept beside a session file, which {source} is not; {advice}")
    if keep and not same_results(storage.load(path), session):
        raise InputError(f"with --set, these would not be the results of {source}; {advice}")
    if keep_as and keep_as.suffix != storage.SUFFIX:
        raise InputError(f"--keep-as names a session file, which ends in {storage.SUFFIX}")
    if not path.absolute().parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    require_replaceable(kept.beside(path))
    witness = kept.Witness(session)

    def store(result: Result) -> None:
        if keep_as:
            storage.save(session, keep_as)
        kept.keep(result, witness.checksums(), path)

    return store
