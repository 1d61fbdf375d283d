"""Making one session from another. Every function returns a valid session or raises ``InputError``."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from driftlab.core.errors import InputError, SessionPath
from driftlab.learners.core.base import unique_name
from driftlab.session import edits
from driftlab.session.axes import Axis, misfits
from driftlab.session.learner_names import outdated_names
from driftlab.session.model import Session
from driftlab.session.paths import dotted_path, get_parent, parse_path, parse_value
from driftlab.streams.file import CHECKSUMS
from driftlab.streams.steering import InterventionKind, Steering


def assign(session: Session, place: SessionPath, value: Any) -> Session:
    """Set one value. A new ``kind`` starts from that kind's defaults, its name included."""
    if place == ("sweep",):
        return with_sweep(session, value)
    raw = session.to_dict()
    holder = get_parent(raw, place)
    if place[-1] == "kind" and place[-2:-1] != ("drift",) and len(place) > 1 and place[0] != "interventions":
        if holder["kind"] == value:
            return session
        kept = {"learner": holder["learner"]} if "learner" in holder else {}
        return assign(session, place[:-1], {"kind": value, **kept})
    if isinstance(value, dict | list):
        for owner in outdated_names(session, place, value):
            get_parent(raw, (*owner, "name"))["name"] = None
    holder[place[-1]] = value

    if place == ("stream",):
        usual = _made({**raw, "run": {}}).stream.default_length
        if usual != session.stream.default_length:
            raw["run"]["length"] = None
    if place[0] == "learners" and len(place) > 1:
        names = _made({**raw, "bounds": []}).names
        _follow_renames(raw, dict(zip(session.names, names, strict=True)))
    return _made(raw)


def assign_text(session: Session, assignment: str) -> Session:
    """Apply ``run.seed=7``. The value is JSON, or else plain text."""
    path, equals, text = assignment.partition("=")
    if not equals or not (place := parse_path(path)):
        raise InputError(f"{assignment!r} is not of the form PATH=VALUE, as in run.seed=7")
    return assign(session, place, parse_value(text, place))


def with_sweep(session: Session, sweep: Any) -> Session:
    """Replace the sweep with one such as ``{"learners.0.size": [10, 100]}``, or with None."""
    return Session.from_dict({**session.to_dict(), "sweep": sweep})


def with_axes(session: Session, axes: Mapping[str, Sequence[Any]]) -> Session:
    """Add axes to the sweep. One whose path is varied already takes that axis's place."""
    own: dict[SessionPath, tuple[str, Sequence[Any]]] = {axis.place: (axis.path, axis.values) for axis in session.sweep}
    own |= {parse_path(path): (path, values) for path, values in axes.items()}
    return with_sweep(session, dict(own.values()))


def append(session: Session, place: SessionPath, entry: dict[str, Any]) -> Session:
    raw = session.to_dict()
    get_parent(raw, place)[place[-1]].append(entry)
    return _made(raw)


def duplicate(session: Session, place: SessionPath) -> Session:
    raw = session.to_dict()
    entries, index = get_parent(raw, place), int(place[-1])
    twin, bounds = dict(entries[index]), list(raw["bounds"])
    if "name" in twin:
        twin["name"] = unique_name(re.sub(r" \d+$", "", twin["name"]), {entry["name"] for entry in entries})
    entries.insert(index + 1, twin)
    _follow_axes(raw, place, 1)
    _follow_bounds(raw, bounds)
    return _made(raw)


def remove(session: Session, place: SessionPath) -> Session:
    """Remove a list entry, and with a learner the bounds that speak of it."""
    raw = session.to_dict()
    bounds = list(raw["bounds"])
    removed = get_parent(raw, place).pop(place[-1])
    _follow_axes(raw, place, -1)
    if place[:-1] == ("learners",):
        raw["bounds"] = [bound for bound in raw["bounds"] if bound["learner"] != removed["name"]]
        raw["view"]["hidden"] = [key for key in raw["view"]["hidden"] if key.removeprefix("risk.") != removed["name"]]
    _follow_bounds(raw, bounds)
    return _made(raw)


def same_results(one: Session, other: Session) -> bool:
    """Whether two sessions differ only in names and looks, so that a run of one is a run of the other."""
    return _substance(one) == _substance(other)


def _unnamed(learners: Any) -> Any:
    """Learners, as JSON values, without their names. That of a source says which data set it is."""
    if isinstance(learners, dict):
        return {key: value if key == "source" else _unnamed(value) for key, value in learners.items() if key != "name"}
    return [_unnamed(part) for part in learners] if isinstance(learners, list) else learners


def _without_checksums(value: Any) -> Any:
    if isinstance(value, dict):
        left_out = CHECKSUMS.values() if value.get("kind") == "file" else ()
        return {key: _without_checksums(part) for key, part in value.items() if key not in left_out}
    return list(map(_without_checksums, value)) if isinstance(value, list) else value


def _substance(session: Session) -> object:
    raw = _without_checksums(session.to_dict())
    if session.study:
        return raw["study"], session.run.seed
    bounds = [bound.model_dump() | {"learner": session.learner_index(bound)} for bound in session.bounds]
    return raw["stream"], _unnamed(raw["learners"]), bounds, session.interventions, raw["run"] | {"window": None}


def _made(raw: dict[str, Any]) -> Session:
    """An edited session, without the axes of its sweep that now lead nowhere."""
    session = Session.from_dict({**raw, "sweep": None})
    if not raw.get("sweep"):
        return session
    lost = misfits([Axis(path, ()) for path in raw["sweep"]], session.to_dict())
    return with_sweep(session, {path: values for path, values in raw["sweep"].items() if Axis(path, ()) not in lost})


def _follow_axes(raw: dict[str, Any], place: SessionPath, shift: int) -> None:
    """An axis names a list's entry by position, which changes when the one at ``place`` is doubled or removed."""
    depth, moved = len(place) - 1, {}
    for path, values in raw.get("sweep", {}).items():
        own = parse_path(path)
        if len(own) > depth and own[:depth] == place[:-1] and isinstance(index := own[depth], int):
            if index == place[-1] and shift < 0:
                continue
            if index > int(place[-1]):
                path = dotted_path((*own[:depth], index + shift, *own[depth + 1 :]))
        moved[path] = values
    raw["sweep"] = moved


def _follow_renames(raw: dict[str, Any], names: dict[str, str]) -> None:
    for bound in raw["bounds"]:
        bound["learner"] = names[bound["learner"]]
    view = raw["view"]
    keys = {f"risk.{old}": f"risk.{new}" for old, new in names.items()} | names
    view["hidden"] = [keys.get(key, key) for key in view["hidden"]]
    for key in ("weights_of", "terms_of"):
        view[key] = names.get(view[key])
    view["space_learners"] = [names[name] for name in view["space_learners"] or () if name in names] or None


def _follow_bounds(raw: dict[str, Any], before: list[dict[str, Any]]) -> None:
    """The view hides a bound by its position, which changes when others come or go."""
    now = {id(bound): f"bounds.{index}" for index, bound in enumerate(raw["bounds"])}
    moves = {f"bounds.{index}": now.get(id(bound)) for index, bound in enumerate(before)}
    raw["view"]["hidden"] = [moved for key in raw["view"]["hidden"] if (moved := moves.get(key, key))]


# MERGED: Adding interventions to a session, and what they leave in force.


def intervene(session: Session, at: int, kind: InterventionKind, value: float | None = None) -> Session:
    """With an intervention in place of any of its kind at that step. One that sets what already holds is left out."""
    others = [one for one in session.interventions if (one.at, one.kind) != (at, kind)]
    raw = [one.model_dump() for one in others]
    if kind == "drift" or value != steered_values(session, Steering(others), at)[kind]:
        raw.append({"at": at, "kind": kind, "value": value})
    return edits.assign(session, ("interventions",), raw)


def steered_values(session: Session, steering: Steering, elapsed: int) -> dict[InterventionKind, float]:
    """The noise and the speed of the example that follows so many."""
    return {"noise": float(steering.noise(elapsed, session.stream.initial_noise)), "speed": steering.speed(elapsed)}
