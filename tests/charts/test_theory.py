"""The risk, its bounds and the drift, as charts."""

import pytest

import driftlab
from driftlab.charts.panels import build_chart
from driftlab.charts.tables import bound_rows
from driftlab.session.edits import assign
from tests.experiments import experiment


def run(stream, bounds=(), **options):
    return driftlab.run(experiment("one-inclusion", stream=stream, bounds=bounds, repeats=3, **options))


def test_bounds_on_the_risk_are_drawn_beside_it_but_not_over_the_cumulative_error():
    result = run({"kind": "bartlett-adversary"}, ["one-inclusion-sharp", "bartlett-ineq9-min", "bartlett-lower"])
    lines = build_chart(result, "error").lines
    assert [(line.style, line.variant) for line in lines[:5]] == [
        *(("measured", 0), ("risk", 0)),
        *(("bound", 0), ("bound", 1), ("floor", 0)),
    ]
    cumulative = result.with_session(assign(result.session, ("view", "average"), "cumulative"))
    assert [line.style for line in build_chart(cumulative, "error").lines] == ["measured", "risk"]


def test_a_bound_above_chance_is_labelled_vacuous():
    result = run({"kind": "intervals"}, ["bartlett-consistent", "one-inclusion-sharp"])
    labels = [line.label for line in build_chart(result, "error").lines[2:]]
    assert labels == ["Theorem 17 (vacuous)", "sharp bound", "guessing: vacuous above"]
    assert [row.cells[2].text for row in bound_rows(result)] == ["proved, vacuous", "proved"]


def test_a_hidden_risk_stays_hidden_when_its_learner_is_renamed():
    result = run({"kind": "intervals"}, view={"hidden": ["risk.one-inclusion"]})
    renamed = result.with_session(assign(result.session, ("learners", 0, "name"), "Copycat"))
    assert [line.hidden for line in build_chart(renamed, "error").lines] == [False, True]


def test_the_drift_panel_parts_the_inputs_from_the_target():
    fixed = build_chart(run({"kind": "intervals", "gamma": 0.01}), "drift").lines
    assert [line.values[-1] for line in fixed] == pytest.approx([0.01, 0.01])
    moving = build_chart(run({"kind": "intervals", "gamma": 0, "target_speed": 0.01, "noise": 0.25}), "drift").lines
    assert [line.values[-1] for line in moving] == pytest.approx([0, 0.005, 0.005, 0.005])
