import os
import sys

import pytest

import driftlab
from driftlab import InputError
from driftlab.learners.core.base import Learner
from driftlab.plugins import load_file, load_installed, loaded_files
from driftlab.session.edits import with_sweep
from driftlab.session.revalidate import revalidate
from tests.experiments import experiment, python, summary, vote
from tests.plugin_files import RECENT_MEAN, SEASONS, constant, install, written

pytestmark = pytest.mark.usefixtures("own_catalog")


def test_the_shipped_plug_ins_run_alone_and_within_an_ensemble():
    driftlab.load_plugin(RECENT_MEAN)
    driftlab.load_plugin(SEASONS)
    learners = "majority", "recent-mean", vote("recent-mean", "majority")
    found = summary(experiment(*learners, stream={"kind": "seasons", "period": 400}, length=1000))
    baseline, *errors = (learner["error"] for learner in found["learners"])
    assert max(errors) < baseline / 2
    assert found["stream"]["drifts"] == [400, 800]
    assert loaded_files() == (RECENT_MEAN.resolve(), SEASONS.resolve())


def test_a_changed_file_replaces_its_kinds_and_an_unchanged_one_is_not_run_again(tmp_path):
    first = load_file(path := written(tmp_path, constant("one")))
    assert load_file(path) == first
    load_file(written(tmp_path, constant("one", default=1)))
    assert experiment("one").learners[0].answer == 1
    load_file(written(tmp_path, constant("two")))
    assert "one" not in Learner.kinds and "two" in Learner.kinds
    assert loaded_files() == (path,)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (constant("half") + "def broken(:\n", "line 11: SyntaxError"),
        (constant("half") + "def f():\n    1 / 0\nf()\n", "line 12: ZeroDivisionError"),
        (constant("half") + "import absent_module\n", "line 11: ModuleNotFoundError"),
        (constant("half") + "raise SystemExit(3)\n", "line 11: SystemExit: 3"),
        (constant("half") + constant("dwm"), "line 16: ValueError: there is already a learner called 'dwm'"),
        (constant("half") + "driftlab.register(Model)\n", "line 11: TypeError: register takes a subclass"),
        (constant("half", default=7), "the default of Constant.answer is not allowed"),
        (constant("half", default="..."), "Constant.answer needs a default"),
        ("import typing\n" + constant("half").replace(": int", ": typing.Literal[0, 1]"), "needs words"),
        ("x = 1\n", "it registers nothing"),
        ("\0", "null bytes"),
    ],
    ids=lambda value: value[-24:].replace("\0", "null"),
)
def test_a_broken_file_says_where_and_leaves_its_earlier_version_in_place(tmp_path, source, message):
    path = written(tmp_path, constant())
    load_file(path)
    before = dict(Learner.kinds)
    with pytest.raises(InputError, match=message) as refusal:
        load_file(written(tmp_path, source))
    assert str(path) in str(refusal.value)
    assert Learner.kinds == before
    assert sys.modules[before["constant"].__module__].Constant is before["constant"]


def test_two_files_cannot_have_one_kind(tmp_path):
    load_file(written(tmp_path, constant()))
    with pytest.raises(InputError, match="already a learner called 'constant'"):
        load_file(written(tmp_path, constant(), "other.py"))


@pytest.mark.parametrize("name", ["absent.py", "."])
def test_a_file_that_cannot_be_read_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="cannot read the plug-in"):
        load_file(tmp_path / name)


def test_kinds_from_a_module_that_a_file_imports_survive_a_failure_and_a_reload(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    written(tmp_path, constant(), "imported_by_plug_in.py")
    with pytest.raises(InputError):
        load_file(written(tmp_path, "import imported_by_plug_in\n1 / 0"))
    assert "constant" not in Learner.kinds
    for ending in ("", "# edited"):
        assert load_file(written(tmp_path, f"import imported_by_plug_in\n{ending}")) == (Learner.kinds["constant"],)


def test_a_session_cannot_name_a_file_and_is_told_how_to_load_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    written(tmp_path, constant("mine"))
    for kind in ("mine", "mine.py", "mine:Constant"):
        with pytest.raises(InputError, match=r"unknown learner .* --plugin FILE"):
            experiment(kind)
    assert "mine" not in sys.modules and not loaded_files()


def test_entry_points_are_found_when_needed_and_a_broken_one_costs_only_itself(tmp_path, monkeypatch):
    install(
        tmp_path,
        broken=("broken_entry", constant("half") + "1 / 0\n"),
        by_class=("class_entry:Constant", constant("by-class").replace("@driftlab.register\n", "")),
        by_module=("module_entry", constant("by-module")),
        empty=("empty_entry", ""),
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert experiment("by-class", "by-module").names == ["by-class", "by-module"]
    broken, empty = load_installed()
    assert "'broken'" in broken and "broken_entry.py, line 11: ZeroDivisionError" in broken
    assert "registers nothing" in empty
    with pytest.raises(InputError, match=r"unknown learner 'half'.*ZeroDivisionError"):
        experiment("half")


def test_nothing_is_imported_for_entry_points_or_adapters_until_it_is_needed(tmp_path, monkeypatch):
    install(tmp_path, mine=("lazy_entry", constant()))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), *sys.path]))
    script = """
import sys, driftlab, driftlab.cli
for kinds in (["river", "sklearn"], ["constant"]):
    driftlab.Session.from_dict({"stream": {"kind": "sea"}, "learners": [{"kind": kind} for kind in kinds]})
    print(sorted({"lazy_entry", "river", "sklearn", "polars", "pandas"} & set(sys.modules)))
"""
    assert python("-c", script).splitlines() == ["[]", "['lazy_entry']"]


def test_after_a_reload_a_session_loses_the_values_and_axes_that_no_longer_fit(tmp_path):
    load_file(written(tmp_path, constant()))
    session = with_sweep(experiment("constant"), {"learners.0.answer": [0, 1], "run.seed": [1, 2]})
    load_file(written(tmp_path, constant(field="guess")))
    refitted, dropped = revalidate(session)
    assert dropped == ["learners[0].answer", "sweep.learners.0.answer"]
    assert refitted.to_dict()["sweep"] == {"run.seed": [1, 2]} and refitted.learners[0].guess == 0
