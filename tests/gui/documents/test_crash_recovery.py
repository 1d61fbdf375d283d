import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import driftlab
from driftlab.gui.app.startup import open_first
from driftlab.gui.common.dialogs import Answer
from driftlab.session.autosave import Draft, write_draft
from tests.experiments import experiment, labels_file

SAMPLE = Path(__file__).parents[2] / "samples" / "unsaved-1.json"
EDITS_AND_WAITS = """
import sys
from pathlib import Path
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication
import driftlab
from driftlab.gui.app.main_window import MainWindow
application = QApplication([])
window = MainWindow(QSettings(sys.argv[1], QSettings.Format.IniFormat))
window.document.start(driftlab.load(sys.argv[2]), Path(sys.argv[2]))
window.document.assign(("run", "seed"), 77)
application.exec()
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "unsaved").mkdir()
    return tmp_path / "unsaved"


@pytest.fixture
def start(launch):
    def started():
        user = launch()
        open_first(user.window, None)
        return user

    return started


def drafts(folder):
    return list(folder.glob("*.json"))


def test_the_work_of_a_killed_process_is_offered_and_not_before(start, folder, tmp_path):
    path = tmp_path / "work" / "a.driftlab"
    path.parent.mkdir()
    driftlab.save(experiment(stream=labels_file(path.parent, "abab")), path)
    with subprocess.Popen([sys.executable, "-c", EDITS_AND_WAITS, tmp_path / "settings.ini", path]) as process:
        try:
            early = start()
            early.wait(lambda: drafts(folder) or process.poll() is not None)
            early.window.crash_recovery.find_orphans()
            assert not early.window.crash_recovery.isVisible() and early.window.close() and drafts(folder)
        finally:
            process.kill()

    user = start()
    assert f"unsaved changes to “{path}”" in user.texts(user.window.gallery.page)
    user.click("Restore")
    assert (user.session.run.seed, user.window.document.path, user.phase) == (77, path, "idle")
    assert user.window.isWindowModified() and not user.window.gallery.is_shown and len(drafts(folder)) == 1
    user.command("save")
    assert '"path": "labels.csv"' in path.read_text() and driftlab.load(path).run.seed == 77
    assert not list(folder.iterdir())


def test_a_clean_close_leaves_nothing_and_takes_nothing_of_another_window(start, dialogs, folder):
    first, other = start(), start()
    for count, user in enumerate((first, other), 1):
        user.window.document.assign(("run", "seed"), 5)
        user.wait(lambda count=count: len(drafts(folder)) == count)
    assert not start().window.crash_recovery.isVisible()
    for count, user in ((1, first), (0, other)):
        dialogs.will_answer(Answer.Discard)
        assert user.window.close() and len(drafts(folder)) == count
    assert not list(folder.iterdir())


def test_only_a_confirmed_discard_loses_the_work_and_one_window_offers_it(start, dialogs, folder):
    shutil.copy(SAMPLE, folder)
    first = start()
    assert "“Half done”" in first.texts() and not start().window.crash_recovery.isVisible()
    dialogs.will_answer(Answer.Cancel)
    first.click("Discard…")
    first.click("Dismiss", first.window.crash_recovery)
    assert first.window.close() and drafts(folder)

    second = start()
    second.click("New experiment")
    dialogs.will_answer(Answer.Discard)
    second.click("Discard…", second.window.header)
    assert not list(folder.iterdir()) and not second.window.crash_recovery.isVisible()


def test_orphans_come_newest_first_and_never_replace_work_unasked(start, dialogs, folder):
    for seed in (1, 2):
        write_draft(Draft(experiment(seed=seed), None), folder / f"{seed}.json")
        os.utime(folder / f"{seed}.json", (seed * 1e9 / 2,) * 2)
    user = start()
    user.click("Restore")
    dialogs.will_answer(Answer.Cancel)
    user.click("Restore")
    assert user.session.run.seed == 2 and (folder / "1.json").exists()


def test_work_that_was_saved_is_not_offered_and_a_newer_file_is_mentioned(start, folder, tmp_path):
    driftlab.save(experiment(), path := tmp_path / "a.driftlab")
    write_draft(Draft(experiment(), path), folder / "same.json")
    write_draft(Draft(experiment(seed=2), path), folder / "older.json")
    os.utime(folder / "older.json", (1e9, 1e9))
    assert "saved again since" in start().texts() and drafts(folder) == [folder / "older.json"]


def test_a_draft_that_cannot_be_read_is_explained_and_left(start, folder):
    (folder / "a.json").write_bytes(content := SAMPLE.read_bytes()[:90])
    user = start()
    assert "damaged" in user.texts() and user.window.close()
    assert (folder / "a.json").read_bytes() == content


def test_the_user_is_told_if_no_draft_can_be_written(user, tmp_path):
    (tmp_path / "unsaved").write_text("in the way")
    user.type("run.seed", "6")
    user.wait(lambda: "would not survive a crash" in user.texts())
