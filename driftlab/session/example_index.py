"""What the bundled examples are about, read without validating them, so that listing them takes no time."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from driftlab.session.examples import example_groups, examples


class Synopsis(NamedTuple):
    name: str
    topic: str
    title: str
    notes: str
    kinds: tuple[str, ...]
    """Of its stream, learners, bounds or study, and the name of its data set."""
    form: str
    """A word on what sets it apart from a plain run, if anything does."""

    def matches(self, query: str) -> bool:
        return mentions(query, self.name, self.topic, self.title, self.notes, self.form, *self.kinds)


def mentions(query: str, *texts: str) -> bool:
    """Whether every word of a search is somewhere in these texts, whatever its case or hyphens."""
    whole = _folded(" ".join(texts))
    return all(word in whole for word in _folded(query).split())


def synopses() -> list[Synopsis]:
    paths, found = examples(), []
    for topic, names in example_groups().items():
        for name in names:
            raw = json.loads(paths[name].read_bytes())
            form = next((key for key in ("sweep", "study") if raw.get(key)), "")
            form = form or ("public data" if raw["stream"]["kind"] == "dataset" else "")
            kinds = tuple(dict.fromkeys(_kinds(raw)))
            found.append(Synopsis(name, topic, raw.get("title") or name, raw.get("notes", ""), kinds, form))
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
