import errno
import os
from pathlib import Path

import pytest

import driftlab
from driftlab.charts.tables import learner_rows
from driftlab.gui.common.dialogs import Answer
from driftlab.results import store
from driftlab.session.edits import assign_text
from tests.experiments import experiment, labels_file

SESSION = experiment("majority", "no-change")
STUDY = driftlab.Session.from_dict({"study": {"kind": "model-selection", "trials": 3}})
OPTION = "Keep results when saving"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.driftlab"


@pytest.fixture
def keeper(user):
    user.menu("File")[OPTION].trigger()
    return user


def save(user, dialogs, path):
    dialogs.will_answer(path)
    user.command("save-as")
    user.wait(lambda: not user.window.file_actions.results_saver.busy)


def reopen(launch, path):
    """Returns the user of another window, and a list that fills with the runs that it starts."""
    user, runs = launch(), []
    user.set_speed(None)
    user.window.runner.about_to_start.connect(lambda: runs.append(user.session))
    user.drop(path)
    user.wait(lambda: user.phase == "finished")
    return user, runs


def test_nothing_is_kept_unless_asked_and_the_choice_is_remembered(user, launch, dialogs, path):
    user.run(SESSION)
    save(user, dialogs, path)
    assert not store.has_results(path)
    user.menu("File")[OPTION].trigger()
    assert launch().menu("File")[OPTION].isChecked()


@pytest.mark.parametrize("session", [SESSION, STUDY], ids=["experiment", "study"])
def test_reopening_shows_the_results_with_no_run(keeper, launch, dialogs, path, session):
    result = keeper.run(session)
    save(keeper, dialogs, path)
    assert "with the results in a.driftlab-results" in keeper.texts()
    user, runs = reopen(launch, store.results_path(path))
    assert (runs, user.result.to_dict(), user.window.document.path) == ([], result.to_dict(), path)
    assert user.window.workspace.run_controls.state.text().startswith("Saved results")
    assert not user.window.runner.stale and not user.window.isWindowModified()
    save(user, dialogs, copy := path.with_name("copy.driftlab"))
    assert store.load_results(session, copy).result.to_dict() == result.to_dict()


def test_the_whole_run_is_kept_wherever_the_scrubber_is(keeper, dialogs, path):
    result = keeper.run(SESSION)
    keeper.window.runner.seek(100)
    keeper.wait(lambda: keeper.result.examples == 100)
    save(keeper, dialogs, path)
    assert store.load_results(SESSION, path).result.to_dict() == result.to_dict()


def test_a_run_that_is_saved_on_the_way_is_kept_at_its_end(keeper, dialogs, path):
    keeper.run_slowly(SESSION)
    save(keeper, dialogs, path)
    assert not store.has_results(path)
    keeper.set_speed(None)
    keeper.wait(lambda: "with the results" in keeper.texts())
    assert store.load_results(SESSION, path).result.examples == 400


def test_results_of_an_edited_session_are_shown_as_stale_until_the_edit_is_taken_back(keeper, launch, dialogs, path):
    keeper.run(SESSION)
    save(keeper, dialogs, path)
    keeper.type("run.seed", "2")
    keeper.command("save")
    assert "Saved without results" in keeper.texts()
    user, runs = reopen(launch, path)
    assert not runs and "The experiment has changed" in user.texts()
    user.type("run.seed", "1")
    assert not user.window.runner.stale


def test_results_of_changed_data_stay_stale_until_a_run(keeper, launch, dialogs, path):
    keeper.run(experiment(stream=labels_file(path.parent, "ab" * 9)))
    save(keeper, dialogs, path)
    labels_file(path.parent, "abb" * 9)
    keeper.command("save")
    keeper.wait(lambda: not keeper.window.file_actions.results_saver.busy)
    user, runs = reopen(launch, path)
    user.type("title", "Renamed")
    assert not runs and user.window.runner.stale and "stale: labels.csv changed after the run" in user.texts()
    assert user.run().examples == 27 and "stale" not in user.texts(user.window.header)


def test_damaged_results_are_explained_and_the_session_runs(keeper, launch, dialogs, path):
    keeper.run(SESSION)
    save(keeper, dialogs, path)
    store.results_path(path).write_bytes(store.results_path(path).read_bytes()[:-40])
    user, runs = reopen(launch, path)
    assert runs == [SESSION] and "damaged or truncated" in user.texts()


def test_results_that_arrive_after_another_session_was_opened_are_dropped(keeper, dialogs, path):
    keeper.run(SESSION)
    save(keeper, dialogs, path)
    keeper.window.file_actions.open(path)
    keeper.start(assign_text(SESSION, "run.seed=3"))
    keeper.wait(lambda: not keeper.window.file_actions.results_saver.busy)
    assert keeper.result is None


def test_a_window_whose_results_could_not_be_kept_stays_open_to_say_so(keeper, dialogs, path):
    store.results_path(path).write_text("my notes")
    keeper.run(SESSION)
    keeper.type("title", "Mine")
    dialogs.will_answer(Answer.Save, path)
    assert not keeper.window.close()
    assert "its results were not:" in keeper.texts() and store.results_path(path).read_text() == "my notes"
    assert keeper.window.close()


def test_a_read_only_folder_leaves_both_files_and_the_user_told(keeper, dialogs, path, monkeypatch):
    keeper.run(SESSION)
    save(keeper, dialogs, path)
    before, real = [file.read_bytes() for file in (path, store.results_path(path))], Path.open

    def refuse(file, mode="r", *others, **options):
        if file.parent == path.parent and "r" not in mode:
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        return real(file, mode, *others, **options)

    keeper.type("run.seed", "2")
    keeper.run()
    monkeypatch.setattr(Path, "open", refuse)
    keeper.command("save")
    assert os.strerror(errno.EACCES) in keeper.texts() and keeper.window.isWindowModified()
    assert [file.read_bytes() for file in (path, store.results_path(path))] == before


def test_results_of_an_older_revision_are_marked_until_they_are_run_again(keeper, launch, dialogs, path, revise):
    keeper.run(SESSION)
    save(keeper, dialogs, path)
    before = store.results_path(path).read_bytes()
    revise("learner:majority")
    user, runs = reopen(launch, path)
    assert not runs and "the learner majority (revision 1, now 2) changed after the run" in user.texts()
    assert [row.cells[-1].text for row in learner_rows(user.result)] == ["Outdated: the code of majority changed", ""]
    user.command("save")
    user.wait(lambda: not user.window.file_actions.results_saver.busy)
    assert store.results_path(path).read_bytes() == before
    user.window.runner.restart()
    user.wait(lambda: runs and user.phase == "finished")
    assert not user.result.outdated() and "revision" not in user.texts()
