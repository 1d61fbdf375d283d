"""pydantic's validation errors, as messages for the user."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from driftlab.core.component import did_you_mean
from driftlab.core.errors import InputError

_Model = TypeVar("_Model", bound=BaseModel)

_WORDING = {
    "greater_than": "must be above {gt:,}",
    "greater_than_equal": "must be at least {ge:,}",
    "less_than": "must be below {lt:,}",
    "less_than_equal": "must be at most {le:,}",
    "finite_number": "must be a finite number",
    "float_parsing": "must be a number",
    "float_type": "must be a number",
    "int_from_float": "must be a whole number",
    "int_parsing": "must be a whole number",
    "int_type": "must be a whole number",
    "bool_parsing": "must be true or false",
    "bool_type": "must be true or false",
    "string_type": "must be text",
    "path_type": "must be the path of a file",
    "tuple_type": "must be a list",
    "dict_type": "must be an object",
    "model_type": "must be an object",
    "literal_error": "must be {expected}",
}
_WORDING_WITHOUT_VALUE = {
    "missing": "is required",
    "string_unicode": "is not valid Unicode text",
    "string_too_short": "cannot be empty",
    "string_too_long": "can have at most {max_length:,} characters",
    "too_short": "needs at least {min_length}",
    "too_long": "can have at most {max_length:,} entries",
}


def validated(model: type[_Model], raw: Any, **context: Any) -> _Model:
    """As ``model_validate``, but raising ``InputError``."""
    try:
        return model.model_validate(raw, context=context)
    except ValidationError as error:
        raise to_input_error(error) from None


def to_input_error(error: ValidationError) -> InputError:
    """The first of the errors, with its place."""
    first = error.errors()[0]
    kind, place, value = first["type"], first["loc"], first["input"]
    context = {key: int(limit) if limit in (0, 1) else limit for key, limit in first.get("ctx", {}).items()}
    if isinstance(cause := context.get("error"), InputError):
        return type(cause)(cause.reason, place + cause.place)
    if kind in _WORDING_WITHOUT_VALUE:
        return InputError(_WORDING_WITHOUT_VALUE[kind].format(**context), place)
    reason = _WORDING[kind].format(**context) if kind in _WORDING else first["msg"]
    reason += f", not {'null' if value is None else repr(value)[:40]}"
    if kind == "literal_error" and isinstance(value, str):
        quoted = str(context["expected"]).split("'")[1::2]
        reason += f"; {did_you_mean(value, quoted)}"
    return InputError(reason, place)
