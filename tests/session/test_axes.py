import json

import jsonschema
import pytest

from driftlab import InputError, Session, load, save
from driftlab.session import edits
from driftlab.session.json_schema import json_schema
from tests.experiments import experiment


def swept(sweep):
    return edits.with_sweep(experiment("majority", "dwm"), sweep)


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"learners.1.perod": [1]}, r"sweep.learners\[1\].perod: unknown key; did you mean 'period'"),
        ({"learners.2.period": [1]}, r"sweep.learners\[2\]: there is no such entry"),
        ({"run.seed": 1}, "sweep.run.seed: must be a list"),
        ({"run.seed": []}, "one value or more"),
        ({"run.seed": [1, 2, 1]}, "has the value 1 twice"),
        ({"run.budget": [float("nan")]}, "nan is not a value"),
        ({"learners.1.period": [1], "learners[1].period": [2]}, "varied twice"),
        ({"sweep": [{}]}, "not a path that can vary"),
        ({"": [1]}, "not a path that can vary"),
        (["run.seed"], "must be an object"),
        ({"run.seed": list(range(101)), "run.delay": list(range(100))}, "at most 10,000 cells, not 10,100"),
        ({f"run.{name}": [1] for name in "abcdefghi"}, "at most 8 paths"),
    ],
)
def test_a_bad_sweep_is_refused_with_its_place(sweep, message):
    with pytest.raises(InputError, match=message):
        swept(sweep)


def test_a_session_without_a_sweep_is_written_without_the_key():
    assert "sweep" not in swept({}).to_dict()
    assert swept(None) == experiment("majority", "dwm")


def test_a_sweep_is_saved_in_order_and_its_files_move_with_the_session(tmp_path):
    sweep = {"stream": [{"kind": "file", "path": "a.csv"}], "stream.labels": ["b.csv", None], "run.seed": [2, 1]}
    session = Session.from_dict({**experiment().to_dict(), "sweep": sweep}, tmp_path)
    assert session.sweep[1].values == (str(tmp_path / "b.csv"), None)
    save(session, path := tmp_path / "one.driftlab")
    assert list(json.loads(path.read_text())["sweep"].items()) == list(sweep.items())
    jsonschema.validate(json.loads(path.read_text()), json_schema())
    assert load(path) == session


def test_axes_are_renumbered_with_their_learner_and_are_removed_with_it():
    def paths(edited):
        return [axis.path for axis in edited.sweep]

    session = swept({"learners.1.period": [1, 2], "run.seed": [1, 2]})
    assert paths(edits.remove(session, ("learners", 0))) == ["learners.0.period", "run.seed"]
    assert paths(edits.duplicate(session, ("learners", 0))) == ["learners.2.period", "run.seed"]
    assert paths(edits.duplicate(session, ("learners", 1))) == ["learners.1.period", "run.seed"]
    assert paths(edits.remove(session, ("learners", 1))) == ["run.seed"]
    assert paths(edits.assign_text(session, "learners.1.kind=no-change")) == ["run.seed"]
    assert paths(edits.assign_text(session, "sweep=null")) == []


def test_varying_a_path_again_replaces_its_values_in_place():
    session = edits.with_axes(swept({"learners.1.period": [1], "run.seed": [1]}), {"learners[1].period": [5, 6]})
    assert [axis.values for axis in session.sweep] == [(5, 6), (1,)]
