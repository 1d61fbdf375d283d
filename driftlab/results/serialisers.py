"""The forms that a stored value can take. Each says how to write it as JSON, and checks it on the way back."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from driftlab.core.errors import InputError, SessionPath

_TYPES = {
    "bool": "|b1",
    "uint8": "|u1",
    "int16": "<i2",
    "int32": "<i4",
    "int64": "<i8",
    "float32": "<f4",
    "float64": "<f8",
    "datetime64[us]": "<M8[us]",
}
_ALIGNMENT = 8
_LONGEST_AXIS = 2**31
_TEXT_ALLOWANCE = 16 << 20


@dataclass
class ArrayWriter:
    """The bytes of the arrays, as they are gathered for writing."""

    pieces: list[memoryview] = field(default_factory=list)
    size: int = 0

    def add(self, array: Any) -> int:
        """Returns where it starts."""
        start, flat = self.size, np.ascontiguousarray(array, _TYPES[array.dtype.name]).reshape(-1).view(np.uint8)
        padding = -flat.size % _ALIGNMENT
        self.pieces += [flat.data, memoryview(bytes(padding))]
        self.size += flat.size + padding
        return start


class ArrayReader:
    """The same bytes, as they are read. Arrays that overlap must not make a small file stand for a vast result."""

    def __init__(self, content: bytes) -> None:
        self.content, self.allowance = content, len(content) + _TEXT_ALLOWANCE


class ReadContext(NamedTuple):
    """Where a value is being read."""

    stock: ArrayReader
    place: SessionPath
    axes: dict[str, int]
    """The length of each named axis, as the arrays before this one in the same record have it."""

    def at(self, key: str | int) -> "ReadContext":
        return self._replace(place=(*self.place, key))

    def require(self, holds: object, reason: str) -> None:
        if not holds:
            raise InputError(reason, self.place)

    def spend(self, size: int) -> None:
        self.stock.allowance -= size
        self.require(self.stock.allowance >= 0, "is more than the file holds")


class Serialiser(NamedTuple):
    write: Callable[[Any, ArrayWriter], Any]
    read: Callable[[Any, ReadContext], Any]


def _plain(what: str, convert: Callable[[Any], Any], valid: Callable[[Any], bool]) -> Serialiser:
    def read(raw: Any, spot: ReadContext) -> Any:
        spot.require(valid(raw), f"must be {what}")
        return raw

    return Serialiser(lambda value, _: convert(value), read)


TEXT = _plain("text", str, lambda raw: isinstance(raw, str) and not re.search("[\ud800-\udfff]", raw))
FLAG = _plain("true or false", bool, lambda raw: isinstance(raw, bool))
COUNT = _plain("a whole number from 0 up", int, lambda raw: type(raw) is int and 0 <= raw < 2**62)


def _write_number(value: Any, _: ArrayWriter) -> Any:
    if isinstance(value, int | np.integer):
        return int(value)
    return float(value) if math.isfinite(value) else str(float(value))


def _read_number(raw: Any, spot: ReadContext) -> Any:
    if raw in ("nan", "inf", "-inf"):
        return float(raw)
    spot.require(type(raw) is float or (type(raw) is int and abs(raw) < 2**63), "must be a number")
    return raw


NUMBER = Serialiser(_write_number, _read_number)


def one_of(values: Mapping[str, Any] | tuple[str, ...]) -> Serialiser:
    """One of a few words, each of which may stand for another value."""
    meanings = values if isinstance(values, Mapping) else {word: word for word in values}
    words = {value: word for word, value in meanings.items()}

    def read(raw: Any, spot: ReadContext) -> Any:
        spot.require(isinstance(raw, str) and raw in meanings, f"must be one of {', '.join(meanings)}")
        return meanings[raw]

    return Serialiser(lambda value, _: words[value], read)


def maybe(form: Serialiser) -> Serialiser:
    return Serialiser(
        lambda value, heap: None if value is None else form.write(value, heap),
        lambda raw, spot: None if raw is None else form.read(raw, spot),
    )


def many(form: Serialiser, count: int | None = None) -> Serialiser:
    def read(raw: Any, spot: ReadContext) -> tuple[Any, ...]:
        spot.require(isinstance(raw, list) and count in (None, len(raw)), f"must be a list of {count or 'values'}")
        return tuple(form.read(entry, spot.at(index)) for index, entry in enumerate(raw))

    return Serialiser(lambda values, heap: [form.write(value, heap) for value in values], read)


def keyed(form: Serialiser, numbered: bool = False) -> Serialiser:
    """Values by name, or by number, in their order."""

    def read(raw: Any, spot: ReadContext) -> dict[Any, Any]:
        spot.require(isinstance(raw, dict), "must be an object")
        spot.require(not numbered or all(re.fullmatch("[0-9]{1,18}", key) for key in raw), "must have numbers for keys")
        return {
            int(key) if numbered else TEXT.read(key, spot): form.read(entry, spot.at(key)) for key, entry in raw.items()
        }

    return Serialiser(lambda values, heap: {str(key): form.write(value, heap) for key, value in values.items()}, read)


def array(kinds: str, *axes: str | int) -> Serialiser:
    """An array whose type is of one of these NumPy kinds. Within a record, axes of one name have one length."""

    def write(values: Any, heap: ArrayWriter) -> Any:
        values = np.asarray(values)
        return {"type": values.dtype.name, "shape": list(values.shape), "offset": heap.add(values)}

    def read(raw: Any, spot: ReadContext) -> Any:
        spot.require(isinstance(raw, dict), "must be an array")
        dtype = np.dtype(one_of(_TYPES).read(raw.get("type"), spot.at("type")))
        shape = many(COUNT, len(axes)).read(raw.get("shape"), spot.at("shape"))
        offset, count = COUNT.read(raw.get("offset"), spot.at("offset")), math.prod(shape)
        spot.require(dtype.kind in kinds, f"cannot be an array of {dtype.name}")
        fits = max(shape) < _LONGEST_AXIS and offset + count * dtype.itemsize <= len(spot.stock.content)
        spot.require(fits, f"has the shape {list(shape)}, which is more than the file holds")
        for axis, size in zip(axes, shape, strict=True):
            expected = axis if isinstance(axis, int) else spot.axes.setdefault(axis, size)
            spot.require(size == expected, f"has the shape {list(shape)}, where {expected:,} belongs for {size:,}")
        spot.spend(count * dtype.itemsize)
        return np.frombuffer(spot.stock.content, dtype, count, offset).reshape(shape)

    return Serialiser(write, read)


def converted(form: Serialiser, stored: Callable[[Any], Any], restored: Callable[[Any], Any]) -> Serialiser:
    """A value that is stored as another."""
    return Serialiser(
        lambda value, heap: form.write(stored(value), heap), lambda raw, spot: restored(form.read(raw, spot))
    )


class Key(NamedTuple):
    """A part of a record that needs more said than its form."""

    form: Serialiser
    attribute: str = ""
    """What the class calls it, if not what the file does."""
    late: bool = False
    """Whether older files lack it. The class's default then stands."""


STORED: dict[Any, set[str]] = {}
"""The attributes that are stored of each class, for the test that none is forgotten."""


def record(kind: Any, /, *given: Any, **parts: Serialiser | Key) -> Serialiser:
    """An object with these keys. Others, which a later release may add, are passed over.

    ``given`` are the first arguments of its class, which are not stored.
    """
    keys = {name: part if isinstance(part, Key) else Key(part) for name, part in parts.items()}
    STORED[kind] = {key.attribute or name for name, key in keys.items()}

    def write(value: Any, heap: ArrayWriter) -> Any:
        return {name: key.form.write(getattr(value, key.attribute or name), heap) for name, key in keys.items()}

    def read(raw: Any, spot: ReadContext) -> Any:
        spot.require(isinstance(raw, dict), "must be an object")
        spot, values = spot._replace(axes={}), {}
        for name, key in keys.items():
            spot.at(name).require(name in raw or key.late, "is missing")
            if name in raw:
                values[key.attribute or name] = key.form.read(raw[name], spot.at(name))
        return kind(*given, **values)

    return Serialiser(write, read)
