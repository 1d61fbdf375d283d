"""What a session offers to vary."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from driftlab.core.component import Settings
from driftlab.core.errors import InputError, SessionPath
from driftlab.core.parameters import Parameter, parameters
from driftlab.session.edits import assign, with_sweep
from driftlab.session.model import Session
from driftlab.session.paths import dotted_path, get_parent, parse_path
from driftlab.streams.file import CHECKSUMS
from driftlab.sweeps.grid import SweepGrid

_STREAMS = Parameter("stream", "stream", "Compare the learners over several whole streams.", None, "", "", (), "")
_KINDS = Parameter("learner", "learner", "Put other learners in its place.", None, "", "", (), "")
_NO_EFFECT = "name", "window", *CHECKSUMS.values()
_MOST_CHECKED = 24


class Variable(NamedTuple):
    group: str
    title: str
    place: SessionPath
    parameter: Parameter

    @property
    def name(self) -> str:
        return dotted_path(self.place)

    @property
    def about(self) -> str:
        return self.parameter.explanation

    def rank(self, words: Sequence[str]) -> int | None:
        """As a chooser's: 0 for its very title, 1 for its names, 2 for its help."""
        names = f"{self.name} {self.group} {self.title}".casefold()
        if not all(word in f"{names} {self.about.casefold()}" for word in words):
            return None
        return 0 if " ".join(words) == self.title.casefold() else 1 if all(word in names for word in words) else 2


def variables(session: Session) -> list[Variable]:
    found = [
        Variable("Stream", "Whole streams", ("stream",), _STREAMS),
        *_within(session.stream, ("stream",), "Stream"),
    ]
    for index, (name, learner) in enumerate(zip(session.names, session.learners, strict=True)):
        found += [
            *_within(learner, ("learners", index), name),
            Variable(name, "Whole learners", ("learners", index), _KINDS),
        ]
    return [*found, *_within(session.run, ("run",), "Run")]


def _within(settings: Settings, place: SessionPath, group: str, lead: str = "") -> Iterator[Variable]:
    for parameter in parameters(type(settings)):
        own, value = (*place, parameter.name), getattr(settings, parameter.name)
        title = f"{lead} {parameter.name.replace('_', ' ')}" if lead else parameter.title
        # A learner's window is a setting and a data set's name chooses it, where the run's and a learner's are looks.
        if parameter.name in _NO_EFFECT and (place == ("run",) or parameter.shape == "string"):
            continue
        if parameter.shape not in ("group", "learners", "prose"):
            yield Variable(group, title, own, parameter)
        if isinstance(value, Settings):
            yield from _within(value, own, group, f"{title}:")
        for index, member in enumerate(value if parameter.shape == "learners" else ()):
            yield from _within(member, (*own, index), group, f"{title} {index + 1}:")


def parameter_at(session: Session, path: str) -> Parameter | None:
    """None for a path that the list does not offer, which a file may still name."""
    return next((one.parameter for one in variables(session) if one.place == parse_path(path)), None)


def present_value(session: Session, place: SessionPath) -> Any:
    return get_parent(session.to_dict(), place)[place[-1]]


def first_values(session: Session, variable: Variable) -> list[Any]:
    """A few that the session accepts, around the one that it has."""
    value, parameter = present_value(session, variable.place), variable.parameter
    candidates: Sequence[Any] = parameter.choices or [value]
    if parameter.shape == "boolean":
        candidates = False, True
    elif parameter.name == "seed":
        candidates = 1, 2, 3, 4, 5
    elif parameter.shape == "integer":
        candidates = sorted({max(value // 2, 1), value, 2 * value}) if value else (value, 1, 10, 100)
    elif parameter.shape == "number":
        candidates = (value / 2, value, 2 * value) if value else (value, 0.01, 0.1)
    return [one for one in candidates if _accepts(session, variable.place, one)] or [value]


def with_values(session: Session, path: str, values: Sequence[Any] | None) -> Session:
    """Set one path's values, or stop varying it. The job checks them all; here enough are to answer at once."""
    sweep = {axis.path: list(axis.values) for axis in session.sweep} | {path: values}
    changed = with_sweep(session, {key: own for key, own in sweep.items() if own is not None} or None)
    if values is not None:
        place, sample = parse_path(path), {path: _thinned(values, _MOST_CHECKED)}
        outer = (axis for axis in session.sweep if axis.path != path and place[: len(axis.scope)] == axis.scope)
        SweepGrid(with_sweep(session, {axis.path: _thinned(axis.values, 8) for axis in outer} | sample)).check()
    return changed


def _thinned(values: Sequence[Any], most: int) -> list[Any]:
    return [values[at] for at in np.unique(np.linspace(0, len(values) - 1, most).round().astype(int))]


def _accepts(session: Session, place: SessionPath, value: Any) -> bool:
    try:
        assign(session, place, value)
    except InputError:
        return False
    return True
