"""An exception from somebody else's code, as a line that says where to look."""

import traceback

from driftlab.errors import InputError


def describe(error: BaseException, file: str = "") -> str:
    """What went wrong, after the last line of ``file`` that led to it, or else of the module being imported."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [(frame.filename, frame.lineno) for frame in frames if frame.name == "<module>" or frame.filename == file]
    text = str(error)
    if isinstance(error, SyntaxError) and error.lineno:
        places.append((error.filename or file, error.lineno))
        text = error.msg
    if not isinstance(error, InputError):
        text = f"{type(error).__name__}: {text}".removesuffix(": ")
    if own := [line for name, line in places if name == file]:
        return f"line {own[-1]}: {text}"
    return f"{places[-1][0]}, line {places[-1][1]}: {text}" if places else text
