"""Examples from a stream that is a parameter of a learner or a study, rather than the stream of a run."""

from dataclasses import replace

import numpy as np

from driftlab.core.errors import InputError
from driftlab.core.schema import UNLABELLED, Floats, Labels, Schema
from driftlab.streams.base import Request, Source, Stream
from driftlab.streams.outliers import OutlierClipper


def open_auxiliary(stream: Stream, seed: int, repeats: int, length: int) -> Source:
    """Open it for exactly that many examples. An error has its place under ``source``."""
    try:
        source = stream.open(Request(seed, repeats, length, lambda activity, share: None))
    except InputError as error:
        raise InputError(error.reason, ("source", *error.place[1:])) from None
    if source.length < length:
        raise InputError(f"{length:,} examples are needed, but {stream.caption} has {source.length:,}", ("source",))
    return replace(source, read=OutlierClipper(source))


class SchemaMapping:
    """Puts one stream's examples in the terms of another, or raises ``InputError`` to say why it cannot.

    Features are paired by name if the source has all the names, and otherwise by position. Categories and classes
    are paired by name, and the source may lack some.
    """

    def __init__(self, source: Schema, target: Schema) -> None:
        names = [feature.name for feature in source.features]
        if all(feature.name in names for feature in target.features) and len(names) >= len(target.features):
            self._columns = [names.index(feature.name) for feature in target.features]
        elif len(names) == len(target.features):
            self._columns = list(range(len(names)))
        else:
            have, need = len(names), len(target.features)
            raise _misfit(f"it has {have:,} feature{'s' * (have != 1)}, and the run's stream has {need:,}")
        self._categories = {}
        for position, (column, theirs) in enumerate(zip(self._columns, target.features, strict=True)):
            ours = source.features[column]
            if bool(ours.categories) != bool(theirs.categories):
                own, other = ("nominal", "numeric") if ours.categories else ("numeric", "nominal")
                raise _misfit(f"its feature {ours.name!r} is {own}, and {theirs.name!r} of the run's stream is {other}")
            if ours.categories:
                self._categories[position] = _paired(ours.categories, theirs.categories, f"{ours.name!r} value")
        self._classes = _paired(source.classes, target.classes, "class")

    def apply(self, x: Floats, y: Labels) -> tuple[Floats, Labels]:
        x = np.ascontiguousarray(x[..., self._columns])
        for position, codes in self._categories.items():
            x[..., position] = np.append(codes, np.nan)[np.nan_to_num(x[..., position], nan=-1).astype(np.int64)]
        return x, np.where(y == UNLABELLED, UNLABELLED, np.array(self._classes)[y]).astype(np.int16, order="C")


def _paired(ours: tuple[str, ...], theirs: tuple[str, ...], what: str) -> list[int]:
    places = {name: place for place, name in enumerate(theirs)}
    for name in ours:
        if name not in places:
            known = ", ".join(map(repr, theirs[:6])) + ", …" * (len(theirs) > 6)
            raise _misfit(f"it has the {what} {name!r}, and the run's stream has only {known}")
    return [places[name] for name in ours]


def _misfit(reason: str) -> InputError:
    return InputError(f"does not fit: {reason}", ("source",))
