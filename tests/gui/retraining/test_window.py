import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu, QWidget

import driftlab
from driftlab.charts.retraining import headline
from driftlab.gui.retraining import runner as runner_module
from driftlab.retraining.backtest import backtest
from driftlab.session.edits import assign, with_retraining, with_sweep
from driftlab.session.examples import for_study
from tests.experiments import experiment, labels_file
from tests.gui.common.test_focus import problems
from tests.reports import Page


@pytest.fixture
def session(tmp_path):
    """The label flips halfway, so a majority vote that is never retrained is wrong from then on."""
    stream = labels_file(tmp_path, "0000000001" * 60 + "1111111110" * 60)
    return with_retraining(experiment(stream=stream), model="majority", every="100, never", history=100, initial=200)


@pytest.fixture
def backtests(monkeypatch):
    """The sessions that were backtested. While ``gate`` is clear, a backtest only reports its progress."""

    class Calls(list):
        gate = threading.Event()

    def recording(session, report):
        calls.append(session)
        while not calls.gate.wait(0.01):
            report("Fitting", 0.25)
        return backtest(session, report)

    (calls := Calls()).gate.set()
    monkeypatch.setattr(runner_module, "backtest", recording)
    return calls


def open_plan(user):
    user.command("plan-retraining")
    return user.window.workspace.retraining


def finish(user, plan):
    user.wait(lambda: not plan.runner.busy)
    return plan.runner.result


@pytest.fixture
def plan(user, session, backtests):
    user.start(session)
    plan = open_plan(user)
    assert finish(user, plan), plan.runner.error
    return plan


def field(plan, name):
    (widget,) = (child for child in plan.findChildren(QWidget) if child.property("place") == f"retraining.{name}")
    return widget


def enter(plan, name, text):
    widget = field(plan, name)
    widget.selectAll()
    QTest.keyClick(widget, Qt.Key.Key_Delete)
    QTest.keyClicks(widget, text)
    QTest.keyClick(widget, Qt.Key.Key_Return)


def test_it_answers_at_once_as_the_command_line_does(user, plan, session):
    expected = backtest(session)
    assert plan.runner.result.to_dict() == expected.to_dict()
    assert headline(expected) == "Retrain every 100 examples, on the last 100 examples" and headline(
        expected
    ) in user.texts(plan)
    assert user.column("Retrain", plan.page.table) == ["every 100 examples", "never"]
    assert plan.page.score_plot.plot.chart.lines and plan.page.time_plot.plot.chart.lines
    assert field(plan, "metric").currentText() == "Error" and not user.window.document.modified
    assert not problems(user, plan)
    assert plan.minimumSizeHint().width() <= 1280 and plan.minimumSizeHint().height() <= 720


def test_a_cost_changes_the_advice_without_a_new_fit_and_can_be_undone(user, plan, backtests):
    enter(plan, "cost", "0.5")
    assert not plan.runner.busy and user.session.retraining.cost == 0.5
    assert user.column("Retrain", plan.page.table)[0] == "never" and "worth its cost" in user.texts(plan)
    user.command("undo")
    assert user.column("Retrain", plan.page.table)[0] == "every 100 examples" and field(plan, "cost").text() == "0"
    user.click("Show or hide the settings of the detector", plan)
    user.window.document.assign(("title",), "Pumps")
    assert len(backtests) == 1 and not plan.runner.busy and plan.runner.result.session.title == "Pumps"


def test_a_model_s_experts_can_be_duplicated_and_removed(user, plan):
    user.window.document.assign(("retraining", "model"), {"kind": "hedge"})
    user.click("Show or hide the settings of the model", plan)
    names = [expert.name for expert in user.session.retraining.model.experts]
    for button in "Duplicate", "Remove":
        user.settle()
        user.click(button, plan)
    assert [expert.name for expert in user.session.retraining.model.experts] == [f"{names[0]} 2", *names[1:]]


def test_another_schedule_is_backtested_and_an_empty_field_is_filled_from_the_data(user, plan):
    enter(plan, "every", "250 never")
    assert plan.runner.result is None and not plan.page.isVisible()
    assert [entry.policy.every for entry in finish(user, plan).policies] == [250, "never"]
    enter(plan, "initial", "")
    initial = finish(user, plan).settings.initial
    assert user.session.retraining.initial is None and field(plan, "initial").text() == f"{initial:,}"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("every", "weekly", "a duration such as 7d"), ("history", "0", "at least 1"), ("cost", "-1", "at least 0")],
)
def test_bad_text_is_explained_and_stays_out_of_the_session(user, plan, session, backtests, name, text, message):
    enter(plan, name, text)
    assert message in user.texts(plan) and user.session == session
    user.click("&Backtest", plan)
    assert "Correct the field" in user.texts(plan) and len(backtests) == 1
    QTest.keyClick(field(plan, name), Qt.Key.Key_Escape)
    assert not plan.fields.has_errors and plan.runner.result


def test_a_setting_that_the_data_refuses_is_named(user, plan):
    enter(plan, "every", "7d")
    assert finish(user, plan) is None and plan.status.message.text().startswith("Retrain every: ")


def test_a_plan_goes_with_its_stream_but_not_with_the_learners(user, plan, dialogs, tmp_path):
    user.window.document.assign(("learners", 0, "kind"), "no-change")
    assert plan.runner.result
    user.window.document.assign(("run", "delay"), 5)
    assert not plan.page.isVisible() and not plan.runner.busy and "have changed" in user.texts(plan)
    user.click("&Backtest", plan)
    assert finish(user, plan).session.run.delay == 5
    user.start(experiment())
    assert plan.runner.result is None and not plan.page.isVisible() and "because" not in user.texts(plan)


def test_a_logged_model_is_renamed_without_a_new_fit(user, backtests, tmp_path):
    (path := tmp_path / "log.csv").write_text(
        "x,guess,y\n" + "".join(f"{n % 7},{n % 2},{n % 3 // 2}\n" for n in range(900))
    )
    stream = {"kind": "file", "path": str(path), "label": "y", "predictions": ["guess"]}
    session = experiment({"kind": "logged", "column": "guess"}, stream=stream)
    user.start(with_retraining(session, model="majority", every="never", history=100, initial=200))
    finish(user, plan := open_plan(user))
    user.window.document.assign(("learners", 0, "name"), "live")
    (entry,) = plan.runner.result.to_dict()["logged"]
    assert (entry["name"], entry["column"]) == ("live", "guess") and "for 'live'" in user.texts(plan)
    assert len(backtests) == 1 and plan.runner.result.to_dict() == driftlab.retrain(user.session).to_dict()


def test_a_backtest_shows_progress_and_is_cancelled_by_its_button_or_by_closing(user, session, backtests):
    backtests.gate.clear()
    user.start(session)
    plan = open_plan(user)
    for cancel in (lambda: user.click("&Cancel", plan), plan.close):
        user.wait(lambda: "Fitting… 25%" in user.texts(plan))
        cancel()
        assert not plan.runner.busy and plan.runner.why_missing == "it was cancelled"
        open_plan(user)


def test_a_report_that_waits_for_the_plan_outlasts_its_window(user, session, backtests, dialogs, tmp_path):
    backtests.gate.clear()
    user.start(session)
    plan = open_plan(user)
    dialogs.will_answer(tmp_path / "plan.html")
    user.click("Save &report…", plan)
    plan.close()
    backtests.gate.set()
    user.wait(lambda: "Saved plan.html, with the retraining plan." in user.texts())
    assert "retrain" in Page(tmp_path / "plan.html").sections


def test_a_plan_is_made_again_once_its_file_has_changed(user, plan, session):
    plan.close()
    with session.stream.path.open("a") as file:
        file.write("600.5,1\n")
    assert finish(user, open_plan(user)).length == 1201


def test_it_is_not_offered_for_a_study_or_a_sweep(user, plan, session):
    for other in (with_sweep(session, {"run.seed": [1, 2]}), for_study("concentration")):
        user.start(other)
        assert not plan.isVisible() and not user.window.commands["plan-retraining"].isEnabled()


def test_its_figure_holds_the_plan_and_its_report_the_recommendation(user, plan, dialogs, tmp_path):
    dialogs.will_answer(tmp_path / "plan.png", tmp_path / "plan.html")
    next(menu for menu in plan.findChildren(QMenu) if menu.actions()).actions()[0].trigger()
    assert driftlab.load(tmp_path / "plan.png").retraining == plan.runner.result.settings
    user.click("Save &report…", plan)
    user.wait(lambda: "Saved plan.html, with the retraining plan." in user.texts(plan))
    assert headline(plan.runner.result) in Page(tmp_path / "plan.html").texts["conclusions"]


def test_a_setting_can_be_given_where_the_session_has_none():
    assert assign(experiment(), ("retraining", "every"), "7, never").retraining.every == (7, "never")
