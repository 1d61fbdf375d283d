"""The paths of a sweep as axes: their titles, labels and scales."""

import json
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import PurePath
from typing import Any

import numpy as np

from driftlab.core.errors import SessionPath
from driftlab.core.schema import Floats
from driftlab.session.axes import Axis
from driftlab.session.learner_names import sweep_resets_name
from driftlab.session.model import Session


@dataclass(frozen=True, eq=False)
class Dimension:
    number: int
    """Its position among the sweep's axes."""
    axis: Axis
    title: str
    labels: tuple[str, ...]
    numbers: Floats | None
    """Its values, if all are numbers."""

    @cached_property
    def order(self) -> list[int]:
        """Numbers are drawn in rising order, and anything else as listed."""
        return list(range(len(self.labels))) if self.numbers is None else np.argsort(self.numbers).tolist()

    @property
    def geometric(self) -> bool:
        """Whether the values, but for a 0, lie more evenly on a logarithmic scale than on a linear one."""
        if self.numbers is None or self.numbers.min() < 0:
            return False
        positive = np.unique(self.numbers[self.numbers > 0])
        return len(positive) > 2 and _unevenness(np.log(positive)) < _unevenness(positive) - 1e-9

    @property
    def owner(self) -> int | None:
        """The learner that it is a setting of."""
        place = self.axis.place
        return place[1] if place[0] == "learners" and len(place) > 1 and isinstance(place[1], int) else None

    @property
    def is_of_stream(self) -> bool:
        return self.axis.place[0] == "stream"

    def setting(self, at: int) -> str:
        """One of its values in words that stand alone."""
        named = self.axis.place[-1] == "kind" or isinstance(self.axis.values[at], dict)
        return self.labels[at] if named else f"{_words(self.axis.place[-1:])} = {self.labels[at]}"

    def between(self, value: float) -> float:
        """Where any number lies among its ordered values, with the first at 0. Beyond them, at the nearest."""
        assert self.numbers is not None
        known, places = np.sort(self.numbers), np.arange(len(self.numbers))
        if self.geometric and value >= known[known > 0][0]:
            return float(np.interp(np.log(value), np.log(known[known > 0]), places[known > 0]))
        return float(np.interp(value, known, places))


def dimensions(session: Session) -> list[Dimension]:
    found = []
    for number, axis in enumerate(session.sweep):
        numeric = all(type(value) in (int, float) and abs(value) < 1e300 for value in axis.values)
        numbers = np.array(axis.values, float) if numeric else None
        found.append(Dimension(number, axis, path_title(session, axis.place), value_labels(axis), numbers))
    return found


def learner_names(session: Session) -> list[str]:
    """A learner that the sweep replaces or renames goes by its number."""
    lists = [axis.values for axis in session.sweep if axis.place == ("learners",)]
    count = max((len(one) for one in lists[0] if isinstance(one, list)), default=0) if lists else len(session.learners)
    scopes = {axis.scope for axis in session.sweep}
    given = {axis.place: axis.values[0] for axis in session.sweep if len(axis.values) == 1}

    def name(index: int) -> str:
        place = "learners", index
        if isinstance(own := given.get((*place, "name")), str):
            return own
        is_varied = scopes & {place[:1], place, (*place, "name")} or sweep_resets_name(session, place)
        return f"Learner {index + 1}" if is_varied else session.names[index]

    return list(map(name, range(count)))


def path_title(session: Session, place: SessionPath) -> str:
    names = learner_names(session)
    if place[0] == "learners" and len(place) > 1 and isinstance(place[1], int) and place[1] < len(names):
        return ": ".join(filter(None, [names[place[1]], _words(place[2:])]))
    return ": ".join(filter(None, [str(place[0]).capitalize(), _words(place[1:])]))


def value_labels(axis: Axis) -> tuple[str, ...]:
    """Short, and all different. Components of one kind are told apart by the settings that they differ in."""
    labels = [_label(value, axis.place[-1]) for value in axis.values]
    kin: dict[str, list[Any]] = {}
    for label, value in zip(labels, axis.values, strict=True):
        kin.setdefault(label, []).append(value)
    labels = [_told_apart(label, value, kin[label]) for label, value in zip(labels, axis.values, strict=True)]
    counts = Counter(labels)
    return tuple(f"{label} #{at + 1}" if counts[label] > 1 else label for at, label in enumerate(labels))


def _told_apart(label: str, value: Any, kin: list[Any]) -> str:
    if len(kin) == 1 or not all(isinstance(other, dict) for other in kin):
        return label
    own = [key for key, part in value.items() if any(other.get(key) != part for other in kin)]
    details = [f"{_words((key,))} {_label(value[key], key)}" for key in own]
    return f"{label} ({', '.join(details)})" if details else label


def _label(value: Any, key: str | int) -> str:
    if isinstance(value, dict) and "kind" in value:
        key = next(key for key in ("name", "path", "kind") if value.get(key) or key == "kind")
        return _label(value[key], key)
    if isinstance(value, str):
        return PurePath(value).name if key in ("path", "labels") or PurePath(value).is_absolute() else value
    if isinstance(value, list):
        return ", ".join(_label(part, key) for part in value)
    if type(value) is int:
        return f"{value:,}"
    if type(value) is float:
        return f"{Decimal(f'{value:.6g}'):,f}" if 1e-6 <= abs(value) < 1e9 else f"{value:.6g}"
    return "unset" if value is None else json.dumps(value, ensure_ascii=False)


def _words(place: SessionPath) -> str:
    return " ".join(str(part + 1 if isinstance(part, int) else part) for part in place).replace("_", " ")


def _unevenness(points: Floats) -> float:
    return float(np.diff(points).max() / (points[-1] - points[0]))
