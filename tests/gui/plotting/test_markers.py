import driftlab
from driftlab.charts.csv_export import curves_csv
from driftlab.charts.panels import figure_charts
from driftlab.gui.common import theme
from tests.experiments import experiment, labels_file

SESSION = experiment("majority", "reset-on-drift", stream={"kind": "stagger"}, length=3000, window=100)


def is_marked(user, step):
    plot = user.plot("error")
    corner = plot.box.sceneBoundingRect().topLeft()
    image = user.window.workspace.area.panels["error"].view.grab().toImage()
    return (
        image.pixel(int(corner.x() + plot.data_transform().x(step)), int(corner.y()) + 2)
        == theme.LIGHT.learner(1).rgb()
    )


def test_an_alarm_is_marked_in_its_learners_colour_read_out_and_hidden_from_the_legend(user, tmp_path):
    user.run(experiment("majority", "reset-on-drift", stream=labels_file(tmp_path, "a" * 100 + "b" * 100)))
    assert is_marked(user, 101) and not is_marked(user, 60)
    user.point("error", 101)
    assert user.window.workspace.area.panels["error"].view.crosshair.readings()[1][-1][1:] == (
        "reset-on-drift: alarm",
        "at 101",
    )
    user.click_legend("error", "alarm")
    assert not is_marked(user, 101)
    user.click_legend("error", "alarm")
    assert is_marked(user, 101)


def test_the_changes_tab_has_only_the_columns_that_apply(user, tmp_path):
    tables = user.window.workspace.tables

    def shown():
        return [
            each.title
            for index, each in enumerate(tables.changes.source_model.columns)
            if not tables.changes.isColumnHidden(index)
        ]

    user.run(SESSION)
    assert shown() == ["Learner", "Alarms", "Warnings", "Delay", "Missed", "False alarms", "Recovery", "Note"]
    assert user.column("Missed", tables.changes) == ["–", "0"]
    user.run(experiment(length=2000))
    assert tables.tabs.isTabVisible(3) and shown() == ["Learner", "Recovery", "Note"]
    user.run(experiment(stream=labels_file(tmp_path, "abab")))
    assert not tables.tabs.isTabVisible(3)


def test_a_detector_is_chosen_and_edited_in_its_learners_form(user):
    user.start(experiment("reset-on-drift"))
    user.card("learners.0").expand_button.click()
    user.choose(user.field("learners.0.detector.kind"), "adwin")
    user.type("learners.0.detector.delta", "0.01")
    assert (user.session.learners[0].detector.kind, user.session.learners[0].detector.delta) == ("adwin", 0.01)


def test_the_csv_has_a_one_at_each_alarm():
    result = driftlab.run(SESSION)
    headings, *rows = (line.split(",") for line in curves_csv(figure_charts(result, "error")).splitlines())
    column = headings.index("error: reset-on-drift: alarm")
    assert [int(row[0]) for row in rows if row[column] == "1.0"] == result.learners[1].alarms.alarms.tolist() != []
