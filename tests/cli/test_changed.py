import json
from pathlib import Path

import pytest

import driftlab
from driftlab.session.storage import save
from tests.experiments import experiment

DETECTING = {"kind": "reset-on-drift", "name": "watch", "detector": {"kind": "ddm"}, "base": {"kind": "naive-bayes"}}


@pytest.fixture
def session(command):
    made = experiment("majority", DETECTING, stream={"kind": "sine", "drift": {"at": [400]}}, length=800)
    save(made, "s.driftlab")
    return made


@pytest.fixture
def data(command):
    rows = (f"{2000 + row},{row * 37 % 101 + 50 * (row >= 150)},{'ab'[row * 7 % 11 % 2]}\n" for row in range(300))
    Path("d.csv").write_text("year,<b>&\x1b,y\n" + "".join(rows))


def test_a_data_file_is_compared_with_its_clock_and_names_stay_text(command, data):
    ended = command("changed", "d.csv", "--before", ":150", "--after", "150:", "--set", "stream.time=year")
    assert ended.status == 0 and "Before: 0 to 150 (2000 to 2149)" in ended.out and "Inputs: moved" in ended.out
    assert "All figures are estimates" in ended.out and "\x1b" not in ended.out + ended.err
    assert "year is left out, since it is the time" in ended.err


def test_an_alarm_and_a_known_change_give_periods_around_themselves(command, session):
    number = 1 + sum(step <= 400 for step in driftlab.run(session).to_dict()["learners"][1]["alarms"])
    ended = command("changed", "s.driftlab", "--alarm", str(number), "--learner", "watch", "--json")
    found = json.loads(ended.out)
    assert found["verdict"] == "rule" and found["before"]["end"] <= 400 < found["after"]["start"]
    assert "An alarm chose the periods" in ended.err
    found = json.loads(command("changed", "s.driftlab", "--drift", "1", "--json").out)
    assert (found["after"], found["rule"]["moved"]) == ({"start": 400, "end": 800, "rows": 400, "times": None}, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--before 0:100", "give both --before and --after"),
        ("--alarm 1 --drift 1", "or else --drift"),
        ("--before 0-100 --after 100:", "--before takes two whole numbers"),
        ("--before 0:100 --after 100:900", "not within the stream's 800"),
        ("--drift 2", "the stream has 1"),
        ("--alarm 99", "no alarm number 99"),
        ("--alarm 1 --learner wach", "watch"),
        ("--learner watch", "needs --alarm"),
        ("--png nowhere/f.png", "there is no folder"),
    ],
)
def test_bad_input_names_its_cause(command, session, arguments, cause):
    ended = command("changed", "s.driftlab", *arguments.split())
    assert (ended.status, ended.out) == (2, "") and cause in ended.err


def test_a_study_and_a_session_without_detectors_are_refused(command, data):
    assert "which has no stream" in command("changed", "boosting").err
    assert "no learner of this session raises alarms" in command("changed", "d.csv", "--alarm", "1").err
