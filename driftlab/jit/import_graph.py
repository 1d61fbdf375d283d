"""Which of a package's files a module depends on, read from its import statements."""

import ast
import functools
import hashlib
from collections.abc import Iterable, Iterator
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple

_BLOCKS = "body", "orelse", "finalbody", "handlers", "cases"


class SourceFile(NamedTuple):
    module: str
    digest: str
    modified: float
    imports: tuple[tuple[str, str], ...]
    """Pairs of a module's absolute name and a name taken from it, which is empty for ``import module``."""


def dependencies(modules: Iterable[str], package: Path) -> list[SourceFile]:
    """These modules and all that they import from the package in that folder, at any depth, sorted by name.

    A package's ``__init__.py`` counts with all of its imports only where more than a submodule is taken from it.
    Otherwise everything would depend on the whole public interface.
    """
    found: dict[str, SourceFile] = {}
    waiting = list(modules)
    while waiting:
        if (name := waiting.pop()) not in found and (source := _read(name, package)):
            found[name] = source
            for module, member in source.imports:
                submodule = f"{module}.{member}"
                waiting.append(submodule if member and _read(submodule, package) else module)
    parents = {name.rsplit(".", depth)[0] for name in found for depth in range(name.count(".") + 1)}
    return sorted(source for name in parents if (source := _read(name, package)))


@functools.cache
def _read(module: str, package: Path) -> SourceFile | None:
    """None for a name that is no module of the package."""
    top, *parts = module.split(".")
    if top != package.name:
        return None
    stem = package.joinpath(*parts)
    for path, parent in ((stem / "__init__.py", module), (stem.with_suffix(".py"), module.rpartition(".")[0])):
        if path.is_file():
            text = path.read_bytes()
            try:
                imports = tuple(_imports(ast.parse(text), parent))
            except (SyntaxError, ImportError):
                # It is being edited, and cannot be imported as it is.
                imports = ()
            return SourceFile(module, hashlib.sha256(text).hexdigest(), path.stat().st_mtime, imports)
    return None


def _imports(node: ast.AST, parent: str) -> Iterator[tuple[str, str]]:
    """Only statements are visited, which is several times quicker than ``ast.walk``."""
    if isinstance(node, ast.Import):
        yield from ((alias.name, "") for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), parent)
        yield from ((module, alias.name) for alias in node.names)
    for block in _BLOCKS:
        for statement in getattr(node, block, ()):
            yield from _imports(statement, parent)
