import csv

import driftlab
from driftlab.charts.csv_export import curves_csv
from driftlab.charts.panels import figure_charts
from tests.experiments import experiment


def test_the_csv_holds_each_curve_exactly_and_is_empty_where_there_is_none():
    session = experiment({"kind": "dwm", "name": '=A,"1"'}, bounds=[{"kind": "window-confidence", "m": 100}])
    charts = figure_charts(driftlab.run(session))
    rows = list(csv.DictReader(curves_csv(charts).splitlines()))
    line, bound = charts["error"].lines
    assert [int(row["step"]) for row in rows] == list(range(1, 401))
    assert [float(row['error: =A,"1"']) for row in rows] == line.values.tolist()
    assert [row[f"error: {bound.label} (high)"] for row in rows] == [""] * 99 + list(map(str, bound.high))
    assert rows[0]["weights: member 1"] == "1.0"


def test_the_csv_has_a_one_at_each_alarm():
    result = driftlab.run(experiment("majority", "reset-on-drift", stream={"kind": "stagger"}, length=3000, window=100))
    headings, *rows = (line.split(",") for line in curves_csv(figure_charts(result, "error")).splitlines())
    column = headings.index("error: reset-on-drift: alarm")
    assert [int(row[0]) for row in rows if row[column] == "1.0"] == result.learners[1].alarms.alarms.tolist() != []
