import psutil
import pytest
from PySide6.QtTest import QTest

from driftlab.gui.sweep.worker_settings import WorkerSettingsDialog
from driftlab.session import storage
from tests.grids import WINDOWS, session, swept


def set_worker_settings(user, count=0, folder="", scheduler=""):
    user.click("Where sweeps run")
    dialog = next(child for child in user.window.findChildren(WorkerSettingsDialog) if child.isVisible())
    dialog.workers.setValue(count)
    QTest.keyClicks(dialog.folder, str(folder))
    QTest.keyClicks(dialog.scheduler, scheduler)
    user.click("OK", dialog)


def test_cells_fill_in_live_and_a_stopped_sweep_resumes_with_those_that_are_left(user, sweep_user, workers):
    workers.allowed = 2
    user.start(session(WINDOWS))
    user.click("Run", user.window.workspace.run_controls.parentWidget())
    user.wait(lambda: sweep_user.states.count("done") == 2)
    assert "2 of 6 cells" in sweep_user.mode.progress.state.text() and user.window.commands["run"].text() == "Pause"
    user.command("stop")
    assert "Stopped at 2 of 6" in user.texts() and user.window.commands["run"].text() == "Resume"
    QTest.qWait(150)
    workers.allowed = 99
    result = sweep_user.run()
    assert workers.ran == list(range(6)) and sweep_user.states == ["done"] * 6
    assert [cell.errors for cell in result.cells] == [cell.errors for cell in swept(WINDOWS).cells]
    user.command("restart")
    user.wait(lambda: len(workers.ran) == 12)


def test_an_edit_never_shows_old_cells_as_new_and_only_new_cells_are_run(user, sweep_user, workers):
    sweep_user.run(session(WINDOWS))
    user.type("learners.0.name", "Mine")
    assert sweep_user.states == ["done"] * 6 and sweep_user.chart.title == "Error of Mine"
    user.type("stream.noise", "0.2")
    assert sweep_user.states == ["pending"] * 6
    user.command("undo")
    assert sweep_user.states == ["done"] * 6
    user.command("undo")
    sweep_user.type(user.window.workspace.experiment.sweep.cards["learners.0.size"].values.list, "4, 40, 400, 8")
    sweep_user.run()
    assert workers.ran[6:] == [6, 7]


def test_an_edit_restarts_a_sweep_that_is_running(user, sweep_user, workers):
    workers.allowed = 0
    user.start(session(WINDOWS))
    user.command("run")
    user.type("run.repeats", "2")
    workers.allowed = 99
    user.wait(lambda: not sweep_user.runner.running)
    assert [len(cell.errors[0]) for cell in sweep_user.runner.result.cells] == [2] * 6


def test_a_failed_cell_is_shown_and_costs_only_itself(user, sweep_user, workers):
    sweep = {"stream.kind": ["sea", "stagger"], "stream.concept": [1, 4]}
    sweep_user.run(session(sweep=sweep))
    assert sweep_user.states == ["done", "done", "done", "failed"] and "failed in 1 of 4 cells" in user.texts()
    sweep_user.click_cell(3)
    user.wait(lambda: "stagger has 3 concepts" in user.texts(user.window.header))


def test_a_cell_whose_values_make_no_session_says_so_when_it_is_opened(user, sweep_user):
    user.start(session(sweep={"stream.kind": ["sea", "intervals"], "stream.noise": [0.1, 0.5]}))
    sweep_user.click_cell(3)
    assert "no run to open" in user.texts() and user.session.sweep


def test_the_worker_settings_outlast_the_window_and_stay_out_of_the_session(
    user, sweep_user, workers, launch, tmp_path
):
    user.start(session(WINDOWS))
    set_worker_settings(user, 3, tmp_path / "cells")
    sweep_user.run()
    assert workers.sizes == [3] and len(list((tmp_path / "cells").iterdir())) == 6 and not user.window.document.modified
    storage.save(user.session, tmp_path / "mine.driftlab")
    user.window.close()
    later = launch()
    later.window.file_actions.open(tmp_path / "mine.driftlab")
    later.wait(lambda: "Finished: 6 of 6" in later.texts())
    assert len(workers.ran) == 6 and later.window.workspace.sweep_mode.page.isVisible()


def test_an_unusable_folder_is_explained(user, sweep_user, workers, tmp_path):
    (tmp_path / "taken").write_text("mine")
    user.start(session(WINDOWS))
    set_worker_settings(user, folder=tmp_path / "taken")
    sweep_user.run()
    assert "is not a folder" in user.texts() and workers.ran == []


def test_only_run_contacts_a_cluster(user, sweep_user, monkeypatch, tmp_path):
    asked = []

    def refuse(address, *_):
        asked.append(address)
        raise ConnectionError("nobody is there")

    monkeypatch.setattr("driftlab.sweeps.engine._Sweep._create_pool", lambda self, count, address: refuse(address))
    user.start(session(WINDOWS))
    set_worker_settings(user, scheduler="tcp://cluster.invalid:8786")
    storage.save(user.session, tmp_path / "mine.driftlab")
    user.window.file_actions.open(tmp_path / "mine.driftlab")
    assert not sweep_user.runner.running and "Run sends it to tcp://cluster.invalid:8786" in user.texts()
    sweep_user.run()
    assert asked == ["tcp://cluster.invalid:8786"] and "nobody is there" in user.texts()


@pytest.mark.parametrize("visiting", [False, True])
def test_closing_the_window_stops_the_workers_and_keeps_the_layout(user, sweep_user, launch, visiting):
    before = set(psutil.Process().children())
    user.start(session(sweep={"run.length": [100, 10**8]}))
    set_worker_settings(user, count=2)
    user.command("run")
    user.wait(lambda: len(set(psutil.Process().children()) - before) == 2)
    if visiting:
        sweep_user.click_cell(0)
    assert user.window.close()
    assert set(psutil.Process().children()) <= before
    assert launch().window.workspace.tables.isVisible()
