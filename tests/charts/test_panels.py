import csv

import numpy as np
import pytest

import driftlab
from driftlab.charts import tables
from driftlab.charts.csv_export import curves_csv
from driftlab.charts.panels import PANELS, build_chart, default_panels, figure_charts
from driftlab.simulation.engine.loop import Simulation
from tests.experiments import experiment, vote


def test_regret_is_against_the_best_expert_so_far():
    result = driftlab.run(experiment(vote("majority", "naive-bayes"), "majority", "naive-bayes"))
    own, *experts = (trace.mistakes[1:, 0] for trace in result.learners)
    [line] = build_chart(result, "regret").lines
    assert line.values.tolist() == (own - np.minimum(*experts)).tolist()


def test_without_experts_regret_is_against_the_best_learner():
    result = driftlab.run(experiment("majority", "naive-bayes"))
    worse, best = (trace.mistakes[-1, 0] for trace in result.learners)
    assert [line.values[-1] for line in build_chart(result, "regret").lines] == [worse - best, 0]


def test_experts_share_the_vote_by_their_weights():
    result = driftlab.run(experiment("dwm", vote("majority", "no-change", name="V"), view={"weights_of": "V"}))
    layers = build_chart(result, "weights").layers
    weights = 0.5 ** np.array(result.learners[1].expert_mistakes)[:, layers.steps, 0]
    assert layers.labels == ("majority", "no-change")
    assert layers.shares == pytest.approx(weights / weights.sum(axis=0))


@pytest.mark.parametrize(("length", "grouped"), [(400, False), (10_000, True)])
def test_members_are_born_and_die_and_always_share_the_whole_vote(length, grouped):
    layers = build_chart(driftlab.run(experiment({"kind": "dwm", "period": 1}, length=length)), "weights").layers
    assert np.nansum(layers.shares, axis=0) == pytest.approx(1)
    assert np.isnan(layers.shares[:, -1]).any() and np.isnan(layers.shares[-1, 0])
    assert len(layers.labels) == len(layers.shares) <= 400
    assert (layers.span > 1) == grouped


def test_an_empty_panel_is_left_out_of_a_figure_and_refused_alone():
    result = driftlab.run(experiment("majority"))
    assert list(figure_charts(result)) == ["error"]
    with pytest.raises(driftlab.InputError, match=r"weights panel is empty\. Add an ensemble"):
        figure_charts(result, "weights")


@pytest.mark.parametrize("average", ["windowed", "cumulative", "fading"])
def test_a_run_that_has_not_begun_has_empty_curves(average):
    session = experiment("weighted-majority", bounds=["weighted-majority"], view={"average": average}, repeats=2)
    [heading] = curves_csv(figure_charts(Simulation(session).result())).splitlines()
    assert heading.startswith("step,error: weighted-majority,")


@pytest.mark.usefixtures("plugins")
@pytest.mark.parametrize("after", [0, 100])
def test_a_failed_ensemble_is_marked_in_charts_and_tables(after):
    failing = vote({"kind": "failing", "after": after}, "majority", name="V")
    result = driftlab.run(experiment(failing, "majority", repeats=2))
    failed, survivor = figure_charts(result)["error"].lines
    assert (failed.label, survivor.steps[-1]) == ("V (failed)", 400)
    assert len(failed.steps) <= after
    rows = [(row.is_error, row.cells[-1].text) for row in tables.learner_rows(result)]
    assert rows == [(True, "Failed: RuntimeError: out of ideas"), (False, "")]


def test_the_csv_holds_each_curve_exactly_and_is_empty_where_there_is_none():
    session = experiment({"kind": "dwm", "name": '=A,"1"'}, bounds=[{"kind": "window-confidence", "m": 100}])
    charts = figure_charts(driftlab.run(session))
    rows = list(csv.DictReader(curves_csv(charts).splitlines()))
    line, bound = charts["error"].lines
    assert [int(row["step"]) for row in rows] == list(range(1, 401))
    assert [float(row['error: =A,"1"']) for row in rows] == line.values.tolist()
    assert [row[f"error: {bound.label} (high)"] for row in rows] == [""] * 99 + list(map(str, bound.high))
    assert rows[0]["weights: member 1"] == "1.0"


def test_a_session_can_name_any_panel_and_no_other():
    assert default_panels(experiment(view={"panels": list(PANELS)[::-1]})) == list(PANELS)[::-1]
    with pytest.raises(driftlab.InputError, match=r"view\.panels\[0\]: .* did you mean 'error'"):
        experiment(view={"panels": ["eror"]})
