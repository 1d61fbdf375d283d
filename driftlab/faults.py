"""An exception as a line of text."""

import traceback

from driftlab.errors import InputError


def named(error: BaseException) -> str:
    """Its class and its message, of which the second may be empty."""
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def cause_of(error: BaseException) -> str:
    """Bad input speaks for itself, and any other exception is named."""
    return str(error) if isinstance(error, InputError) else named(error)


def without_frames(error: InputError) -> InputError:
    """For keeping. A traceback holds every variable of its frames, and so makes a cycle with whoever caught it."""
    error.__cause__ = error.__context__ = None
    return error.with_traceback(None)


def describe(error: BaseException, file: str = "") -> str:
    """What went wrong, after the last line of ``file`` that led to it, or else of the module being imported."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [(frame.filename, frame.lineno) for frame in frames if frame.name == "<module>" or frame.filename == file]
    text = cause_of(error)
    if isinstance(error, SyntaxError) and error.lineno:
        places.append((error.filename or file, error.lineno))
        text = f"{type(error).__name__}: {error.msg}"
    if own := [line for name, line in places if name == file]:
        return f"line {own[-1]}: {text}"
    return f"{places[-1][0]}, line {places[-1][1]}: {text}" if places else text
