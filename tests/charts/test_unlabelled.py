"""Curves reach the last example, and stop where the labels do."""

from dataclasses import replace

import numpy as np
import pytest

import driftlab
from driftlab.charts.chart import NO_VIEW_STATE, ViewState
from driftlab.charts.csv_export import curves_csv
from driftlab.charts.panels import PANELS, build_chart
from driftlab.simulation.engine.loop import Simulation
from driftlab.simulation.live.checkpoints import with_replay_warnings
from tests.experiments import entries, experiment, full_output, labels_file, vote

LENGTH = 10_007
LABELS = np.random.default_rng(0).integers(2, size=LENGTH)
AVERAGES = "windowed", "cumulative", "fading"
HEDGE = {"kind": "hedge", "name": "H", "experts": entries("majority", "no-change")}
VOTES = vote("majority", "no-change", name="V"), HEDGE
BOUNDS = (
    {"kind": "window-confidence", "learner": "V", "m": 333},
    {"kind": "weighted-majority", "learner": "V"},
    {"kind": "hedge", "learner": "H"},
)


def on_file(folder, *missing, learners=("no-change",), **options):
    """A session whose labels are missing in these slices, and the mistakes of no-change, which are NaN there."""
    known = np.ones(LENGTH, bool)
    for rows in missing:
        known[rows] = False
    wrong = np.full(LENGTH, np.nan)
    wrong[known] = np.diff(LABELS[known], prepend=0) != 0
    stream = labels_file(folder, np.where(known, LABELS.astype(str), " "))
    return experiment(*learners, stream=stream, **options), wrong


def viewed(result, panel="error", window=None, state=NO_VIEW_STATE, **view):
    session = result.session
    run = session.run.model_copy(update={"window": window or session.run.window})
    session = session.model_copy(update={"view": session.view.model_copy(update=view), "run": run})
    return build_chart(result.with_session(session), panel, state)


def drawn(line):
    return line.steps[np.isfinite(line.high if line.values is None else line.values)]


def ends(result, state=NO_VIEW_STATE):
    charts = [viewed(result, state=state, average=average) for average in AVERAGES]
    charts += [viewed(result, panel, state=state) for panel in PANELS]
    lines = [(chart.title, line) for chart in charts for line in chart.lines if line.style not in ("events", "guide")]
    last_steps = {(title, line.label): drawn(line)[-1] for title, line in lines}
    return last_steps | {(chart.title, ""): chart.layers.steps[-1] for chart in charts if chart.layers}


@pytest.mark.parametrize("until", [None, 7_003])
@pytest.mark.parametrize("window", [5, 1000, 8000])
def test_the_last_point_is_the_error_over_exactly_the_last_window(tmp_path, until, window):
    session, wrong = on_file(tmp_path)
    end = until or LENGTH
    [line] = viewed(driftlab.run(session, until=until), window=window).lines
    assert (line.steps[-1], line.values[-1]) == (end, pytest.approx(wrong[max(end - window, 0) : end].mean()))


@pytest.mark.parametrize(
    "session",
    [
        experiment(*VOTES, bounds=BOUNDS, length=LENGTH, repeats=2, probe=20),
        experiment("erm", "dwm", stream={"kind": "intervals"}, bounds=["window-drift"], length=LENGTH),
    ],
    ids=["experts and a holdout sample", "exact risk"],
)
def test_every_curve_reaches_the_last_example_however_the_run_got_there(session):
    stopped, simulation = driftlab.run(session, until=7_003), Simulation(session)
    assert set(ends(stopped).values()) == {7_003}
    assert len(ends(stopped)) >= 10
    for step in (1_234, 7_003):
        while simulation.position < step:
            simulation.advance(step)
    assert full_output(simulation.result()) == full_output(stopped)
    while not simulation.finished:
        simulation.advance()
    whole = driftlab.run(session)
    assert set(ends(whole).values()) == {LENGTH}
    assert full_output(simulation.result()) == full_output(whole)
    assert with_replay_warnings(stopped, whole).warnings == ()


def test_the_points_at_a_stop_are_those_of_a_run_that_ends_there(tmp_path):
    sessions = [on_file(tmp_path, learners=VOTES, bounds=BOUNDS[:2], length=length)[0] for length in (None, 7_003)]
    sessions = [session.model_copy(update={"learners": session.learners[:1]}) for session in sessions]
    stopped, short = (driftlab.run(session, until=7_003).curves("all").filter(step=7_003) for session in sessions)
    assert len(stopped) >= 6
    assert stopped.rows() == short.rows()


def test_the_window_bound_at_the_end_is_about_its_own_window(tmp_path):
    session, wrong = on_file(tmp_path, np.s_[9_503:], bounds=[{"kind": "window-confidence", "m": 333}])
    bound = viewed(driftlab.run(session)).lines[1]
    error, radius = wrong[9_503 - 333 : 9_503].mean(), np.sqrt(np.log(2 / 0.05) / (2 * 333))
    assert (bound.steps[-1], bound.low[-1], bound.high[-1]) == pytest.approx((9_503, error - radius, error + radius))


@pytest.mark.parametrize("last", [8_003, 8_000, LENGTH - 1])
def test_errors_end_at_the_last_label_and_the_rest_awaits_labels(tmp_path, last):
    session, wrong = on_file(tmp_path, np.s_[last:], window=1000)
    result = driftlab.run(session)
    for average, expected in (("windowed", wrong[last - 1000 : last]), ("cumulative", wrong[:last])):
        chart = viewed(result, average=average)
        assert (chart.awaiting, chart.unlabelled) == ((last, LENGTH), ())
        assert (chart.lines[0].steps[-1], chart.lines[0].values[-1]) == (last, pytest.approx(expected.mean()))
    assert result.curves()["step"].max() == last
    assert curves_csv({"error": viewed(result)}).splitlines()[-1].startswith(f"{last},")


def test_regrets_bands_bounds_and_pinned_runs_end_there_too_but_weights_go_on(tmp_path):
    session, _ = on_file(tmp_path, np.s_[8_003:], learners=VOTES, bounds=BOUNDS, repeats=2)
    result = driftlab.run(session)
    last_steps = ends(result, ViewState(pinned_runs=(result,)))
    assert {title.split()[0] for (title, _), end in last_steps.items() if end != 8_003} == {"Weights"}
    assert sum("pinned" in label for _, label in last_steps) >= 8
    assert viewed(result, "weights").awaiting == (8_003, LENGTH)


@pytest.mark.parametrize("average", AVERAGES)
def test_nothing_is_drawn_in_a_long_gap_and_nothing_spikes_after_it(tmp_path, average):
    session, wrong = on_file(tmp_path, np.s_[:1_500], np.s_[4_000:7_000], window=500)
    chart = viewed(driftlab.run(session), average=average)
    [line] = chart.lines
    steps = drawn(line)
    assert (chart.unlabelled, chart.awaiting) == (((0, 1_500), (4_000, 7_000)), None)
    assert not ((steps <= 1_500) | ((steps > 4_000) & (steps <= 7_000))).any()
    assert {1_700, 4_000, 7_200, LENGTH} <= set(steps)
    assert np.isnan(line.values[line.steps == 7_000]).tolist() == [True]
    assert np.nanmax(np.abs(line.values - 0.5)) < 0.15
    if average == "windowed":
        expected = [np.nanmean(wrong[end - 500 : end]) for end in steps]
        assert line.values[np.isfinite(line.values)] == pytest.approx(expected)


def test_the_window_bound_is_drawn_only_where_its_error_is(tmp_path):
    session, _ = on_file(tmp_path, np.s_[:1_500], np.s_[4_000:7_000], bounds=["window-confidence"], window=1000)
    error, bound = viewed(driftlab.run(session)).lines
    assert drawn(bound).tolist() == drawn(error).tolist()


def test_labels_that_are_missing_at_random_break_no_curve(tmp_path):
    session, _ = on_file(tmp_path, np.flatnonzero(np.random.default_rng(1).random(LENGTH - 1) < 0.98), window=1000)
    chart = viewed(driftlab.run(session))
    assert (chart.unlabelled, chart.awaiting) == ((), None)
    assert np.isfinite(chart.lines[0].values[chart.lines[0].steps > 1000]).all()


def test_a_run_that_has_met_no_label_yet_awaits_them(tmp_path):
    session, _ = on_file(tmp_path, np.s_[:3_000], learners=VOTES, bounds=BOUNDS)
    result = driftlab.run(session, until=2_001)
    for chart in (viewed(result, "regret"), *(viewed(result, average=average) for average in AVERAGES)):
        assert chart.awaiting == (0, 2_001)
        assert not any(len(drawn(line)) for line in chart.lines if line.style == "measured")


def test_an_unscored_first_batch_is_not_taken_for_missing_labels():
    for until in (100, 400):
        chart = viewed(driftlab.run(experiment(batch=200), until=until))
        assert (chart.unlabelled, chart.awaiting) == ((), None)


def test_results_that_were_saved_without_the_latest_mistakes_end_within_a_stride(tmp_path):
    session, wrong = on_file(tmp_path, np.s_[8_003:], window=1000)
    chart = viewed(replace(driftlab.run(session), last_scored=None, recent_scored=None))
    assert (chart.awaiting, chart.lines[0].steps[-1]) == ((8_005, LENGTH), 8_005)
    assert chart.lines[0].values[-1] == pytest.approx(wrong[7_005:8_003].mean())
