"""``--vary PATH=a,b,c``"""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from driftlab.errors import InputError, Place
from driftlab.session.places import place_of, value_of


def axes_of(variations: Iterable[str]) -> dict[str, list[Any]]:
    axes: dict[Place, tuple[str, list[Any]]] = {}
    for variation in variations:
        path, equals, text = variation.partition("=")
        if not equals or not (place := place_of(path)):
            raise InputError(f"{variation!r} is not of the form PATH=a,b,c, as in learners.0.size=10,100")
        if place in axes:
            raise InputError("is varied twice; give all its values at once, with commas between", place)
        axes[place] = path.strip(), list(_values(text, place))
    return dict(axes.values())


def _values(text: str, place: Place) -> Iterator[Any]:
    """A comma within a JSON object, list or string parts nothing."""
    comma = ","
    while comma:
        text, end = text.lstrip(), 0
        if text.startswith(("{", "[", '"')):
            try:
                _, end = json.JSONDecoder().raw_decode(text)
            except (ValueError, RecursionError):
                raise InputError(f"{text[:40]!r} is not valid JSON; did the shell take its quotes?", place) from None
        tail, comma, rest = text[end:].partition(",")
        if not (written := (text[:end] + tail).strip()):
            raise InputError("a value is missing; write them as in 10,100", place)
        yield value_of(written, place)
        text = rest
