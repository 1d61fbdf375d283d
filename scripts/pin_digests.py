"""``.venv/bin/python -m scripts.pin_digests`` lists the kinds whose results differ from their pinned digests.

It pins them anew, with any new kind or case, if the ``revision`` of each has been raised. Otherwise it writes nothing,
and exits with status 1. The cases run interpreted, unless ``NUMBA_DISABLE_JIT=0``. To pin another checkout's results,
run ``PYTHONPATH=CHECKOUT:. .venv/bin/python -P -m scripts.pin_digests``.
"""

import argparse
import json
import os
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from driftlab import InputError, Session
from driftlab.catalog import FAMILIES
from tests.digest_cases import Case, cases, write_files

PINS = Path(__file__).parents[1] / "tests" / "samples" / "pinned-digests.json"
LIBRARIES = "river", "scikit-learn"

Pin = dict[str, Any]
"""A kind's ``revision``, and its ``digests`` by case."""


class Comparison(NamedTuple):
    pin: Pin
    """Today's."""
    differing: list[str]
    refused: bool


def all_kinds() -> list[str]:
    return [f"{name}:{kind}" for name, family in FAMILIES.items() for kind in family.kinds]


def compare(key: str, pinned: Pin, folder: Path, causes: set[str]) -> Comparison:
    """A case that holds one of the ``causes`` may differ without a new revision of this kind."""
    family, _, kind = key.partition(":")
    revision = _revision(key)
    digests, differing, unexplained = {}, [], False
    for name, case in cases(family, kind, folder).items():
        before, now = pinned["digests"].get(name), _digest(case)
        if key == "stream:dataset":
            now = now or before
        if now:
            digests[name] = now
        if before and now != before:
            differing.append(name)
            unexplained |= not (causes and causes & _kinds_in(case))
    refused = revision < pinned["revision"] or (unexplained and revision == pinned["revision"])
    return Comparison({"revision": revision, "digests": digests}, differing, refused)


def _revision(key: str) -> int:
    family, _, kind = key.partition(":")
    # A checkout of release 0.1 has no revisions.
    return getattr(FAMILIES[family].kinds[kind], "revision", 1)


def _digest(case: Case) -> str | None:
    try:
        return case.digest(Session.from_dict(case.session))
    except InputError:
        return None


def _kinds_in(case: Case) -> set[str]:
    from driftlab.session.revisions import revisions_of

    return set(revisions_of(Session.from_dict(case.session)))


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", nargs="*", metavar="FAMILY:KIND", help="write nothing, and try these kinds or all")
    parser.add_argument(
        "--caused-by",
        nargs="+",
        default=[],
        metavar="FAMILY:KIND",
        help="raised kinds that alone explain the differences in other kinds' cases that hold them",
    )
    options = parser.parse_args(arguments)
    stored = json.loads(PINS.read_bytes()) if PINS.exists() else {"libraries": {}, "kinds": {}}
    pins, versions = stored["kinds"], {name: version(name) for name in LIBRARIES}
    for key in {*options.caused_by, *(options.check or ())} - set(all_kinds()):
        parser.error(f"there is no {key}; name a kind as in learner:naive-bayes")
    for key in options.caused_by:
        if key not in pins or _revision(key) <= pins[key]["revision"]:
            parser.error(f"the revision of {key} has not been raised")
    upgraded = {f"library:{name}" for name, then in stored["libraries"].items() if then != versions[name]}

    refused = unpinned = False
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder))
        for key in options.check or all_kinds():
            pinned = pins.get(key, {"revision": 0, "digests": {}})
            pins[key], differing, refusal = compare(key, pinned, Path(folder), {*options.caused_by, *upgraded})
            notes = [f"differs in {', '.join(map(repr, differing))}"] if differing else []
            if refusal:
                notes.insert(0, f"REFUSED, raise its revision to {pinned['revision'] + 1}")
            elif pins[key]["revision"] != pinned["revision"] or pins[key]["digests"].keys() != pinned["digests"].keys():
                notes.insert(0, f"new pins at revision {pins[key]['revision']}")
                unpinned = True
            refused |= refusal
            if notes:
                print(f"{key}: {'; '.join(notes)}", flush=True)
    if refused or options.check is not None:
        return int(refused or unpinned)
    kinds = {key: pins[key] for key in all_kinds()}
    PINS.write_text(json.dumps({"libraries": versions, "kinds": kinds}, indent=1) + "\n", encoding="utf-8")
    return 0


if __name__ == "__main__":
    os.environ.setdefault("NUMBA_DISABLE_JIT", "1")
    sys.exit(main())
