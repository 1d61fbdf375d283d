import threading
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import driftlab
from driftlab.diagnosis import forest
from driftlab.session.edits import with_axes, with_retraining
from tests.experiments import experiment
from tests.gui.user import LEFT, PLAIN

HOSTILE = "<b>&amp;" + "long name " * 12


def write_log(folder, labelled=2600, moved_from=1000):
    """A feature moves at 1,000, and the rule is reversed at 2,000."""
    random, row = np.random.default_rng(0), np.arange(3000)
    x, other = random.normal(size=3000), random.normal(3.0 * (row >= moved_from))
    y = ((x + random.normal(0, 0.3, 3000) > 0) ^ (row >= 2000)).astype(int)
    lines = (f"{x[n]:.3f},{other[n]:.3f},{1 / (1 + np.exp(-x[n])):.3f},{y[n] if n < labelled else ''}\n" for n in row)
    (path := folder / "log.csv").write_text(f"x,{HOSTILE},score,y\n" + "".join(lines))
    return {"kind": "file", "path": str(path), "label": "y", "predictions": ["score"]}


def open_scan(user, session=None):
    if session:
        user.start(session)
    user.press("Ctrl+Shift+W")
    dock = user.window.workspace.what_changed
    user.wait(lambda: not dock.busy)
    return dock


@pytest.fixture
def dock(user, tmp_path, monkeypatch):
    monkeypatch.setattr(forest, "_TREES", 8)
    return open_scan(user, experiment(stream=write_log(tmp_path)))


def position(view, step, height=40):
    QApplication.processEvents()
    return view.map_from_box(QPointF(float(view.plot.data_transform().x(step)), height))


def test_the_scan_comes_first_needs_no_run_and_takes_the_place_of_its_plots(user, dock):
    workspace, page = user.window.workspace, dock.scan_page
    assert "2 changes found; 1 hurt the model" in user.texts(dock) and "If the rule has not changed" in user.texts(dock)
    assert user.column("Kind", page.table) == ["inputs", "rule"] and user.result is None
    assert page.map.isVisible() and not workspace.area.isVisible() and workspace.tables.isHidden()
    assert page.curves.map_from_box(QPointF()).x() == page.map.map_from_box(QPointF()).x()
    assert user.window.minimumSizeHint().width() <= 1280 and user.window.minimumSizeHint().height() <= 720
    dock.close()
    assert workspace.area.isVisible() and workspace.tables.isVisible() and workspace.experiment.isVisible()
    assert not page.isVisible() and not dock.tabs.isVisible()


def test_a_click_on_the_map_opens_the_two_periods_and_a_button_leads_back(user, dock):
    view, change = dock.scan_page.map, dock.scanner.scan.changes[1]
    QTest.mouseClick(view.viewport(), LEFT, PLAIN, position(view, 400))
    QTest.mousePress(view.viewport(), LEFT, PLAIN, position(view, change.at) - QPoint(40, 0))
    QTest.mouseRelease(view.viewport(), LEFT, PLAIN, position(view, change.at))
    assert dock.summary.isVisible()
    QTest.mouseClick(view.viewport(), LEFT, PLAIN, position(view, change.at))
    user.wait(lambda: dock.comparison.findings)
    assert (dock.comparison.findings.periods, dock.comparison.findings.verdict) == (change.periods, "rule")
    assert dock.comparison.picker.currentText().startswith("2. The labelling rule") and view.plot.selected == 1
    assert view.selector.periods == change.periods and "The scan chose the periods" in user.texts(dock)
    user.click("Back to the scan")
    assert dock.summary.isVisible() and view.selector.periods is None and not dock.busy


def test_the_list_the_curve_and_the_sentences_open_a_change_too(user, dock):
    page, changes = dock.scan_page, dock.scanner.scan.changes

    def compares(index):
        user.wait(lambda: dock.comparison.fields.isEnabled() and dock.comparison.isVisible())
        periods = dock.comparison.fields.periods
        user.click("Back to the scan")
        return periods == changes[index].periods

    page.table.setFocus()
    page.table.selectRow(0)
    user.press("Down")
    user.press("Return")
    assert compares(1)
    page.curves.setFocus()
    user.press("Home")
    user.press("Return")
    assert compares(0)
    user.click("Compare before and after change 2")
    assert compares(1)


def test_the_map_reads_out_the_shift_under_the_pointer(dock):
    view = dock.scan_page.map
    height = next(y for y in range(500) if view.plot.row_at(y) == 0) + 2
    row = view.plot.chart.rows[0]
    view.crosshair.move_to(1500, height)
    ((_, name, value),) = view.crosshair.readings()[1]
    span = np.searchsorted(view.plot.chart.edges, 1500) - 1
    assert name == row.title and value.startswith("shift ")
    assert float(value[6:-1]) == pytest.approx(100 * row.sizes[span], abs=0.5)


def test_an_edit_of_the_stream_or_its_file_drops_the_scan_at_once_and_other_edits_do_not(user, dock, tmp_path):
    document, first = user.window.document, dock.scanner.scan
    document.assign(("title",), "Renamed")
    assert dock.scanner.scan.changes is first.changes and dock.scanner.scan.session.title == "Renamed"
    dock.open_change(0)
    document.assign(("run", "length"), 1800)
    assert dock.scanner.scan is None and "changes found" not in user.texts(dock) and dock.summary.isVisible()
    assert not dock.scan_page.map.plot.chart.rows and not dock.scan_page.table.isVisible()
    user.wait(lambda: dock.scanner.scan)
    assert [change.kind for change in dock.scanner.scan.changes] == ["inputs"]
    document.assign(("view", "metric"), "auc")
    user.wait(lambda: dock.scanner.scan and dock.scanner.scan.performance.metric == "auc")
    write_log(tmp_path, moved_from=3000)
    assert open_scan(user).scanner.scan.changes == ()


def test_it_runs_off_the_windows_thread_and_can_be_cancelled_and_restarted(user, tmp_path, monkeypatch):
    threads, dock = [], user.window.workspace.what_changed

    def endless(session, report):
        threads.append(threading.current_thread())
        while True:
            report("Thinking", 0.5)

    user.start(experiment(stream=write_log(tmp_path)))
    with monkeypatch.context() as patch:
        patch.setattr("driftlab.gui.diagnosis.scanner.scan", endless)
        user.press("Ctrl+Shift+W")
        user.wait(lambda: "Thinking… 50%" in user.texts(dock))
    user.click("Cancel", dock)
    user.wait(lambda: not threads[0].is_alive())
    assert not dock.busy and "Cancelled" in user.texts(dock)
    user.click("Scan", dock)
    user.wait(lambda: dock.scanner.scan)


def test_a_file_whose_run_is_refused_is_scanned_and_a_missing_one_is_named(user, tmp_path):
    user.start(experiment(stream=write_log(tmp_path) | {"label": None, "task": "unlabelled", "ignore": ["y"]}))
    user.command("run")
    user.wait_for("failed")
    dock = open_scan(user)
    assert "1 change found" in user.texts(dock) and not dock.scan_page.curves.isVisible()
    (tmp_path / "log.csv").unlink()
    assert open_scan(user).scanner.scan is None and "log.csv" in dock.summary.status.message.text()


def test_the_figure_is_saved_with_names_as_text_and_the_next_steps_are_offered(
    user, dock, dialogs, tmp_path, monkeypatch
):
    dialogs.will_answer(tmp_path / "f.png", tmp_path / "f.svg")
    for kind in ("PNG", "SVG"):
        user.click(f"Save the findings as {kind}", dock)
    words = "".join(ElementTree.parse(tmp_path / "f.svg").getroot().itertext())
    assert all(text in words for text in ("<b>&amp;", "estimate, if the rule is unchanged", "2 changes found"))
    assert driftlab.load(tmp_path / "f.png").stream.label == "y"
    called = []
    for name, text in (("plan_retraining", "Plan retraining"), ("export_report", "Save report")):
        monkeypatch.setattr(user.window.workspace, name, lambda name=name: called.append(name))
        user.click(text, dock)
    assert called == ["plan_retraining", "export_report"]


def test_a_sweep_or_a_run_takes_the_place_of_the_scan(user, dock):
    workspace, session = user.window.workspace, user.session
    user.start(with_axes(session, {"run.delay": [0, 5]}))
    assert workspace.sweep_mode.page.isVisible() and not (dock.scan_page.isVisible() or dock.tabs.isVisible())
    assert workspace.experiment.isVisible() and workspace.tables.isHidden()
    open_scan(user, session)
    user.run()
    assert workspace.area.isVisible() and workspace.tables.isVisible() and dock.scanner.scan


def test_saving_ends_the_warning_about_a_changed_file_in_every_result(user, tmp_path, monkeypatch):
    monkeypatch.setattr(forest, "_TREES", 8)
    session = experiment(stream=write_log(tmp_path) | {"checksum": "0" * 64})
    user.run(with_retraining(session, model="majority", every="never", history=100, initial=200))
    dock = open_scan(user)
    view = dock.scan_page.map
    QTest.mouseClick(view.viewport(), LEFT, PLAIN, position(view, dock.scanner.scan.changes[1].at))
    user.command("plan-retraining")
    plan = user.window.workspace.retraining
    user.wait(lambda: not (plan.runner.busy or dock.busy) and dock.comparison.findings)

    def warned():
        results = user.result, dock.scanner.scan, dock.comparison.findings, plan.runner.result
        shown = (user.texts(widget) for widget in (dock.comparison, plan))
        return ["log.csv has changed" in text for text in (*(" ".join(each.warnings) for each in results), *shown)]

    document, outdated = user.window.document, user.session
    document.assign(("title",), "Edited")
    assert all(warned())
    document.save(tmp_path / "saved.driftlab")
    assert not any(warned()) and "has changed since" not in user.texts()
    document.undo()
    assert user.session.title == "" and "has changed" not in " ".join(user.session.open_stream().warnings)
    user.start(outdated)
    assert "log.csv has changed" in " ".join(open_scan(user).scanner.scan.warnings)


def test_a_click_on_the_summary_may_commit_a_field_that_drops_the_scan(user, dock):
    user.type("run.length", "2500", then=None)
    user.click_text("log.csv", dock)
    assert user.session.run.length == 2500 and dock.scanner.scan is None
