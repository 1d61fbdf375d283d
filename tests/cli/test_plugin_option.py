import json

import pytest

from driftlab.learners.core.base import Learner
from tests.plugin_files import RECENT_MEAN, SEASONS, constant, install, written

pytestmark = pytest.mark.usefixtures("own_catalog")

LEARNER, STREAM = ["--plugin", str(RECENT_MEAN)], [f"--plugin={SEASONS}"]


@pytest.fixture
def session(tmp_path):
    raw = {"format": 1, "stream": {"kind": "seasons"}, "learners": [{"kind": "recent-mean"}], "run": {"length": 200}}
    return str(written(tmp_path, json.dumps(raw), "own.driftlab"))


@pytest.mark.parametrize(("before", "after"), [([], LEARNER + STREAM), (LEARNER + STREAM, []), (STREAM, LEARNER)])
def test_plug_ins_are_named_before_or_after_the_command(command, session, before, after):
    ended = command(*before, "run", session, "--json", *after)
    assert ended.status == 0 and json.loads(ended.out)["learners"][0]["error"] < 0.3


def test_without_them_the_session_is_refused_with_advice(command, session):
    ended = command("run", session)
    assert ended.status == 2 and "--plugin FILE" in ended.err


def test_their_kinds_are_listed_and_exported(command, session):
    assert "Recent mean" in command("list", *LEARNER).out
    assert command("export", session, "-", "--format", "csv", *STREAM).out.startswith("temperature,wind,class\n")


@pytest.mark.parametrize(
    ("arguments", "opened"),
    [
        (LEARNER, None),
        ([*LEARNER, "sea-forgetting"], "sea-forgetting"),
        (["sea-forgetting", *LEARNER], "sea-forgetting"),
    ],
)
def test_the_window_opens_with_them(command, monkeypatch, arguments, opened):
    seen = []
    monkeypatch.setattr("driftlab.gui.qt_check.require_qt", lambda display: None)
    monkeypatch.setattr(
        "driftlab.gui.app.application.open_window", lambda file: seen.append((file, set(Learner.kinds)))
    )
    assert command(*arguments).status == 0
    assert seen[0][0] == opened and "recent-mean" in seen[0][1]


def test_a_broken_or_unnamed_file_is_bad_input(command, tmp_path):
    ended = command("list", "--plugin", str(written(tmp_path, "\n1 / 0")))
    assert ended.status == 2 and "mine.py: line 2: ZeroDivisionError" in ended.err and not ended.out
    assert "requires an argument" in command("--plugin").err


def test_the_list_has_installed_plug_ins_and_warns_of_a_broken_one(command, tmp_path, monkeypatch):
    install(tmp_path, good=("listed_entry", constant()), bad=("unlisted_entry", "def ("))
    monkeypatch.syspath_prepend(tmp_path)
    ended = command("list", "--json")
    assert ended.status == 0 and json.loads(ended.out)["learners"][-1]["kind"] == "constant"
    assert "unlisted_entry.py, line 1: SyntaxError" in ended.err
