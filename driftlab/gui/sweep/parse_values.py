"""Parsing and formatting the values of a sweep's axis: a list, or a range."""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from driftlab.core.errors import InputError
from driftlab.session.axes import MAX_CELLS
from driftlab.session.paths import parse_path, parse_value


def parse_list(text: str, path: str, numeric: bool) -> list[Any]:
    """Comma-separated values, as JSON or else as plain text. Numbers may also be separated by spaces."""
    try:
        return json.loads(f"[{text}]")
    except (ValueError, RecursionError):
        words = [word.strip() for word in re.split(r"[,;\s]" if numeric else ",", text) if word.strip()]
        return [
            _parse_number(word) if numeric and word != "null" else parse_value(word, parse_path(path)) for word in words
        ]


def format_list(values: Sequence[Any]) -> str:
    def format_value(value: Any) -> str:
        plain = type(value) is float and (value == 0 or 1e-6 <= abs(value) < 1e9)
        return np.format_float_positional(value, trim="-") if plain else json.dumps(value, ensure_ascii=False)

    return ", ".join(map(format_value, values))


def parse_range(first: str, last: str, steps: str, log: bool, integers: bool) -> list[Any]:
    """Evenly spaced values, including both ends. Integers that round to the same value count once."""
    low, high, count = map(_parse_number, (first, last, steps))
    if count != int(count) or not 2 <= count <= MAX_CELLS:
        raise InputError(f"the number of steps must be a whole number from 2 to {MAX_CELLS:,}")
    if log and min(low, high) <= 0:
        raise InputError("both ends of a logarithmic range must be above 0")
    values = (np.geomspace if log else np.linspace)(float(low), float(high), int(count)).tolist()
    return list(dict.fromkeys(round(value) if integers else float(f"{value:.{6 if log else 12}g}") for value in values))


def infer_spacing(values: Sequence[Any], integers: bool) -> str:
    """The kind of range that gives these values, or else "list". Three values could fit a range by accident."""
    if len(values) > 3 and all(type(value) in (int, float) and abs(value) < 1e300 for value in values):
        first, last, steps = map(str, (min(values), max(values), len(values)))
        for spacing in ("linear", "log") if min(values) > 0 else ("linear",):
            if parse_range(first, last, steps, spacing == "log", integers) == list(values):
                return spacing
    return "list"


def _parse_number(word: str) -> float:
    try:
        number = int(word) if word.isdecimal() else float(word)
    except ValueError:
        raise InputError(f"{word[:20]!r} is not a number" if word else "a number is missing") from None
    if not abs(number) < 1e300:
        raise InputError(f"{word[:20]!r} is not a finite number")
    return number
