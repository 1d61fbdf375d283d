"""Validating a session again, after a plug-in has changed the classes behind its kinds."""

from contextlib import suppress
from typing import Any

from driftlab.core.component import UnknownKind
from driftlab.core.errors import InputError, SessionPath, format_path
from driftlab.session.model import Session
from driftlab.session.paths import get_parent, parse_path


def revalidate(session: Session) -> tuple[Session, list[str]]:
    """The session under the current catalog, and the places whose values had to be reset to their defaults."""
    raw, dropped = session.to_dict(), list[str]()
    while True:
        try:
            return Session.from_dict(raw), dropped
        except UnknownKind as error:
            reason = f"the open session uses a kind that it no longer has, at {format_path(error.place)}"
            raise InputError(reason) from None
        except InputError as error:
            place = _drop(raw, error.place)
            if place is None:
                raise InputError(f"the open session does not fit it: {error}") from None
            dropped.append(format_path(place))


def _drop(raw: dict[str, Any], place: SessionPath) -> SessionPath | None:
    """Delete the parameter, or the axis of a sweep, that an error lies in. Returns its place, if there is one."""
    if place[:1] == ("sweep",):
        paths = (path for path in raw.get("sweep") or () if parse_path(path)[: len(place) - 1] == place[1:])
        place = ("sweep", next(paths, ""))
    while place and isinstance(place[-1], int):
        place = place[:-1]
    with suppress(InputError, KeyError):
        if len(place) > 1:
            del get_parent(raw, place)[place[-1]]
            return place
    return None
