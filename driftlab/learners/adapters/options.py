"""An estimator's parameters, as the JSON values of a session and as a line of text."""

import json
import math
import re
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from driftlab.core.errors import InputError, SessionPath

_NAME = re.compile(r"\s*(\w+)\s*=\s*")
_WORD = re.compile(r"[^\s,=\"'\[\]{}]+(?=\s*(,|$))|'[^']*'")
_PYTHON_WORDS = {"True": True, "False": False, "None": None}


def format_options(options: dict[str, Any]) -> str:
    return ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in options.items())


def parse_options(text: str) -> Any:
    """Read ``alpha=0.1, loss=log_loss``. A value is JSON or a bare word."""
    options, rest = {}, text.strip()
    try:
        if rest.startswith("{"):
            return json.loads(rest)
        while name := _NAME.match(rest):
            rest = rest[name.end() :]
            word = _WORD.match(rest)
            if name[1] in options:
                raise InputError(f"{name[1]} is given twice")
            options[name[1]], end = (_parse_word(word[0]), word.end()) if word else json.JSONDecoder().raw_decode(rest)
            rest = rest[end:].lstrip().removeprefix(",")
    except (json.JSONDecodeError, RecursionError):
        rest = rest or "?"
    if rest.strip():
        raise InputError(f"write name=value with commas between, as in alpha=0.1, loss=hinge; not {text[:40]!r}")
    return options


def _parse_word(word: str) -> Any:
    if word.startswith("'") or word in _PYTHON_WORDS:
        return _PYTHON_WORDS.get(word, word.strip("'"))
    for number in (int, float):
        try:
            return number(word)
        except ValueError:
            continue
    return json.loads(word) if word in ("true", "false", "null") else word


def _to_json_value(value: Any, place: SessionPath = ()) -> Any:
    if len(place) > 8:
        raise InputError("is nested too deeply", place)
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: _to_json_value(part, (*place, key)) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_to_json_value(part, (*place, index)) for index, part in enumerate(value)]
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError("must be a finite number", place)
    if value is not None and not isinstance(value, str | int | float):
        raise InputError(f"must be a plain JSON value, not {value!r:.40}", place)
    return value


def _validate(raw: Any) -> Any:
    raw = parse_options(raw) if isinstance(raw, str) else {} if raw is None else raw
    if not isinstance(raw, dict):
        raise InputError(f'must be an object such as {{"alpha": 0.1}}, not {raw!r:.40}')
    return _to_json_value(raw)


Options = Annotated[dict[str, Any], BeforeValidator(_validate)]
