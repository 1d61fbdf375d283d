import json
from pathlib import Path

import pytest

import driftlab
from driftlab.session.examples import examples
from driftlab.sweeps.grid import SweepGrid
from tests.experiments import summary

RELEASE = Path(__file__).parents[1] / "samples" / "release-0.1"
OLD, NEW = (8, 9, 7.5, 9.5), (8, 9, 7, 9.5)
LEARNERS = [{"kind": "pretrained", "source": {"kind": "sea", "concept": 3}}]


def thresholds_of(session):
    return getattr(session.stream, "thresholds", None)


@pytest.mark.parametrize(("version", "expected"), [({"format": 1}, OLD), ({"format": 2}, NEW), ({}, NEW)])
def test_only_format_1_keeps_the_old_third_threshold_of_sea(version, expected):
    session = driftlab.Session.from_dict({**version, "stream": {"kind": "sea"}, "learners": LEARNERS})
    assert (session.format, session.stream.thresholds, session.learners[0].source.thresholds) == (2, expected, expected)


@pytest.mark.parametrize("axis", [{"stream.kind": ["sea", "led"]}, {"stream": [{"kind": "sea"}, {"kind": "led"}]}])
@pytest.mark.parametrize("own", ["sea", "led", "sine"])
def test_the_cells_of_a_format_1_sweep_keep_the_old_threshold(own, axis):
    raw = {"format": 1, "stream": {"kind": own, "irrelevant": 2}, "learners": LEARNERS, "sweep": axis}
    grid = SweepGrid(driftlab.Session.from_dict(raw))
    cells = [grid.session(index) for index in range(len(grid))]
    assert list(map(thresholds_of, cells)) == [OLD, None]
    keeps_settings = [kind == own and "stream.kind" in axis for kind in ("sea", "led")]
    assert [cell.stream.irrelevant == 2 for cell in cells] == keeps_settings


def test_a_file_stream_that_the_release_saved_stays_unclipped_and_a_typed_one_does_not():
    typed = {"format": 1, "stream": {"kind": "file", "path": "readings.csv"}, "learners": [{"kind": "perceptron"}]}
    assert driftlab.Session.from_dict(typed).stream.clip_outliers
    assert not driftlab.load(RELEASE / "readings.driftlab").stream.clip_outliers


def test_a_session_that_the_release_saved_predicts_as_it_did():
    stored, current = json.loads((RELEASE / "sea.json").read_bytes()), summary(driftlab.load(RELEASE / "sea.driftlab"))
    assert [row["digest"] for row in current["learners"]] == [row["digest"] for row in stored["learners"]]


def test_a_picture_that_the_release_exported_holds_its_whole_session():
    session = driftlab.load(RELEASE / "readings.png")
    assert session.to_dict() == driftlab.load(RELEASE / "readings.driftlab").to_dict()
    assert (session.notes, session.stream.path) == ("Stored by version 0.1.0.", RELEASE / "readings.csv")


def test_of_the_examples_only_the_published_table_has_its_own_thresholds():
    own = {name: thresholds_of(driftlab.load(path)) for name, path in examples().items()}
    assert {name: values for name, values in own.items() if values not in (None, NEW)} == {"voting-sea": OLD}
