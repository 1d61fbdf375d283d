"""``InputError``, the exception for bad input, and formatting any exception as one line."""

import traceback
from typing import Any, NamedTuple, TypeVar

_Error = TypeVar("_Error", bound=BaseException)

SessionPath = tuple[str | int, ...]


class SuggestedFix(NamedTuple):
    """An edit that would repair a session: a button in the window, and a ``--set`` on the command line."""

    text: str
    place: SessionPath
    value: Any


class InputError(ValueError):
    """A session, file or argument that cannot be used. The message names the cause, for the user to read."""

    def __init__(self, reason: str, place: SessionPath = (), fix: SuggestedFix | None = None) -> None:
        super().__init__(f"{format_path(place)}: {reason}" if place else reason)
        self.reason = reason
        self.place = place
        self.fix = fix


def format_path(place: SessionPath) -> str:
    """Write a path in a session as a person would: ``learners[1].base.kind``."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).removeprefix(".")


def format_exception(error: BaseException) -> str:
    """The exception's class, and its message if it has one."""
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def error_message(error: BaseException) -> str:
    """The message alone for bad input, and with the class for any other exception."""
    return str(error) if isinstance(error, InputError) else format_exception(error)


def without_traceback(error: _Error) -> _Error:
    """For storing an error. A traceback holds its frames' variables, and so makes a cycle with whoever caught it."""
    error.__cause__ = error.__context__ = None
    return error.with_traceback(None)


def format_with_line(error: BaseException, file: str = "") -> str:
    """What went wrong, after the last line of ``file`` that led to it, or else of the module being imported."""
    frames = traceback.extract_tb(error.__traceback__)
    locations = [
        (frame.filename, frame.lineno) for frame in frames if frame.name == "<module>" or frame.filename == file
    ]
    text = error_message(error)
    if isinstance(error, SyntaxError) and error.lineno:
        locations.append((error.filename or file, error.lineno))
        text = f"{type(error).__name__}: {error.msg}"
    if own := [line for name, line in locations if name == file]:
        return f"line {own[-1]}: {text}"
    return f"{locations[-1][0]}, line {locations[-1][1]}: {text}" if locations else text
