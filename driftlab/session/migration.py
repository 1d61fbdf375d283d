"""Bringing a session's JSON values to the current format, before they are validated."""

from contextlib import suppress
from typing import Any

from driftlab.core.errors import InputError
from driftlab.session.paths import dotted_path, get_parent, parse_path

FORMAT = 2


def migrate(raw: Any) -> Any:
    """A session that means what it did in its own format. One with no ``format`` is taken to be current."""
    if not isinstance(raw, dict) or "format" not in raw:
        return raw
    version = raw["format"]
    if type(version) not in (int, float) or version % 1 or version < 1:
        raise InputError(f"must be a whole number from 1 up, not {version!r}", ("format",))
    if version > FORMAT:
        reason = f"it has the newer format {version}, and this driftlab reads up to {FORMAT}; upgrade driftlab"
        raise InputError(reason, ("format",))
    if version == 1:
        raw = _with_old_stream_defaults(_with_whole_sea_axes(raw))
    return {**raw, "format": FORMAT}


def _with_old_stream_defaults(value: Any) -> Any:
    """Give every stream, wherever it stands, what format 1 had in place of the parameters that it lacked."""
    if isinstance(value, list | tuple):
        return list(map(_with_old_stream_defaults, value))
    if not isinstance(value, dict):
        return value
    parts = {key: _with_old_stream_defaults(part) for key, part in value.items()}
    if parts.get("kind") == "sea":
        parts.setdefault("thresholds", [8, 9, 7.5, 9.5])
    # A stream that driftlab wrote has every key. One that was typed follows the defaults, here as elsewhere.
    if parts.get("kind") == "file" and "checksum" in parts:
        parts.setdefault("clip_outliers", False)
    return parts


def _with_whole_sea_axes(raw: dict[str, Any]) -> dict[str, Any]:
    """A sweep that brings in ``sea`` by its kind would get today's defaults, so it varies whole streams instead."""
    if not isinstance(sweep := raw.get("sweep"), dict):
        return raw
    axes = {}
    for path, values in sweep.items():
        place = parse_path(str(path))
        if place[1:] and place[-1] == "kind" and isinstance(values, list | tuple) and "sea" in values:
            own, whole = {}, dotted_path(place[:-1])
            with suppress(InputError):
                own = get_parent(raw, place)
            if own.get("kind") != "sea" and whole not in sweep:
                path, values = whole, [own if kind == own.get("kind") else {"kind": kind} for kind in values]
        axes[path] = values
    return {**raw, "sweep": axes}
