import psutil
import pytest
from PySide6.QtTest import QTest

from driftlab.gui.sweep.worker_settings import WorkerSettingsDialog
from driftlab.session import storage
from tests.grids import WINDOWS, session, swept


def set_machine(user, workers=0, folder="", scheduler=""):
    user.click("Where sweeps run")
    dialog = next(one for one in user.window.findChildren(WorkerSettingsDialog) if one.isVisible())
    dialog.workers.setValue(workers)
    QTest.keyClicks(dialog.folder, str(folder))
    QTest.keyClicks(dialog.scheduler, scheduler)
    user.click("OK", dialog)


def test_cells_fill_in_live_and_a_stopped_sweep_resumes_with_those_that_are_left(user, sweeper, crew):
    crew.allowed = 2
    user.start(session(WINDOWS))
    user.click("Run", user.window.workspace.run_controls.parentWidget())
    user.wait(lambda: sweeper.states.count("done") == 2)
    assert "2 of 6 cells" in sweeper.mode.progress.state.text() and user.window.commands["run"].text() == "Pause"
    user.command("stop")
    assert "Stopped at 2 of 6" in user.texts() and user.window.commands["run"].text() == "Resume"
    QTest.qWait(150)
    crew.allowed = 99
    result = sweeper.run()
    assert crew.ran == list(range(6)) and sweeper.states == ["done"] * 6
    assert [cell.errors for cell in result.cells] == [cell.errors for cell in swept(WINDOWS).cells]
    user.command("restart")
    user.wait(lambda: len(crew.ran) == 12)


def test_an_edit_never_shows_old_cells_as_new_and_only_new_cells_are_run(user, sweeper, crew):
    sweeper.run(session(WINDOWS))
    user.type("learners.0.name", "Mine")
    assert sweeper.states == ["done"] * 6 and sweeper.chart.title == "Error of Mine"
    user.type("stream.noise", "0.2")
    assert sweeper.states == ["pending"] * 6
    user.command("undo")
    assert sweeper.states == ["done"] * 6
    user.command("undo")
    sweeper.type(user.window.workspace.experiment.sweep.cards["learners.0.size"].values.list, "4, 40, 400, 8")
    sweeper.run()
    assert crew.ran[6:] == [6, 7]


def test_an_edit_restarts_a_sweep_that_is_going(user, sweeper, crew):
    crew.allowed = 0
    user.start(session(WINDOWS))
    user.command("run")
    user.type("run.repeats", "2")
    crew.allowed = 99
    user.wait(lambda: not sweeper.runner.running)
    assert [len(cell.errors[0]) for cell in sweeper.runner.result.cells] == [2] * 6


def test_a_failed_cell_is_shown_and_costs_only_itself(user, sweeper, crew):
    sweep = {"stream.kind": ["sea", "stagger"], "stream.concept": [1, 4]}
    sweeper.run(session(sweep=sweep))
    assert sweeper.states == ["done", "done", "done", "failed"] and "failed in 1 of 4 cells" in user.texts()
    sweeper.click_cell(3)
    user.wait(lambda: "stagger has 3 concepts" in user.texts(user.window.header))


def test_a_cell_whose_values_make_no_session_says_so_when_it_is_opened(user, sweeper):
    user.start(session(sweep={"stream.kind": ["sea", "intervals"], "stream.noise": [0.1, 0.5]}))
    sweeper.click_cell(3)
    assert "no run to open" in user.texts() and user.session.sweep


def test_the_machines_settings_outlast_the_window_and_stay_out_of_the_session(user, sweeper, crew, launch, tmp_path):
    user.start(session(WINDOWS))
    set_machine(user, 3, tmp_path / "cells")
    sweeper.run()
    assert crew.sizes == [3] and len(list((tmp_path / "cells").iterdir())) == 6 and not user.window.document.modified
    storage.save(user.session, tmp_path / "mine.driftlab")
    user.window.close()
    later = launch()
    later.window.file_actions.open(tmp_path / "mine.driftlab")
    later.wait(lambda: "Finished: 6 of 6" in later.texts())
    assert len(crew.ran) == 6 and later.window.workspace.sweep_mode.page.isVisible()


def test_a_folder_that_will_not_do_is_explained(user, sweeper, crew, tmp_path):
    (tmp_path / "taken").write_text("mine")
    user.start(session(WINDOWS))
    set_machine(user, folder=tmp_path / "taken")
    sweeper.run()
    assert "is not a folder" in user.texts() and crew.ran == []


def test_only_run_reaches_out_to_a_cluster(user, sweeper, monkeypatch, tmp_path):
    asked = []

    def refuse(address, *_):
        asked.append(address)
        raise ConnectionError("nobody is there")

    monkeypatch.setattr("driftlab.sweeps.engine._Sweep._pool", lambda self, workers, address: refuse(address))
    user.start(session(WINDOWS))
    set_machine(user, scheduler="tcp://cluster.invalid:8786")
    storage.save(user.session, tmp_path / "mine.driftlab")
    user.window.file_actions.open(tmp_path / "mine.driftlab")
    assert not sweeper.runner.running and "Run sends it to tcp://cluster.invalid:8786" in user.texts()
    sweeper.run()
    assert asked == ["tcp://cluster.invalid:8786"] and "nobody is there" in user.texts()


@pytest.mark.parametrize("visiting", [False, True])
def test_closing_the_window_stops_the_workers_and_keeps_the_layout(user, sweeper, launch, visiting):
    before = set(psutil.Process().children())
    user.start(session(sweep={"run.length": [100, 10**8]}))
    set_machine(user, workers=2)
    user.command("run")
    user.wait(lambda: len(set(psutil.Process().children()) - before) == 2)
    if visiting:
        sweeper.click_cell(0)
    assert user.window.close()
    assert set(psutil.Process().children()) <= before
    assert launch().window.workspace.tables.isVisible()
