"""The pydantic types of a results file. Each writes a value as JSON, and validates it when it is read.

Containers stop at their first invalid entry, so that a hostile file cannot fill the memory with error reports.
"""

import math
from collections.abc import Callable
from typing import Annotated, Any, Literal

import numpy as np
import pydantic
from pydantic import AfterValidator, Field, PlainSerializer, PlainValidator, WrapSerializer, WrapValidator

from driftlab.core.errors import InputError

_DTYPE_NAMES = "bool", "uint8", "int16", "int32", "int64", "float32", "float64", "datetime64[us]"
_ALIGNMENT = 8
_MAX_AXIS_LENGTH = 2**31
_TEXT_ALLOWANCE = 16 << 20

_Convert = Callable[[Any], Any]


class ArrayWriter:
    """The context of serialisation, which collects the bytes of all arrays."""

    def __init__(self) -> None:
        self.pieces: list[memoryview] = []
        self._size = 0

    def add(self, values: Any) -> dict[str, Any]:
        """Append an array, and return the JSON object that refers to it."""
        values, offset = np.asarray(values), self._size
        flat = np.ascontiguousarray(values, values.dtype.newbyteorder("<")).reshape(-1).view(np.uint8)
        padding = -flat.size % _ALIGNMENT
        self.pieces += [flat.data, memoryview(bytes(padding))]
        self._size += flat.size + padding
        return {"type": values.dtype.name, "shape": list(values.shape), "offset": offset}


class ArrayReader:
    """The context of validation, which holds the bytes of all arrays."""

    def __init__(self, content: bytes) -> None:
        self.content, self._allowance = content, len(content) + _TEXT_ALLOWANCE
        self.axis_lengths: dict[str, int] = {}
        """The length of each named axis in the record that is being read."""

    def reserve(self, size: int) -> None:
        """Count bytes against the file's size, so that overlapping arrays cannot make a small file a vast result."""
        self._allowance -= size
        if self._allowance < 0:
            raise InputError("is more than the file holds")


def _write_number(value: Any) -> Any:
    if isinstance(value, int | np.integer):
        return int(value)
    return float(value) if math.isfinite(value) else str(float(value))


def _read_number(raw: Any) -> Any:
    if raw in ("nan", "inf", "-inf"):
        return float(raw)
    if type(raw) is float or (type(raw) is int and abs(raw) < 2**63):
        return raw
    raise InputError("must be a number")


# A length constraint makes pydantic decode the text, and so refuse half a surrogate pair.
TEXT: Any = Annotated[str, Field(strict=True, min_length=0), PlainSerializer(str)]
FLAG: Any = Annotated[bool, Field(strict=True), PlainSerializer(bool)]
COUNT: Any = Annotated[int, Field(strict=True, ge=0, lt=2**62), PlainSerializer(int)]
NUMBER: Any = Annotated[Any, PlainValidator(_read_number), PlainSerializer(_write_number)]


def converted(stored_type: Any, to_stored: _Convert, from_stored: _Convert = lambda same: same) -> Any:
    """The type of a value that is stored as a value of another type."""
    serialiser = WrapSerializer(lambda value, write: write(to_stored(value)))
    return Annotated[stored_type, AfterValidator(lambda stored: from_stored(stored)), serialiser]


def tuple_of(entry_type: Any) -> Any:
    return Annotated[tuple[entry_type, ...], Field(fail_fast=True)]


def dict_of(value_type: Any, numbered: bool = False) -> Any:
    """The type of a dictionary whose keys are texts, or else counts, which JSON writes as texts."""
    key_type: Any = Annotated[int, Field(ge=0, lt=2**62), PlainSerializer(int)] if numbered else TEXT

    def read(raw: Any, validate: _Convert) -> Any:
        # An entry at a time, since a dict has no ``fail_fast`` before pydantic 2.12.
        parts = ({key: value} for key, value in raw.items()) if isinstance(raw, dict) else [raw]
        return dict(entry for part in parts for entry in validate(part).items())

    return Annotated[dict[key_type, value_type], WrapValidator(read)]


class _ArrayReference(pydantic.BaseModel, defer_build=True):
    type: Literal[_DTYPE_NAMES]  # type: ignore[valid-type]
    shape: tuple[COUNT, ...] = Field(fail_fast=True)
    offset: COUNT


def array(kinds: str, *axes: str | int | None) -> Any:
    """The type of an array whose dtype has one of these NumPy kinds.

    An axis is a fixed length, None for any length, or a name. Within a record, axes of one name have one length.
    """

    def read(reference: _ArrayReference, info: Any) -> Any:
        dtype, shape, reader = np.dtype(reference.type).newbyteorder("<"), list(reference.shape), info.context
        if dtype.kind not in kinds or len(shape) != len(axes):
            raise InputError(f"cannot be an array of {dtype.name} in {len(shape):,} dimensions")
        size = math.prod(shape) * dtype.itemsize
        if max(shape) >= _MAX_AXIS_LENGTH or reference.offset + size > len(reader.content):
            raise InputError(f"has the shape {shape}, which is more than the file holds")
        for axis, length in zip(axes, shape, strict=True):
            expected = reader.axis_lengths.setdefault(axis, length) if isinstance(axis, str) else axis
            if expected not in (None, length):
                raise InputError(f"has the shape {shape}, with {length:,} in place of {expected:,}")
        reader.reserve(size)
        return np.frombuffer(reader.content, dtype, math.prod(shape), reference.offset).reshape(shape)

    serialiser = PlainSerializer(lambda values, info: info.context.add(values))
    return Annotated[_ArrayReference, AfterValidator(read), serialiser]


STORED_FIELDS: dict[Any, set[str]] = {}
"""The fields of each class that are stored, for the test that none is forgotten."""


def record(cls: Any, construct: Callable[..., Any] | None = None, /, **fields: Any) -> Any:
    """The type of an instance of ``cls`` that is stored as a JSON object, and rebuilt by ``construct`` or ``cls``.

    The ``fields`` are as for ``create_model``. Unknown keys, which a later release may add, are ignored.
    """
    model = pydantic.create_model(cls.__name__, __config__=pydantic.ConfigDict(defer_build=True), **fields)
    STORED_FIELDS[cls] = set(fields)

    def read(raw: Any, validate: _Convert, info: Any) -> Any:
        reader = info.context
        outer_lengths, reader.axis_lengths = reader.axis_lengths, {}
        try:
            return (construct or cls)(**vars(validate(raw)))
        finally:
            reader.axis_lengths = outer_lengths

    def write(value: Any, serialise: _Convert) -> Any:
        return serialise(model.model_construct(**{name: getattr(value, name) for name in fields}))

    return Annotated[model, WrapValidator(read), WrapSerializer(write)]
