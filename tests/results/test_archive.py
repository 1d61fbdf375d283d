import functools
import operator
import struct
import tracemalloc
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from driftlab import InputError
from driftlab.charts.csv_export import curves_csv
from driftlab.charts.panels import figure_charts
from driftlab.results import archive
from driftlab.results.layout import DOCUMENT
from driftlab.results.serialisers import ArrayReader
from tests.experiments import experiment, vote

SESSION = experiment("dwm", vote("majority", "no-change"), bounds=[{"kind": "window-confidence", "m": 9}], length=60)
ODD_VALUES = [None, True, -1, 0, 1, 7, 2**61, 10**30, 1e308, "nan", "", "int64", "\ud800", [], [2**40] * 2, [0, 0], {}]


@pytest.fixture
def stored(store):
    return store(SESSION)


@pytest.fixture(scope="module")
def target(store):
    """One file for all the examples of a property, and its bytes when whole."""
    stored = store(SESSION)
    return stored, stored.file.read_bytes()


def places(raw, place=()):
    for key, part in raw.items() if isinstance(raw, dict) else enumerate(raw) if isinstance(raw, list) else ():
        yield (*place, key)
        yield from places(part, (*place, key))


@settings(max_examples=80)
@given(st.data())
def test_damaged_bytes_give_the_same_result_or_a_message(target, data):
    stored, whole = target
    start = data.draw(st.integers(0, len(whole)) | st.integers(len(whole) - 200, len(whole)))
    end = data.draw(st.sampled_from([start, start + 1, start + 4, len(whole)]))
    stored.file.write_bytes(whole[:start] + data.draw(st.binary(max_size=4)) + whole[end:])
    try:
        assert stored.load(SESSION).result.to_dict() == stored.result.to_dict()
    except InputError as error:
        assert stored.file.name in str(error)


@settings(max_examples=120)
@given(st.data())
def test_any_wrong_value_gives_a_result_that_can_be_drawn_or_a_message(target, data):
    stored, whole = target
    stored.file.write_bytes(whole)
    document = stored.document()
    *way, key = data.draw(st.sampled_from([place for place in places(document) if place[0] != "session"]))
    holder = functools.reduce(operator.getitem, way, document)
    holder[key] = data.draw(st.sampled_from(ODD_VALUES))
    if data.draw(st.integers(0, 9)) == 0:
        del holder[key]
    stored.rewrite(document)
    try:
        loaded = stored.load(SESSION)
    except InputError as error:
        assert stored.file.name in str(error)
    else:
        assert curves_csv(figure_charts(loaded.result))


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        ("format", 2, "newer format 2"),
        ("result.scored.shape", [2**30, 2**30], "more than the file holds"),
        ("result.scored.shape", [5, 1], "result.scored: must have the shape"),
        ("result.scored.type", "object", "result.scored.type: must be 'bool', .*, not 'object'"),
        ("result.learners.0.members.held.shape", [3], r"result.learners\[0\].members.held: has the shape"),
        ("result.learners.0.mistakes.shape", [5, 1], r"result.learners\[0\].mistakes: must have the shape"),
        ("result.learners", [], "not as many as the session's"),
        ("result.bounds.0.reading.terms", {}, "do not fit its session"),
        ("result.warnings", ["\ud800"], r"result.warnings\[0\]: is not valid Unicode text"),
        ("result.examples", True, "result.examples: must be a whole number"),
        ("result.learners.0.regrets", {"x": None}, r"result.learners\[0\].regrets.x"),
        ("revisions.stream:sea", -1, "revisions.stream:sea: must be text, or a whole number from 0 up"),
        ("checksums", [None], "checksums: are not as many as the session's data files"),
        ("session.learners.0.kind", "os.system", "unknown learner"),
    ],
)
def test_an_invalid_value_is_named(stored, place, value, cause):
    document = stored.document()
    *way, key = (int(part) if part.isdecimal() else part for part in place.split("."))
    functools.reduce(operator.getitem, way, document)[key] = value
    stored.rewrite(document)
    with pytest.raises(InputError, match=cause):
        stored.load()


@pytest.mark.parametrize(("declared", "cause"), [(2**31, "the limit is 1,024 MiB"), (100, "damaged")])
def test_a_bomb_is_not_unpacked_whatever_size_it_declares(stored, declared, cause):
    stored.rewrite(arrays=bytes(30 << 20), method=zipfile.ZIP_DEFLATED)
    content = bytearray(stored.file.read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\1\2") + 24, declared)
    stored.file.write_bytes(content)
    tracemalloc.start()
    with pytest.raises(InputError, match=cause):
        stored.load(SESSION)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 << 20


def test_arrays_that_overlap_or_texts_that_swell_are_refused(stored):
    document = stored.document()
    whole = {"type": "int64", "shape": [2**17], "offset": 0}
    for columns in (dict.fromkeys(map(str, range(20)), whole), {"names": ["x" * 3000, *[""] * 3000]}):
        document["result"]["tables"] = {"table": columns}
        stored.rewrite(document, stored.members()["arrays.bin"].ljust(2**20))
        with pytest.raises(InputError, match=r"tables\.table\.\w+: is more than the file holds"):
            stored.load()


@pytest.mark.parametrize("key", ["warnings", "learners", "tables"])
def test_only_the_first_of_many_invalid_entries_is_reported(stored, key):
    document = stored.document()
    document["result"][key] = dict.fromkeys(map(str, range(1000)), 0) if key == "tables" else [0] * 1000
    with pytest.raises(ValidationError) as caught:
        DOCUMENT.validate_python(document, context=ArrayReader(stored.members()["arrays.bin"]))
    assert caught.value.error_count() == 1


def test_results_that_could_not_be_read_back_are_not_written(stored, monkeypatch):
    before = stored.file.read_bytes()
    monkeypatch.setattr(archive, "MAX_ARRAY_BYTES", 100)
    with pytest.raises(InputError, match="the limit is"):
        stored.save()
    assert stored.file.read_bytes() == before


@pytest.mark.parametrize("content", [b"", b"my notes", b"PK\5\6" + bytes(18)])
def test_somebody_elses_file_is_neither_read_nor_replaced(stored, content):
    stored.file.write_bytes(content)
    for use in (stored.load, stored.save):
        with pytest.raises(InputError, match="not a results file of driftlab's"):
            use()
    assert stored.file.read_bytes() == content


def test_truncated_results_are_replaced_but_newer_ones_are_not(stored):
    stored.file.write_bytes(stored.file.read_bytes()[:500])
    with pytest.raises(InputError, match="damaged or truncated"):
        stored.load()
    stored.save()
    stored.rewrite(stored.document() | {"format": 2})
    with pytest.raises(InputError, match="left alone: it has the newer format"):
        stored.save()
    assert stored.document()["format"] == 2
