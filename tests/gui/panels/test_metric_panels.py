from xml.etree import ElementTree

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from driftlab.charts.page import Page
from driftlab.gui.export.figure import Figure
from driftlab.session.examples import for_study
from tests.charts.scored_log import LABELLED, WINDOW, log_session, run_log
from tests.experiments import experiment
from tests.rare_files import rare_log


def open_panels(user):
    return [name for name, panel in user.window.workspace.area.panels.items() if not panel.isHidden()]


def test_choosing_a_metric_runs_again_only_if_it_was_not_recorded(user):
    learners = user.run(experiment("majority", bounds=[{"kind": "window-confidence", "m": 100}])).learners
    pickers = user.window.workspace.area.panels["error"].pickers
    user.choose(pickers["metric"], "kappa")
    assert (user.plot("error").chart.metric, user.result.learners) == ("kappa", learners)
    assert pickers["average"].findData("fading") >= 0

    user.choose(pickers["metric"], "auc")
    user.wait(lambda: user.phase == "finished" and "auc" in user.result.metrics)
    assert user.plot("error").chart.lines[0].label == "majority"
    assert (user.plot("error").chart.metric, pickers["average"].findData("fading")) == ("auc", -1)
    user.click("Show bounds")
    assert "bound" in {line.style for line in user.plot("error").chart.lines}


def test_the_panels_of_a_rare_class_follow_the_time_slider_and_not_the_zoom(user, tmp_path):
    user.run(log_session(tmp_path))
    assert open_panels(user) == ["error", "confusion", "calibration"]
    assert user.plot("confusion").chart.window == (LABELLED - WINDOW, LABELLED)
    user.window.runner.seek(2000)
    user.wait(lambda: user.plot("calibration").chart.window == (1000, 2000))
    user.scroll("error", 1000, 2)
    assert user.plot("confusion").data_transform().x_range == (0, 2)

    panels = user.window.workspace.area.panels
    for key in (Qt.Key.Key_Home, Qt.Key.Key_Down):
        QTest.keyClick(panels["confusion"].view, key)
    missed = user.plot("confusion").chart.confusion.counts[1, 0]
    assert (
        panels["confusion"].view.accessibleDescription() == f"{missed:.0f}, or 100% of the row. True: 1; Predicted: 0"
    )
    QTest.keyClick(user.view("calibration"), Qt.Key.Key_Home)
    assert "score: " in panels["calibration"].view.accessibleDescription()

    user.run(experiment("majority", "no-change"))
    assert open_panels(user) == ["error", "regret"]


def test_an_exported_matrix_has_its_counts_and_class_names_as_text(qapp, tmp_path):
    result = run_log(tmp_path, classes=["ok", "<b>&bad"])
    svg = ElementTree.fromstring(Figure(result, "all", Page()).encode("svg"))
    texts = {element.text for element in svg.iter() if element.tag.endswith("text")}
    counts = result.curves("confusion").filter(prediction="ok")["count"]
    assert {"<b>&bad", "Predicted class", "Observed share", *(f"{count:.0f}" for count in counts)} <= texts


def test_the_confusion_matrix_starts_with_a_learner_that_is_no_baseline(user, tmp_path):
    user.run(experiment("no-change", "naive-bayes", "majority", stream=rare_log(tmp_path)))
    assert user.plot("confusion").chart.title == "Confusion matrix of naive-bayes"
    assert user.window.workspace.area.panels["confusion"].pickers["confusion_of"].currentText() == "naive-bayes"
    assert user.window.workspace.area.panels["confusion"].title.text() == "Confusion matrix"


def test_every_panel_can_be_refreshed_after_a_study_has_been_opened(user):
    user.start(for_study("concentration"))
    for name, panel in user.window.workspace.area.panels.items():
        panel.show_result(None, user.window.runner.view_state, "Nothing yet.")
        assert user.plot(name).chart.note == "Nothing yet."
