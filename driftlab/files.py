"""Where driftlab keeps things, and how it writes them."""

import contextlib
import os
import secrets
import shutil
import stat
import sys
import time
from collections.abc import Iterable
from pathlib import Path

import platformdirs

from driftlab.errors import InputError

_PACKAGE = Path(__file__).parent
_IS_WINDOWS = sys.platform == "win32"
_WINDOWS_PAUSES = 0.01, 0.05, 0.15, 0.3

# A wheel has the resources inside the package, a checkout beside it.
RESOURCES = _PACKAGE / "resources" if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent / "resources"


def cache_folder() -> Path:
    """Where compiled code and downloads are kept."""
    return Path(os.environ.get("DRIFTLAB_CACHE") or platformdirs.user_cache_dir("driftlab", appauthor=False))


def write_atomically(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Replace a file in one step, so that a failure at any moment leaves the old one whole."""
    target, pieces = path.resolve(), [content] if isinstance(content, bytes) else content
    draft = target.with_name(f".driftlab-{secrets.token_hex(6)}.tmp")
    try:
        if path.exists() and not path.is_file() and not path.is_dir():
            # A pipe or device, such as standard output, must be written to rather than replaced.
            with path.open("wb") as device:
                device.writelines(pieces)
            return
        with draft.open("xb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        if target.is_file():
            shutil.copymode(target, draft)
        _replace(draft, target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with contextlib.suppress(OSError):
            # Windows deletes no file that is read-only, as the draft of such a file is.
            draft.chmod(stat.S_IRUSR | stat.S_IWUSR)
        with contextlib.suppress(OSError):
            draft.unlink()


def _replace(draft: Path, target: Path) -> None:
    """Windows replaces no file that is open, as one is for a moment while a virus scanner or an indexer reads it."""
    for pause in (*_WINDOWS_PAUSES, None):
        try:
            draft.replace(target)
            return
        except PermissionError as error:
            if not _IS_WINDOWS:
                raise
            if pause is None:
                raise PermissionError(error.errno, "it is read-only, or open in another program") from error
            time.sleep(pause)
