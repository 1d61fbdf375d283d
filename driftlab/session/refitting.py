"""A session after a plug-in has changed the classes behind its kinds."""

from typing import Any

from driftlab.component import UnknownKind
from driftlab.errors import InputError, spell
from driftlab.session.model import Session


def refit(session: Session) -> tuple[Session, list[str]]:
    """The session under the present catalog, and the places whose values had to give way to their defaults."""
    raw, dropped = session.to_dict(), list[str]()
    while True:
        try:
            return Session.from_dict(raw), dropped
        except UnknownKind as error:
            raise InputError(f"the open session uses a kind that it no longer has, at {spell(error.place)}") from None
        except InputError as error:
            place = error.place
            while place and isinstance(place[-1], int):
                place = place[:-1]
            holder: Any = raw
            for part in place[:-1]:
                holder = holder[part]
            if len(place) < 2 or place[-1] not in holder:
                raise InputError(f"the open session does not fit it: {error}") from None
            del holder[place[-1]]
            dropped.append(spell(place))
