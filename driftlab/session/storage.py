"""Reading and writing session files."""

import json
import os
import re
from pathlib import Path
from typing import Any, Literal

from driftlab.errors import InputError
from driftlab.files import write_atomically
from driftlab.session import picture
from driftlab.session.informal import refuse_unsavable
from driftlab.session.model import Session
from driftlab.streams.file import File

SUFFIX = ".driftlab"
MAX_BYTES = 4 << 20


def load(path: str | os.PathLike[str]) -> Session:
    """Read a session file, or the session inside an exported PNG. Raises ``InputError`` with the cause."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            content = file.read(len(picture.SIGNATURE))
            if content == picture.SIGNATURE:
                content = picture.extract(file, MAX_BYTES)
            else:
                content += file.read(MAX_BYTES)
        return from_stored(_parse(content), path.resolve().parent)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None


def kind_of(path: Path) -> Literal["session", "picture", "data"]:
    """What a file is meant to be. One that cannot be read counts as a session, so that ``load`` says why."""
    try:
        with path.open("rb") as file:
            start = file.read(64)
    except OSError:
        return "session"
    if start.startswith(picture.SIGNATURE):
        return "picture"
    looks_like_json = start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
    return "session" if looks_like_json or path.suffix.lower() in (SUFFIX, ".json", ".png") else "data"


def save(session: Session, path: str | os.PathLike[str]) -> None:
    """Write every value of a session. A failure leaves any old file whole."""
    raw = as_stored(remembered(session), Path(path))
    write_atomically(Path(path), f"{json.dumps(raw, indent=2, ensure_ascii=False)}\n".encode())


def as_stored(session: Session, path: Path) -> dict[str, Any]:
    """A session as JSON values, for a file at this path."""
    folder = path.resolve().parent
    return session.model_dump(mode="json", context={"spell_path": lambda file: _relative(file, folder) or str(file)})


def from_stored(raw: Any, folder: Path) -> Session:
    """A session from the JSON values that this or an earlier release wrote in that folder."""
    if not isinstance(raw, dict) or "format" not in raw:
        raise InputError('it is not a session: there is no "format" key')
    return Session.from_dict(raw, folder)


def remembered(session: Session) -> Session:
    """A session as it is saved: with the checksums of the files that it names."""
    refuse_unsavable(session)
    stream = session.stream
    return session.model_copy(update={"stream": stream.remembered()}) if isinstance(stream, File) else session


def with_session(png: bytes, session: Session, destination: Path) -> bytes:
    """A PNG that carries its session.

    Pictures get passed around, so a data file that shares no folder with this one goes by its bare name: the
    way there would spell out its whole path.
    """
    folder = destination.resolve().parent

    def spell_path(file: Path) -> str:
        related = file.parts[:2] == folder.parts[:2]
        return (related and _relative(file, folder)) or file.name

    raw = remembered(session).model_dump(mode="json", context={"spell_path": spell_path})
    return picture.embed(png, json.dumps(raw).encode("ascii"))


def _relative(file: Path, folder: Path) -> str | None:
    """None where there is no way from one to the other, as between two drives."""
    return Path(os.path.relpath(file, folder)).as_posix() if file.anchor == folder.anchor else None


def _parse(content: bytes) -> Any:
    if len(content) > MAX_BYTES:
        raise InputError(f"it is too large for a session, which has at most {MAX_BYTES >> 20} MiB")
    if not content.strip():
        raise InputError("the file is empty")
    try:
        return json.loads(content, object_pairs_hook=_refuse_repeated_keys)
    except UnicodeDecodeError as error:
        if error.reason == "unexpected end of data":
            raise InputError("the text is cut short within a character; is the file truncated?") from None
        raise InputError(f"it is not a session: byte {error.start} is not UTF-8 text") from None
    except json.JSONDecodeError as error:
        raise InputError(_syntax_fault(error)) from None
    except InputError:
        raise
    except (RecursionError, ValueError):
        raise InputError("it is not a session: the JSON is nested too deeply or holds an enormous number") from None


def _syntax_fault(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].strip(), error.doc[error.pos :].strip()
    ends_within_a_value = before and error.msg != "Extra data" and re.fullmatch(r"[-+.\w\\]*", rest)
    if ends_within_a_value or error.msg.startswith("Unterminated"):
        return f"the JSON is cut short at line {error.lineno}; is the file truncated?"
    cause = error.msg.removesuffix(" at")
    if rest.startswith(("//", "/*", "#")):
        cause = "JSON has no comments, but there is one"
    # Python points at the bracket before 3.13, and at the comma since.
    elif re.match(r",\s*[]}]", rest) or (before.endswith(",") and rest.startswith(("]", "}"))):
        cause = "there is a comma too many before the closing bracket"
    return f"it is not valid JSON: {cause} at line {error.lineno}, column {error.colno}"


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for key, value in pairs:
        if key in merged:
            raise InputError(f"the key {key!r} is given twice")
        merged[key] = value
    return merged
