import json
from pathlib import Path

import pytest

import driftlab
from tests.experiments import experiment


@pytest.fixture
def saved(command):
    driftlab.save(experiment("majority", "no-change"), "a.driftlab")


def test_kept_results_are_printed_and_drawn_with_no_run(command, saved, monkeypatch):
    first = command("run", "a.driftlab", "--keep", "--json", "--csv", "one.csv")
    monkeypatch.setattr("driftlab.cli.running.run", None)
    assert command("run", "a.driftlab", "--kept", "--json", "--csv", "two.csv") == first
    assert first.status == 0 and Path("one.csv").read_text() == Path("two.csv").read_text()
    renamed = command("run", "a.driftlab", "--kept", "--set", "learners.0.name=Mine")
    assert "Mine" in renamed.out and not renamed.err


def test_keep_as_saves_the_session_that_was_run_and_stale_results_say_so(command, saved):
    assert command("run", "a.driftlab", "--set", "run.seed=9", "--keep-as", "b.driftlab").status == 0
    assert driftlab.load("b.driftlab").run.seed == 9 and not command("run", "b.driftlab", "--kept").err
    driftlab.save(experiment("dwm"), "b.driftlab")
    status, out, err = command("run", "b.driftlab", "--kept", "--json")
    assert status == 0 and "stale" in err and "stale" in json.loads(out)["warnings"][0]
    assert [learner["name"] for learner in json.loads(out)["learners"]] == ["majority", "no-change"]


def test_a_failure_to_keep_does_not_lose_the_table(command, saved, monkeypatch):
    monkeypatch.setattr("driftlab.results.archive.MAX_ARRAY_BYTES", 1)
    status, out, err = command("run", "a.driftlab", "--keep")
    assert status == 2 and "no-change" in out and "limit" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a.driftlab --kept", "no results are kept"),
        ("sea-forgetting --keep", "use --keep-as"),
        ("a.driftlab --keep --set run.seed=2", "use --keep-as"),
        ("a.driftlab --keep --kept", "only one of"),
        ("a.driftlab --keep --until 5", "only one of"),
        ("a.driftlab --keep-as data.csv", "ends in .driftlab"),
        ("a.driftlab --keep-as no/b.driftlab", "there is no folder"),
        ("a.driftlab --keep-as theirs.driftlab", "left alone"),
    ],
)
def test_what_cannot_be_done_is_refused_before_the_run(command, saved, monkeypatch, arguments, cause):
    Path("theirs.driftlab-results").write_text("notes")
    monkeypatch.setattr("driftlab.cli.running.run", None)
    status, out, err = command("run", *arguments.split())
    assert (status, out) == (2, "") and cause in err
