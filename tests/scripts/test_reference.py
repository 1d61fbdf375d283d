import json

import pytest
from jsonschema import Draft202012Validator

from driftlab import InputError, Session, load, save
from driftlab.catalog import FAMILIES
from driftlab.session.examples import examples
from scripts.reference import ROOT, generated

SMALLEST = {"format": 1, "stream": {"kind": "sea"}, "learners": [{"kind": "naive-bayes"}]}


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def validator():
    return Draft202012Validator(read_json(ROOT / "resources" / "session.schema.json"))


@pytest.mark.parametrize("name", ["docs/reference.md", "resources/session.schema.json"])
def test_generated_file_matches_the_declarations(name):
    current = (ROOT / name).read_text(encoding="utf-8") == generated()[ROOT / name]
    assert current, f"{name} is stale: run .venv/bin/python scripts/reference.py"


def test_reference_gives_formula_citation_and_nested_parameters():
    page = generated()[ROOT / "docs" / "reference.md"]
    sea = page.partition("### `sea`")[2].partition("###")[0]
    assert "$$\ny = 1 \\text{ if } x_1 + x_2 \\leq \\theta\n$$" in sea
    assert "Street and Kim (2001)" in sea
    assert "| `noise` | number, at least 0, at most 0.5 | `0.1` |" in sea
    assert "| `drift.at` |" in sea


def test_schema_is_valid_json_schema(validator):
    Draft202012Validator.check_schema(validator.schema)


@pytest.mark.parametrize("name", examples())
def test_schema_accepts_an_example_as_bundled_and_as_saved(validator, name, tmp_path):
    validator.validate(read_json(examples()[name]))
    save(load(examples()[name]), tmp_path / "saved.driftlab")
    validator.validate(read_json(tmp_path / "saved.driftlab"))


@pytest.mark.parametrize(
    "parts",
    [
        *({"stream": {"kind": kind}} for kind in FAMILIES["stream"].kinds),
        {f"{family}s": [{"kind": kind} for kind in FAMILIES[family].kinds] for family in ("learner", "bound")},
    ],
    ids=lambda parts: parts.get("stream", {"kind": "learners and bounds"})["kind"],
)
def test_schema_accepts_every_component_with_every_value_written(validator, parts, tmp_path):
    save(Session.from_dict(SMALLEST | parts), tmp_path / "full.driftlab")
    validator.validate(read_json(tmp_path / "full.driftlab"))


@pytest.mark.parametrize(
    "change",
    [
        {"stream": {"kind": "ocean"}},
        {"stream": {"kind": "naive-bayes"}},
        {"learners": [{"kind": "dwm", "base": {"kind": "oracle"}}]},
        {"learners": [{"kind": "weighted-majority", "experts": [{"kind": "vfdt", "depth": 3}]}]},
        {"learners": [{"name": "no kind"}]},
        {"bounds": [{"kind": "hope"}]},
        {"stream": {"kind": "sea", "drift": {"when": 3}}},
        {"stream": {"kind": "sea", "noise": 0.6}},
        {"run": {"sed": 1}},
        {"colour": "red"},
    ],
    ids=str,
)
def test_schema_and_loader_both_reject_an_unknown_kind_key_or_value(validator, change):
    assert validator.is_valid(SMALLEST)
    assert not validator.is_valid(SMALLEST | change)
    with pytest.raises(InputError):
        Session.from_dict(SMALLEST | change)
