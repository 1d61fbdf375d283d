import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
NEEDED = list(map(Requirement, PROJECT["dependencies"]))
EXTRAS = [Requirement(text) for extra in PROJECT["optional-dependencies"].values() for text in extra]
LOCKED = list(map(Requirement, (ROOT / "requirements.lock").read_text(encoding="utf-8").splitlines()))


def test_every_locked_version_is_within_its_declared_range():
    for declared in (*NEEDED, *EXTRAS):
        pins = [pin.version for one in LOCKED if one.name == canonicalize_name(declared.name) for pin in one.specifier]
        assert pins and all(pin in declared.specifier for pin in pins), declared


def test_every_dependency_has_both_ends():
    assert [str(one) for one in NEEDED if {end.operator for end in one.specifier} != {">=", "<"}] == []


def test_numba_is_allowed_only_in_the_releases_whose_internals_were_checked():
    [numba] = (one.specifier for one in NEEDED if one.name == "numba")
    assert [minor for minor in range(200) if f"0.{minor}.1" in numba] == [68]
