"""Paths such as ``learners.0.size``, and what they lead to in a session's JSON values."""

import json
import re
from typing import Any

from driftlab.core.component import did_you_mean
from driftlab.core.errors import InputError, SessionPath

_TEXTS = "title", "notes", "name", "label", "learner"


def parse_path(path: str) -> SessionPath:
    """``learners.0.size`` and ``learners[0].size`` are the same place."""
    return tuple(
        int(part) if re.fullmatch(r"\d{1,9}", part) else part for part in re.findall(r"[^.\[\]]+", path.strip())
    )


def dotted_path(place: SessionPath) -> str:
    return ".".join(map(str, place))


def parse_value(text: str, place: SessionPath) -> Any:
    """What somebody typed for a place: JSON, or else plain text."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return text if place[-1] in _TEXTS and isinstance(value, int | float) else value


def get_parent(raw: Any, place: SessionPath) -> Any:
    """The object or list that holds a place."""
    for depth, part in enumerate(place):
        last = depth == len(place) - 1
        if isinstance(raw, list):
            if not isinstance(part, int) or part >= len(raw):
                raise InputError(f"there is no such entry; the list has {len(raw)}, counted from 0", place[: depth + 1])
        elif not isinstance(raw, dict):
            raise InputError("is a single value and has no parts", place[:depth])
        elif part not in raw and not (last and "parameters" in place[:depth]):
            # An adapter's parameters are those of its estimator, and any may be added.
            raise InputError(f"unknown key; {did_you_mean(part, raw)}", place[: depth + 1])
        raw = raw if last else raw[part]
    return raw
