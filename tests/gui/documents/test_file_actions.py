import json
import time
from pathlib import Path

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QMenu

import driftlab
from driftlab.gui.app.startup import open_first
from driftlab.gui.common.dialogs import Answer
from driftlab.session.examples import examples
from tests.experiments import FIRST_EXAMPLE, experiment

SESSION = experiment("majority", "no-change", seed=5)
PICTURE = Path(__file__).parents[2] / "samples" / "format-1.png"


@pytest.fixture
def saved(tmp_path):
    driftlab.save(SESSION, tmp_path / "saved.driftlab")
    return tmp_path / "saved.driftlab"


def test_a_saved_session_is_listed_at_the_next_launch_and_runs(launch, dialogs, tmp_path):
    user = launch()
    user.start(SESSION)
    user.type("title", "Mine", then=None)
    dialogs.will_answer(tmp_path / "mine")
    user.press("Ctrl+S")
    assert driftlab.load(tmp_path / "mine.driftlab").title == "Mine"
    assert user.window.close()

    later = launch()
    open_first(later.window, None)
    later.window.gallery.page.sidebar.recent.setFocus()
    later.press("Return")
    assert (later.session, later.window.document.path) == (user.session, tmp_path / "mine.driftlab")
    later.wait_for("running")


def test_an_example_opens_by_name_and_the_menu_has_them_all(user, starts):
    open_first(user.window, FIRST_EXAMPLE)
    for title, entry in user.menu("Examples").items():
        for example in user.menu("Examples", title).values() if entry.menu() else [entry]:
            example.trigger()
    assert starts == [driftlab.load(examples()[name]) for name in (FIRST_EXAMPLE, *examples())]
    assert user.window.document.path is None


def test_an_example_loses_its_title_notes_and_its_zoom_with_its_stream(user, starts):
    open_first(user.window, FIRST_EXAMPLE)
    user.window.document.assign(("view", "zoom"), [100, 200])
    user.choose("stream.kind", "dataset")
    assert (user.session.title, user.session.notes, user.session.view.zoom) == ("", "", None)


def test_looking_around_in_an_example_is_no_change_but_an_edit_is(user, starts):
    open_first(user.window, FIRST_EXAMPLE)
    user.window.document.assign(("view", "zoom"), [100, 200])
    user.window.document.toggle("hidden", "DWM")
    assert not user.window.isWindowModified() and user.window.file_actions.may_discard()
    user.type("run.seed", "6")
    assert user.window.isWindowModified()


def test_the_modified_marker_follows_edits_undo_and_saving(user, saved):
    user.drop(saved)
    marks = [user.window.isWindowModified()]
    for act in (lambda: user.type("run.seed", "6"), *(lambda n=n: user.command(n) for n in ("undo", "redo", "save"))):
        act()
        marks.append(user.window.isWindowModified())
    assert marks == [False, True, False, True, False]
    assert driftlab.load(saved).run.seed == 6


@pytest.mark.parametrize(
    ("answer", "closes", "seed"), [(Answer.Save, True, 6), (Answer.Discard, True, 5), (Answer.Cancel, False, 5)]
)
def test_closing_with_changes_asks(user, dialogs, saved, answer, closes, seed):
    user.drop(saved)
    user.type("run.seed", "6", then=None)
    dialogs.will_answer(answer)
    assert user.window.close() == closes
    assert dialogs.asked == ["Save the changes to “saved.driftlab”?"]
    assert driftlab.load(saved).run.seed == seed


def test_work_is_kept_when_saving_it_is_cancelled_or_fails(user, dialogs, tmp_path):
    user.type("run.seed", "6")
    dialogs.will_answer(Answer.Save, "", Answer.Save, tmp_path / "absent" / "x.driftlab")
    user.command("new")
    assert not user.window.close()
    assert "The session was not saved" in user.texts()
    assert user.session.run.seed == 6 and user.window.isWindowModified()


def test_an_added_extension_does_not_replace_a_file_unasked(user, dialogs, saved):
    dialogs.will_answer(saved.with_suffix(""), Answer.No)
    user.command("save-as")
    assert driftlab.load(saved) == SESSION


def test_recent_files_are_listed_newest_first_and_open(user, dialogs, saved, tmp_path):
    user.start(experiment())
    dialogs.will_answer(saved, tmp_path / "copy.driftlab")
    user.command("open")
    user.command("save-as")
    recent = user.menu("File", "Open recent")
    assert list(recent) == [str(tmp_path / "copy.driftlab"), str(saved)]
    recent[str(saved)].trigger()
    assert user.window.document.path == saved


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:150], "truncated"),
        (lambda text: b"", "empty"),
        (lambda text: text.replace(b'"format": 2', b'"format": 99'), "newer format 99"),
        (lambda text: text.replace(b'"kind": "majority"', b'"kind": "majorty"'), "learners[0].kind"),
        (lambda text: PICTURE.read_bytes()[:200], "truncated"),
    ],
)
def test_a_broken_file_names_its_fault_and_leaves_the_work_untouched(user, saved, damage, cause):
    user.start(experiment())
    user.type("run.seed", "6")
    session, result = user.session, user.run()
    saved.write_bytes(damage(saved.read_bytes()))
    user.drop(saved)
    assert cause in user.texts(user.window.header)
    assert (user.session, user.result, user.window.file_actions.recent()) == (session, result, [])
    assert user.window.commands["undo"].isEnabled()


def test_a_picture_exported_in_format_1_always_reopens(user):
    user.set_speed(None)
    user.drop(PICTURE)
    user.wait_for("finished")
    assert (user.session.title, user.session.names, user.result.examples) == ("A sample", ["Vote", "no-change"], 400)
    assert user.window.document.path is None


def test_recent_files_of_another_instance_are_kept(user, starts, saved, tmp_path):
    # Within one process Qt shares what is set, so the other instance is the file itself.
    (tmp_path / "settings.ini").write_text("[General]\nrecent=theirs.driftlab\n")
    user.window.file_actions.open(saved)
    assert user.window.file_actions.recent() == [saved, Path("theirs.driftlab")]


def test_settings_that_cannot_be_written_are_reported(launch, starts, saved, tmp_path):
    (tmp_path / "settings.ini").mkdir()
    user = launch()
    assert user.window.file_actions.open(saved)
    assert "settings.ini cannot be written" in user.texts(user.window.header)


def test_a_session_whose_data_is_still_being_read_waits_for_the_answer_to_a_dialog(user, write, monkeypatch):
    data = write("x,y\n" + "".join(f"{row},{'ab'[row % 2]}\n" for row in range(50)))
    raw = {
        "format": 2,
        "title": "Slow",
        "stream": {"kind": "file", "path": str(data)},
        "learners": [{"kind": "window"}],
    }
    slow, target = write(json.dumps(raw), "slow.driftlab"), data.with_name("mine.driftlab")

    def choose_path(parent, *_):
        QDialog(parent, modal=True).show()
        user.wait(lambda: not user.window.file_actions._loader.busy)
        user.settle()
        QApplication.activeModalWidget().close()
        return str(target), ""

    monkeypatch.setattr(QFileDialog, "getSaveFileName", choose_path)
    user.start(SESSION)
    user.window.file_actions.open(slow)
    assert "Reading pumps.csv" in user.texts() and user.window.file_actions.save_as()
    assert driftlab.load(target) == SESSION
    user.wait(lambda: user.session.title == "Slow")


def test_a_waiting_file_opens_only_once_a_closed_dialog_s_answer_is_used(user, saved, tmp_path, monkeypatch):
    target, files = tmp_path / "mine.driftlab", user.window.file_actions

    def choose_path(parent, *_):
        def stall():
            # The answer and the waiting file are then due in the same pass of the dialog's event loop.
            QTimer.singleShot(0, dialog.accept)
            time.sleep(0.3)

        dialog = QDialog(parent)
        files.call_after_dialogs(files.open, saved)
        QTimer.singleShot(20, stall)
        dialog.exec()
        return str(target), ""

    monkeypatch.setattr(QFileDialog, "getSaveFileName", choose_path)
    user.start(mine := experiment("majority", seed=6))
    assert files.save_as() and driftlab.load(target) == mine
    user.wait(lambda: user.session == SESSION)


def test_a_waiting_file_opens_only_once_a_menu_is_closed(user, saved):
    menu, files = QMenu(user.window), user.window.file_actions
    menu.addAction("Remove")
    menu.popup(user.window.pos())
    files.call_after_dialogs(files.open, saved)
    for _ in range(3):
        user.settle()
    assert user.session != SESSION
    menu.close()
    user.wait(lambda: user.session == SESSION)
