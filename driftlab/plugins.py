"""Kinds from outside the package: a file that the user names, or an installed distribution's entry points.

Nothing here is ever given a name from a session.
"""

import functools
import hashlib
import os
import sys
import threading
import traceback
import types
from collections.abc import Callable
from pathlib import Path

from driftlab.catalog import FAMILIES
from driftlab.component import Component, register
from driftlab.errors import InputError
from driftlab.parameters import parameters

GROUP = "driftlab.plugins"
MAX_BYTES = 4 << 20

Kinds = tuple[type[Component], ...]

_lock = threading.RLock()
_files: dict[Path, tuple[bytes, Kinds]] = {}
_faults: list[str] = []
_searched = threading.Event()


def load_file(path: str | os.PathLike[str]) -> Kinds:
    """Run a Python file and return the kinds that it registers. They replace those of its earlier version.

    An unchanged file is not run again. A broken one raises ``InputError``, and leaves the catalog as it was.
    """
    path = Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111
    source = _read(path)
    name = f"driftlab_plugin_{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}"
    with _lock:
        known, earlier = _files.get(path, (None, ()))
        if source == known:
            return earlier
        module = types.ModuleType(name)
        module.__file__ = str(path)
        previous = sys.modules.get(name)

        def execute() -> Kinds:
            for kind in earlier:
                if kind.__module__ == name:
                    del kind.kinds[kind.kind_name()]
            # pydantic, dataclasses and pickle find a class's module by its name.
            sys.modules[name] = module
            # Not the import system, whose bytecode cache misses an edit made within a second of the last.
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
            # What it imports has registered its kinds once, and will not again.
            return tuple(kind for kind in earlier if kind.__module__ != name)

        try:
            kinds = _all_or_nothing(execute, f"the plug-in {path}", str(path))
        except InputError:
            sys.modules.pop(name, None)
            if previous:
                sys.modules[name] = previous
            raise
        _files[path] = source, kinds
        return kinds


def loaded_files() -> tuple[Path, ...]:
    """The files loaded so far, in order. Another process gets the same kinds by loading each."""
    return tuple(_files)


def load_installed() -> tuple[str, ...]:
    """Load every entry point, unless that has been done. Returns what is wrong with those that are broken."""
    from importlib.metadata import entry_points

    with _lock:
        if not _searched.is_set():
            _searched.set()
            for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
                title = f"the installed plug-in {entry.name!r} ({entry.value})"
                try:
                    _all_or_nothing(functools.partial(_enter, entry.load), title)
                except InputError as error:
                    _faults.append(str(error))
        return tuple(_faults)


def _enter(load: Callable[[], object]) -> Kinds:
    target = load()
    if isinstance(target, type) and issubclass(target, Component):
        return (register(target),)
    if not isinstance(target, types.ModuleType):
        raise TypeError("an entry point must name a module, or the class of a learner or stream")
    # The program may have imported it already.
    return tuple(kind for kind in _catalog() if f"{kind.__module__}.".startswith(f"{target.__name__}."))


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            source = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the plug-in {path}: {error.strerror or error}") from None
    if len(source) > MAX_BYTES:
        raise InputError(f"{path} is too large for a plug-in, which has at most {MAX_BYTES >> 20} MiB")
    return source


def _catalog() -> list[type[Component]]:
    return [kind for family in FAMILIES.values() for kind in family.kinds.values()]


def _all_or_nothing(load: Callable[[], Kinds], title: str, file: str = "") -> Kinds:
    """The kinds that ``load`` registers, with those that it returns as its own from before."""
    saved = {family: dict(family.kinds) for family in FAMILIES.values()}
    before = set(_catalog())
    try:
        own = load()
        kinds = tuple(kind for kind in _catalog() if kind not in before or kind in own)
        if not kinds:
            raise InputError("it registers nothing; put @driftlab.register above a PythonLearner or PythonStream")
        for kind in kinds:
            _vet(kind)
    except BaseException as error:
        for kind in set(_catalog()) - before:
            # So that a second attempt imports it, and registers its kinds, again.
            if kind.__module__.partition(".")[0] != "driftlab":
                sys.modules.pop(kind.__module__, None)
        for family, known in saved.items():
            family.kinds.clear()
            family.kinds.update(known)
        if isinstance(error, KeyboardInterrupt):
            raise
        raise InputError(f"cannot load {title}: {_fault(error, file)}") from None
    return kinds


def _vet(kind: type[Component]) -> None:
    """Find now what would otherwise fail in a picker or a form."""
    for name, field in kind.model_fields.items():
        if field.is_required():
            raise InputError(f"{kind.__name__}.{name} needs a default, as in driftlab.parameter(1, 'What it does.')")
    parameters(kind)


def _fault(error: BaseException, file: str) -> str:
    """What went wrong, and the last line of the plug-in's own that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [(frame.filename, frame.lineno) for frame in frames if frame.name == "<module>" or frame.filename == file]
    text = str(error)
    if isinstance(error, SyntaxError) and error.lineno:
        places.append((error.filename or file, error.lineno))
        text = error.msg
    if not isinstance(error, InputError):
        text = f"{type(error).__name__}: {text}".removesuffix(": ")
    own = [line for name, line in places if name == file]
    if own:
        return f"line {own[-1]}: {text}"
    return f"{places[-1][0]}, line {places[-1][1]}: {text}" if places else text
