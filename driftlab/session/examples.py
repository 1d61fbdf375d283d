"""The bundled examples, and the sessions that the window starts from."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from driftlab.core.component import did_you_mean
from driftlab.core.errors import InputError
from driftlab.core.files import RESOURCES
from driftlab.session.from_arguments import FIRST_LOOK
from driftlab.session.model import Session
from driftlab.session.storage import SUFFIX, kind_of, load

FIRST_EXAMPLE = "sea-forgetting"
_FOLDER = RESOURCES / "examples"


def example_groups() -> dict[str, list[str]]:
    """The examples' names under their headings. One that is under none comes last."""
    groups: dict[str, list[str]] = json.loads((_FOLDER / "groups.json").read_bytes())
    rest = {path.stem for path in _FOLDER.glob(f"*{SUFFIX}")}.difference(*groups.values())
    return groups | ({"More": sorted(rest)} if rest else {})


def examples() -> dict[str, Path]:
    return {name: _FOLDER / f"{name}{SUFFIX}" for names in example_groups().values() for name in names}


def load_path_or_example(name: str) -> Session:
    bundled = examples()
    if name in bundled and not Path(name).is_file():
        return load(bundled[name])
    if Path(name).stem == name and not os.path.lexists(name):
        raise InputError(f"there is no file or example called {name!r}; {did_you_mean(name, bundled)}")
    # A pipe can be read only once.
    return for_data(Path(name)) if Path(name).is_file() and kind_of(Path(name)) == "data" else load(name)


def blank() -> Session:
    return Session.from_dict({"stream": {"kind": "sea"}, "learners": [{"kind": "naive-bayes"}]})


def for_study(kind: str) -> Session:
    return Session.from_dict({"study": {"kind": kind}})


def for_data(path: Path) -> Session:
    """A first look at a data file: a baseline, a learner that never forgets, and one that does."""
    learners = [{"kind": kind} for kind in FIRST_LOOK]
    stream = {"kind": "file", "path": str(path)}
    return Session.from_dict({"title": path.name, "stream": stream, "learners": learners})


# MERGED: What the bundled examples are about, read without validating them, so that listing them takes no time.


class ExampleInfo(NamedTuple):
    name: str
    topic: str
    title: str
    notes: str
    kinds: tuple[str, ...]
    """Of its stream, learners, bounds or study, and the name of its data set."""
    form: str
    """A word on what sets it apart from a plain run, if anything does."""

    def matches(self, query: str) -> bool:
        return matches_query(query, self.name, self.topic, self.title, self.notes, self.form, *self.kinds)


def matches_query(query: str, *texts: str) -> bool:
    """Whether every word of a search is somewhere in these texts, whatever its case or hyphens."""
    whole = _folded(" ".join(texts))
    return all(word in whole for word in _folded(query).split())


def list_example_info() -> list[ExampleInfo]:
    paths, found = examples(), []
    for topic, names in example_groups().items():
        for name in names:
            raw = json.loads(paths[name].read_bytes())
            form = next((key for key in ("sweep", "study") if raw.get(key)), "")
            form = form or ("public data" if raw["stream"]["kind"] == "dataset" else "")
            kinds = tuple(dict.fromkeys(_kinds(raw)))
            found.append(ExampleInfo(name, topic, raw.get("title") or name, raw.get("notes", ""), kinds, form))
    return found


def _kinds(raw: Any) -> Iterator[str]:
    if isinstance(raw, dict) and "kind" in raw:
        yield raw["kind"]
        if raw["kind"] == "dataset" and "name" in raw:
            yield raw["name"]
    for part in raw.values() if isinstance(raw, dict) else raw if isinstance(raw, list) else ():
        yield from _kinds(part)


def _folded(text: str) -> str:
    return text.casefold().replace("-", " ").replace("’", "'")
