"""What the window's exports leave alone and leave out, and reopening a picture whose data have changed or moved."""

import shutil
from pathlib import Path

import pytest
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFileDialog

import driftlab
from driftlab.cli import main
from driftlab.session.edits import assign_text, with_sweep
from driftlab.session.storage import embed_session
from tests.experiments import experiment, labels_file
from tests.gui.sweep.conftest import workers  # noqa: F401
from tests.session.test_png_metadata import png


@pytest.fixture
def saved(tmp_path):
    """labels.driftlab, which reads labels.csv."""
    session = assign_text(experiment(stream=labels_file(tmp_path, "ab" * 50)), "title=Secret")
    driftlab.save(assign_text(session, "notes=Private"), tmp_path / "labels.driftlab")
    return tmp_path / "labels.driftlab"


@pytest.fixture
def opened(user, saved):
    user.set_speed(None)
    user.drop(saved)
    user.wait(lambda: user.phase == "finished")
    return user


def export(user, dialogs, kind, path):
    user.command("export")
    dialog = user.export_dialog()
    dialogs.will_answer(path)
    user.click(f"Save {kind}…", dialog)
    texts = user.texts(dialog)
    user.click("Close", dialog)
    return texts


def test_no_input_is_proposed(opened, monkeypatch):
    proposed = []
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *given: (proposed.append(Path(given[2]).name) or "", ""))
    opened.command("export-csv")
    opened.command("save-as")
    opened.command("export")
    opened.click("Save CSV…", opened.export_dialog())
    assert proposed == ["labels-export.csv", "labels.driftlab", "labels-export.csv"]


def test_no_input_is_replaced_but_a_session_by_itself(opened, dialogs, saved):
    data = saved.with_suffix(".csv")
    before = data.read_bytes()
    assert "where the stream comes from" in export(opened, dialogs, "CSV", saved.with_suffix(""))
    saved.with_name("link.driftlab").hardlink_to(data)
    dialogs.will_answer(data, saved.with_name("link.driftlab"), saved)
    opened.command("export-csv")
    assert "The stream was not exported" in opened.texts()
    assert [opened.window.file_actions.save_as() for _ in range(2)] == [False, True]
    assert data.read_bytes() == before


def test_a_picture_has_the_data_that_were_run_and_asks_before_it_runs_on_others(opened, dialogs, tmp_path):
    ran = opened.session.stream.checksum
    labels_file(tmp_path, "abb" * 50)
    export(opened, dialogs, "PNG", tmp_path / "f.png")
    opened.drop(tmp_path / "f.png")
    opened.wait(lambda: "Run it anyway?" in opened.texts())
    assert opened.result is None and opened.session.stream.checksum == ran
    opened.click("Run anyway")
    opened.wait(lambda: opened.phase == "finished")
    assert opened.result.examples == 150
    assert "the session that is open" in export(opened, dialogs, "PNG", tmp_path / "f.png")


def test_the_files_of_a_pictures_sweep_are_located_and_checked(user, workers, dialogs, saved, tmp_path):  # noqa: F811
    data, other = saved.with_suffix(".csv"), Path(shutil.copy(saved.with_suffix(".csv"), tmp_path / "other.csv"))
    picture = tmp_path / "out" / "f.png"
    picture.parent.mkdir()
    session = with_sweep(driftlab.load(saved), {"stream.path": [str(data), str(other)]})
    picture.write_bytes(embed_session(png(), session, picture))
    other.write_text("x,y\n1,a\n2,b\n")
    user.drop(picture)
    user.wait(lambda: "has it moved?" in user.texts())
    dialogs.will_answer(data)
    user.click("Locate the file")
    user.wait(lambda: "the checksum of other.csv differs" in user.texts())
    assert not workers.ran
    user.click("Run anyway")
    user.wait(lambda: user.window.workspace.sweep_mode.runner.result.done == 2)


def test_the_dialog_offers_a_picture_with_no_session(opened, dialogs, tmp_path):
    opened.command("export")
    dialog = opened.export_dialog()
    for embedded in (True, False):
        dialog.with_session.setChecked(embedded)
        dialogs.will_answer(tmp_path / "f.png")
        opened.click("Save PNG…", dialog)
        text = QImage(tmp_path / "f.png").text("driftlab")
        assert (bool(text), "Secret" in text, "Private" in text) == (embedded, embedded, False)


def test_a_hidden_title_is_in_no_file(saved, monkeypatch):
    monkeypatch.chdir(saved.parent)
    assert main(["run", str(saved), "--no-title", "--width=300", "--png=f.png", "--svg=f.svg", "--pdf=f.pdf"]) == 0
    assert main(["changed", str(saved), "--png=changed.png"]) == 0
    for name in ("f.png", "f.svg", "f.pdf", "changed.png"):
        assert not any("Secret".encode(code) in Path(name).read_bytes() for code in ("utf-8", "utf-16-be"))


@pytest.mark.parametrize("command", ["run", "changed"])
def test_the_commands_offer_a_picture_with_no_session(saved, tmp_path, command):
    assert main([command, str(saved), "--png", str(tmp_path / "f.png"), "--no-session"]) == 0
    with pytest.raises(driftlab.InputError, match="holds no session"):
        driftlab.load(tmp_path / "f.png")
