import importlib
import pkgutil
import threading
from types import FunctionType

import pytest
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication

from driftlab import gui
from driftlab.charts.page import Page
from driftlab.gui.app import error_dialog
from driftlab.gui.app.error_dialog import ErrorDialog, ExceptionHandler
from driftlab.gui.export.figure import Figure
from driftlab.session.autosave import read_draft


def fail(*_, **__):
    raise ZeroDivisionError("planted")


@pytest.fixture
def told(user, monkeypatch, tmp_path):
    """Waits for the dialog, and returns it."""

    def wait():
        user.wait(lambda: any(one.isVisible() for one in user.window.findChildren(ErrorDialog)))
        (dialog,) = user.window.findChildren(ErrorDialog)
        assert "planted" in dialog.summary.text()
        return dialog

    monkeypatch.setenv("DRIFTLAB_LOGS", str(tmp_path / "logs"))
    watch = ExceptionHandler(user.window)
    yield wait
    watch.shut_down()


def test_a_fault_in_a_slot_is_shown_copied_and_logged_and_the_work_stays(user, told, monkeypatch, tmp_path):
    user.window.crash_recovery._write_timer.setInterval(10**6)
    user.type("run.seed", "77")
    monkeypatch.setattr("driftlab.gui.common.dialogs.ask", fail)
    user.command("about")
    user.click("Copy the details", told())
    copied = QApplication.clipboard().text()
    assert "in fail" in copied and copied in (tmp_path / "logs" / "driftlab.log").read_text()
    (draft,) = (tmp_path / "unsaved").glob("*.json")
    assert read_draft(draft).session == user.session and user.session.run.seed == 77


def test_a_storm_of_failing_paints_gives_one_dialog_and_later_a_banner(user, told, monkeypatch, tmp_path):
    monkeypatch.setattr(user.plot("error").legend, "_draw", fail)
    view = user.window.workspace.area.panels["error"].view.viewport()

    def repaint():
        # Or else its cached picture would do.
        user.plot("error").legend.update()
        view.repaint()

    for _ in range(10):
        repaint()
    dialog = told()
    user.click("Continue", dialog)
    repaint()
    assert "again" not in user.texts() and not dialog.isVisible()
    assert (tmp_path / "logs" / "driftlab.log").read_text().count("Traceback") == 1

    monkeypatch.setattr(error_dialog, "_QUIET_SECONDS", 0)
    repaint()
    user.wait(lambda: "went wrong again" in user.texts())
    assert not dialog.isVisible()
    monkeypatch.undo()


def test_a_fault_in_the_run_is_shown_even_with_no_log(user, told, monkeypatch, tmp_path):
    (tmp_path / "logs").write_text("a file where the folder should be")
    monkeypatch.setattr("driftlab.simulation.live.playback.begin", fail)
    user.command("run")
    assert "could not be written" in user.texts(told())


def test_faults_in_other_threads_share_the_dialog(user, told, dialogs, monkeypatch, tmp_path):
    thread = threading.Thread(target=fail)
    thread.start()
    thread.join()
    dialog = told()
    monkeypatch.setattr("driftlab.gui.export.stream.export_stream", fail)
    dialogs.will_answer(tmp_path / "stream.csv")
    user.command("export-csv")
    user.wait(lambda: "in _run" in dialog.details.toPlainText())
    assert "2 errors" in told().summary.text()


def test_a_figure_whose_painting_fails_is_not_written(user, monkeypatch, tmp_path):
    user.type("run.length", "300")
    figure = Figure(user.run(), "error", Page())
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("driftlab.gui.plotting.legend.draw_text", fail)
        figure.save("png", tmp_path / "figure.png")
    assert not (tmp_path / "figure.png").exists()


def test_every_override_that_qt_calls_is_shielded():
    modules = [importlib.import_module(one.name) for one in pkgutil.walk_packages(gui.__path__, "driftlab.gui.")]
    kinds = {kind for module in modules for kind in vars(module).values() if isinstance(kind, type)}
    bare = {
        name
        for kind in kinds
        if issubclass(kind, QObject) and kind.__module__.startswith("driftlab")
        for name, method in vars(kind).items()
        if isinstance(method, FunctionType) and not hasattr(method, "guarded")
        if any(name in vars(base) for base in kind.__mro__ if base.__module__.startswith("PySide6"))
    }
    # These are not virtual, so only Python calls them.
    assert bare <= {"__init__", "show", "refresh"}
