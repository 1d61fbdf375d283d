"""The values that people type for a path: a list, or a range."""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from driftlab.core.errors import InputError
from driftlab.session.axes import MAX_CELLS
from driftlab.session.paths import parse_path, parse_value


def listed(text: str, path: str, numeric: bool) -> list[Any]:
    """Values between commas, as JSON or else as plain text. Numbers may also stand between spaces."""
    try:
        return json.loads(f"[{text}]")
    except (ValueError, RecursionError):
        words = [word.strip() for word in re.split(r"[,;\s]" if numeric else ",", text) if word.strip()]
        return [_number(word) if numeric and word != "null" else parse_value(word, parse_path(path)) for word in words]


def as_typed(values: Sequence[Any]) -> str:
    def spelled(value: Any) -> str:
        plain = type(value) is float and (value == 0 or 1e-6 <= abs(value) < 1e9)
        return np.format_float_positional(value, trim="-") if plain else json.dumps(value, ensure_ascii=False)

    return ", ".join(map(spelled, values))


def ranged(first: str, last: str, steps: str, log: bool, whole: bool) -> list[Any]:
    """Both ends are among them. Whole numbers that round to the same count once."""
    low, high, count = map(_number, (first, last, steps))
    if count != int(count) or not 2 <= count <= MAX_CELLS:
        raise InputError(f"the number of steps must be a whole number from 2 to {MAX_CELLS:,}")
    if log and min(low, high) <= 0:
        raise InputError("both ends of a logarithmic range must be above 0")
    values = (np.geomspace if log else np.linspace)(float(low), float(high), int(count)).tolist()
    return list(dict.fromkeys(round(value) if whole else float(f"{value:.{6 if log else 12}g}") for value in values))


def spacing_of(values: Sequence[Any], whole: bool) -> str:
    """The kind of range that gives these values, or else "list". Three could be one by accident."""
    if len(values) > 3 and all(type(value) in (int, float) and abs(value) < 1e300 for value in values):
        for spacing in ("linear", "log")[: 1 + (min(values) > 0)]:
            if ranged(str(min(values)), str(max(values)), str(len(values)), spacing == "log", whole) == list(values):
                return spacing
    return "list"


def describe(error: InputError) -> str:
    """Without the place, which the field that it stands under makes plain."""
    return re.sub(r"^[\w.\[\]]+: ", "", error.reason)


def _number(word: str) -> float:
    try:
        number = int(word) if word.isdecimal() else float(word)
    except ValueError:
        raise InputError(f"{word[:20]!r} is not a number" if word else "a number is missing") from None
    if not abs(number) < 1e300:
        raise InputError(f"{word[:20]!r} is not a finite number")
    return number
