"""Compiled code on disk. A cache that is damaged, unwritable or shared costs no more than a compile."""

import contextlib
import hashlib
import secrets
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from driftlab.core.files import cache_folder
from driftlab.jit.import_graph import SourceFile, dependencies

_SEAL = "seal"
_LONGEST_WAIT_SECONDS = 180
_STARTED = time.time()


class Locator:
    """Tells numba where an entry is. numba's own would tie it to the path and date of the source file."""

    folder = Path()

    def __init__(self) -> None:
        self._folder = self.folder

    @classmethod
    def from_function(cls, *_: Any) -> Self:
        return cls()

    def ensure_cache_path(self) -> None:
        pass

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> int:
        return 0

    def get_disambiguator(self) -> str:
        return "0"


def compile_once(compile_: Callable[[bool], Any], name: str, modules: set[str]) -> Any:
    """Load or make the code of this name, which comes from these modules. ``compile_`` is told whether to cache.

    An entry is written aside and moved into place whole, so that two processes never meet in one. It is sealed
    with a checksum, since damaged machine code would load, and then crash.
    """
    import numba

    sources = dependencies(modules, Path(__file__).parents[1])
    # After an edit, this process may hold the old code, which must not be stored under the key of the new.
    if any(_STARTED < source.modified <= time.time() for source in sources):
        return compile_(False)
    entry = cache_folder() / "kernels" / source_hash(sources) / hashlib.sha256(name.encode()).hexdigest()[:16]
    draft = entry.with_suffix(f".{secrets.token_hex(4)}")
    usual = numba.config.CACHE_LOCATOR_CLASSES
    turn = contextlib.ExitStack() if _is_whole(entry) else _turn_to_compile(entry)
    try:
        numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.{Locator.__name__}"
        if _is_whole(entry):
            Locator.folder = entry
            return compile_(True)
        draft.mkdir(parents=True)
        Locator.folder = draft
        compiled = compile_(True)
        with contextlib.suppress(OSError):
            (draft / _SEAL).write_bytes(_checksum(draft))
            if not _is_whole(entry):
                shutil.rmtree(entry, ignore_errors=True)
                draft.rename(entry)
        return compiled
    except numba.core.errors.NumbaError:
        raise
    except Exception:
        return compile_(False)
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = usual
        shutil.rmtree(draft, ignore_errors=True)
        turn.close()


def _turn_to_compile(entry: Path) -> contextlib.ExitStack:
    """Wait for any process that is compiling the same, as all the workers of a sweep would. Close it afterwards."""
    from filelock import FileLock

    turn = contextlib.ExitStack()
    with contextlib.suppress(OSError, NotImplementedError):
        turn.enter_context(FileLock(entry.with_suffix(".lock"), timeout=_LONGEST_WAIT_SECONDS))
    return turn


def source_hash(sources: list[SourceFile]) -> str:
    """numba notices an edit to a driver's own file only, so the cache is keyed on all that its modules import."""
    digest = hashlib.sha256(_toolchain().encode())
    for source in sources:
        digest.update(f"{source.module} {source.digest}\n".encode())
    return digest.hexdigest()[:16]


def _toolchain() -> str:
    """All else that machine code depends on. Machines of different kinds may share a home folder."""
    import numba
    import numpy

    processor = numba.core.registry.cpu_target.target_context.codegen().magic_tuple()
    versions = sys.version_info[:2], numba.__version__, numpy.__version__
    return f"{versions} {processor} {numba.config.BOUNDSCHECK}"


def _is_whole(entry: Path) -> bool:
    try:
        return (entry / _SEAL).read_bytes() == _checksum(entry)
    except OSError:
        return False


def _checksum(entry: Path) -> bytes:
    digest = hashlib.sha256()
    for path in sorted(entry.glob("*.nb?")):
        digest.update(path.read_bytes())
    return digest.digest()
