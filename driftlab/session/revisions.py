"""Which revisions of the kinds, and versions of their libraries, a result comes from."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from driftlab.core.component import Component, nested_components

LIBRARY = "library"

Revisions = dict[str, int | str]
"""Such as ``{"learner:cart": 1, "library:scikit-learn": "1.9.1"}``."""


class RevisionChange(NamedTuple):
    """A kind or library that is not what it was when a result was stored."""

    family: str
    kind: str
    stored: int | str
    current: int | str

    def __str__(self) -> str:
        if self.family == LIBRARY:
            return f"{self.kind} (version {self.stored}, now {self.current})"
        return f"the {self.family} {self.kind} (revision {self.stored}, now {self.current})"


def revisions_of(*values: Any) -> Revisions:
    """The revisions of every kind in these sessions or components, at any depth, and of all that they build on."""
    revisions: Revisions = {}
    for kind in dict.fromkeys(kind for part in nested_components(values) for kind in _with_dependencies(type(part))):
        # Abstract bases, and the placeholder for a study's stream, have no kind of their own.
        if isinstance(name := kind.kind_name(), str):
            revisions.setdefault(f"{kind.family}:{name}", kind.revision)
        revisions |= {f"{LIBRARY}:{name}": version for name in kind.libraries if (version := library_version(name))}
    return dict(sorted(revisions.items()))


def changed_revisions(stored: Revisions, current: Revisions) -> tuple[RevisionChange, ...]:
    """A kind with no stored revision was at 1. A library whose version is unknown, then or now, has not changed."""
    changes = []
    for key, now in current.items():
        family, _, kind = key.partition(":")
        if (then := stored.get(key, now if family == LIBRARY else 1)) != now:
            changes.append(RevisionChange(family, kind, then, now))
    return tuple(changes)


def format_changes(changes: Iterable[RevisionChange | str]) -> str:
    """List changes as the subject of a sentence: ``a, b and c``."""
    *first, last = map(str, changes)
    return f"{', '.join(first)} and {last}" if first else last


def _with_dependencies(kind: type[Component]) -> Iterator[type[Component]]:
    for base in kind.__mro__:
        if issubclass(base, Component):
            yield base
            for other in vars(base).get("built_on", ()):
                yield from _with_dependencies(other)


@functools.cache
def library_version(library: str) -> str | None:
    from importlib import metadata

    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return None
