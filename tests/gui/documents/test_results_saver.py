import errno
import os
import time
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
def saving_user(user):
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


def test_no_results_are_saved_unless_asked_and_the_choice_is_remembered(user, launch, dialogs, path):
    user.run(SESSION)
    save(user, dialogs, path)
    assert not store.has_results(path)
    user.menu("File")[OPTION].trigger()
    assert launch().menu("File")[OPTION].isChecked()


@pytest.mark.parametrize("session", [SESSION, STUDY], ids=["experiment", "study"])
def test_reopening_shows_the_results_with_no_run(saving_user, launch, dialogs, path, session):
    result = saving_user.run(session)
    save(saving_user, dialogs, path)
    assert "with the results in a.driftlab-results" in saving_user.texts()
    user, runs = reopen(launch, store.results_path(path))
    assert (runs, user.result.to_dict(), user.window.document.path) == ([], result.to_dict(), path)
    assert user.window.workspace.run_controls.state.text().startswith("Saved results")
    assert not user.window.runner.stale and not user.window.isWindowModified()
    save(user, dialogs, copy := path.with_name("copy.driftlab"))
    assert store.load_results(session, copy).result.to_dict() == result.to_dict()


def test_the_whole_run_is_saved_wherever_the_scrubber_is(saving_user, dialogs, path):
    result = saving_user.run(SESSION)
    saving_user.window.runner.seek(100)
    saving_user.wait(lambda: saving_user.result.examples == 100)
    save(saving_user, dialogs, path)
    assert store.load_results(SESSION, path).result.to_dict() == result.to_dict()


def test_a_run_that_is_saved_while_running_gets_its_results_at_its_end(saving_user, dialogs, path):
    saving_user.run_slowly(SESSION)
    save(saving_user, dialogs, path)
    assert not store.has_results(path)
    saving_user.set_speed(None)
    saving_user.wait(lambda: "with the results" in saving_user.texts())
    assert store.load_results(SESSION, path).result.examples == 400


def test_results_of_an_edited_session_are_shown_as_stale_until_the_edit_is_taken_back(
    saving_user, launch, dialogs, path
):
    saving_user.run(SESSION)
    save(saving_user, dialogs, path)
    saving_user.type("run.seed", "2")
    saving_user.command("save")
    assert "Saved without results" in saving_user.texts()
    user, runs = reopen(launch, path)
    assert not runs and "The experiment has changed" in user.texts()
    user.type("run.seed", "1")
    assert not user.window.runner.stale


def test_results_of_changed_data_stay_stale_until_a_run(saving_user, launch, dialogs, path):
    saving_user.run(experiment(stream=labels_file(path.parent, "ab" * 9)))
    save(saving_user, dialogs, path)
    labels_file(path.parent, "abb" * 9)
    saving_user.command("save")
    saving_user.wait(lambda: not saving_user.window.file_actions.results_saver.busy)
    user, runs = reopen(launch, path)
    user.type("title", "Renamed")
    assert not runs and user.window.runner.stale and "stale: labels.csv changed after the run" in user.texts()
    assert user.run().examples == 27 and "stale" not in user.texts(user.window.header)


def test_damaged_results_are_explained_and_the_session_runs(saving_user, launch, dialogs, path):
    saving_user.run(SESSION)
    save(saving_user, dialogs, path)
    store.results_path(path).write_bytes(store.results_path(path).read_bytes()[:-40])
    user, runs = reopen(launch, path)
    assert runs == [SESSION] and "damaged or truncated" in user.texts()


def test_results_that_arrive_after_another_session_was_opened_are_dropped(saving_user, dialogs, path):
    saving_user.run(SESSION)
    save(saving_user, dialogs, path)
    saving_user.window.file_actions.open(path)
    saving_user.start(assign_text(SESSION, "run.seed=3"))
    saving_user.wait(lambda: not saving_user.window.file_actions.results_saver.busy)
    assert saving_user.result is None


def delay(monkeypatch, name):
    """Make a function of the store slow. Returns a list that grows whenever a call has finished."""
    function, finished = getattr(store, name), []

    def slowly(*args):
        time.sleep(0.2)
        finished.append(function(*args))
        return finished[-1]

    monkeypatch.setattr(store, name, slowly)
    return finished


def test_closing_the_window_finishes_every_queued_save(saving_user, dialogs, path, monkeypatch):
    result, paths = saving_user.run(SESSION), (path, path.with_name("copy.driftlab"))
    delay(monkeypatch, "save_results")
    for target in paths:
        dialogs.will_answer(target)
        saving_user.window.file_actions.save_as()
    assert saving_user.window.file_actions.results_saver.busy and saving_user.window.close()
    assert [store.load_results(SESSION, target).result.to_dict() for target in paths] == 2 * [result.to_dict()]


def test_saving_and_closing_while_results_load_leaves_them_whole(saving_user, dialogs, path, monkeypatch):
    saving_user.run(SESSION)
    save(saving_user, dialogs, path)
    before, loads = store.results_path(path).read_bytes(), delay(monkeypatch, "load_results")
    files = saving_user.window.file_actions
    assert files.open(path) and files.save() and saving_user.window.close()
    assert len(loads) == 1 and store.results_path(path).read_bytes() == before


def test_a_window_whose_results_could_not_be_saved_stays_open_to_say_so(saving_user, dialogs, path):
    store.results_path(path).write_text("my notes")
    saving_user.run(SESSION)
    saving_user.type("title", "Mine")
    dialogs.will_answer(Answer.Save, path)
    assert not saving_user.window.close()
    assert "its results were not:" in saving_user.texts() and store.results_path(path).read_text() == "my notes"
    assert saving_user.window.close()


def test_a_read_only_folder_leaves_both_files_and_the_user_told(saving_user, dialogs, path, monkeypatch):
    saving_user.run(SESSION)
    save(saving_user, dialogs, path)
    before, real = [file.read_bytes() for file in (path, store.results_path(path))], Path.open

    def refuse(file, mode="r", *others, **options):
        if file.parent == path.parent and "r" not in mode:
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        return real(file, mode, *others, **options)

    saving_user.type("run.seed", "2")
    saving_user.run()
    monkeypatch.setattr(Path, "open", refuse)
    saving_user.command("save")
    assert os.strerror(errno.EACCES) in saving_user.texts() and saving_user.window.isWindowModified()
    assert [file.read_bytes() for file in (path, store.results_path(path))] == before


def test_results_of_an_older_revision_are_marked_until_they_are_run_again(saving_user, launch, dialogs, path, revise):
    saving_user.run(SESSION)
    save(saving_user, dialogs, path)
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
