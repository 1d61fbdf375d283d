import threading

import pytest
from PySide6.QtWidgets import QApplication

from driftlab.gui.app import error_dialog
from driftlab.gui.app.error_dialog import ErrorDialog, ExceptionHandler
from driftlab.session.autosave import read_draft


def fail(*_, **__):
    raise ZeroDivisionError("planted")


@pytest.fixture
def wait_for_dialog(user, monkeypatch, tmp_path):
    """Waits for the dialog, and returns it."""

    def wait():
        user.wait(lambda: any(dialog.isVisible() for dialog in user.window.findChildren(ErrorDialog)))
        (dialog,) = user.window.findChildren(ErrorDialog)
        assert "planted" in dialog.summary.text()
        return dialog

    monkeypatch.setenv("DRIFTLAB_LOGS", str(tmp_path / "logs"))
    handler = ExceptionHandler(user.window)
    yield wait
    handler.shut_down()


def test_an_exception_in_a_slot_is_shown_copied_and_logged_and_the_work_stays(
    user, wait_for_dialog, monkeypatch, tmp_path
):
    user.window.crash_recovery._write_timer.setInterval(10**6)
    user.type("run.seed", "77")
    monkeypatch.setattr("driftlab.gui.common.dialogs.ask", fail)
    user.command("about")
    user.click("Copy the details", wait_for_dialog())
    copied = QApplication.clipboard().text()
    assert "in fail" in copied and copied in (tmp_path / "logs" / "driftlab.log").read_text()
    (draft,) = (tmp_path / "unsaved").glob("*.json")
    assert read_draft(draft).session == user.session and user.session.run.seed == 77


def test_repeated_failing_paints_give_one_dialog_and_later_a_banner(user, wait_for_dialog, monkeypatch, tmp_path):
    monkeypatch.setattr(user.plot("error").legend, "_draw", fail)
    view = user.window.workspace.area.panels["error"].view.viewport()

    def repaint():
        # Or else its cached picture would do.
        user.plot("error").legend.update()
        view.repaint()

    for _ in range(10):
        repaint()
    dialog = wait_for_dialog()
    user.click("Continue", dialog)
    repaint()
    assert "again" not in user.texts() and not dialog.isVisible()
    assert (tmp_path / "logs" / "driftlab.log").read_text().count("Traceback") == 1

    monkeypatch.setattr(error_dialog, "_QUIET_SECONDS", 0)
    repaint()
    user.wait(lambda: "went wrong again" in user.texts())
    assert not dialog.isVisible()
    monkeypatch.undo()


def test_an_exception_in_the_run_is_shown_even_with_no_log(user, wait_for_dialog, monkeypatch, tmp_path):
    (tmp_path / "logs").write_text("a file where the folder should be")
    monkeypatch.setattr("driftlab.simulation.live.playback.create_run", fail)
    user.command("run")
    assert "could not be written" in user.texts(wait_for_dialog())


def test_exceptions_in_other_threads_share_the_dialog(user, wait_for_dialog, dialogs, monkeypatch, tmp_path):
    thread = threading.Thread(target=fail)
    thread.start()
    thread.join()
    dialog = wait_for_dialog()
    monkeypatch.setattr("driftlab.gui.export.stream.export_stream", fail)
    dialogs.will_answer(tmp_path / "stream.csv")
    user.command("export-csv")
    user.wait(lambda: "in _run" in dialog.details.toPlainText())
    assert "2 errors" in wait_for_dialog().summary.text()
