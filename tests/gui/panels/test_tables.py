from PySide6.QtWidgets import QApplication

from driftlab.charts.tables import LEARNER_COLUMNS
from tests.experiments import experiment, labels_file


def copied():
    return [line.split("\t") for line in QApplication.clipboard().text().splitlines()]


def test_a_column_sorts_by_its_numbers_and_not_its_text(user, tmp_path):
    user.run(experiment("majority", "no-change", stream=labels_file(tmp_path, "a" * 20 + "b" * 20)))
    assert user.column("Error") == ["50.00%", "2.50%"]
    user.click_heading("Error")
    assert user.column("Learner") == ["no-change", "majority"]
    user.run(experiment("majority", "no-change", stream=labels_file(tmp_path, "a" * 6 + "b" * 6)))
    assert user.column("Error") == ["8.33%", "50.00%"]
    user.click_heading("Error")
    assert user.column("Learner") == ["majority", "no-change"]


def test_the_table_or_a_selection_is_copied_with_headings_and_no_formulas(user):
    user.run(experiment({"kind": "majority", "name": "=1+1"}, "no-change"))
    user.click("Copy the table")
    headings, *rows = copied()
    assert headings == [column.title for column in LEARNER_COLUMNS if not column.optional]
    assert [row[0] for row in rows] == ["'=1+1", "no-change"]

    table = user.window.workspace.tables.learners
    table.selectColumn(headings.index("Error"))
    table.setFocus()
    user.press("Ctrl+C")
    assert copied() == [["Error"], *([text] for text in user.column("Error"))]


def test_the_bounds_table_gives_each_status_with_its_reason(user):
    user.run(experiment(bounds=["window-confidence", "weighted-majority"], length=2000))
    table = user.window.workspace.tables.bounds
    assert user.column("Status", table) == ["proved", "not-applicable"]
    assert user.column("Reason", table) == [verdict.reason for verdict, _ in user.result.bounds]


def test_the_changes_tab_has_only_the_columns_that_apply(user, tmp_path):
    tables = user.window.workspace.tables

    def shown():
        return [
            each.title
            for index, each in enumerate(tables.changes.source_model.columns)
            if not tables.changes.isColumnHidden(index)
        ]

    user.run(experiment("majority", "reset-on-drift", stream={"kind": "stagger"}, length=3000, window=100))
    assert shown() == ["Learner", "Alarms", "Warnings", "Delay", "Missed", "False alarms", "Recovery", "Note"]
    assert user.column("Missed", tables.changes) == ["–", "0"]
    user.run(experiment(length=2000))
    assert tables.tabs.isTabVisible(3) and shown() == ["Learner", "Recovery", "Note"]
    user.run(experiment(stream=labels_file(tmp_path, "abab")))
    assert not tables.tabs.isTabVisible(3)
