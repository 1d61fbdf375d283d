import numpy as np
import pytest

import driftlab
from driftlab.charts.panels import build_chart
from tests.experiments import experiment, labels_file, vote

LABELS = np.random.default_rng(0).integers(2, size=12_000)
WRONG = np.diff(LABELS, prepend=0) != 0


def error_chart(session):
    return build_chart(driftlab.run(session), "error")


def no_change_chart(folder, average, **run):
    stream = labels_file(folder, map(str, LABELS))
    return error_chart(experiment("no-change", stream=stream, view={"average": average}, **run))


@pytest.mark.parametrize(("window", "drawn"), [(1, 5), (333, 335), (10**6, 10**6)])
def test_windowed_error_is_the_mean_over_the_window_in_its_title(tmp_path, window, drawn):
    contents = no_change_chart(tmp_path, "windowed", window=window)
    [line] = contents.lines
    assert contents.title == f"Error over the last {drawn:,} examples"
    assert line.steps[[0, -1]].tolist() == [1, 12_000]
    assert line.values == pytest.approx([WRONG[max(end - drawn, 0) : end].mean() for end in line.steps])


def test_cumulative_error_is_the_mean_so_far(tmp_path):
    [line] = no_change_chart(tmp_path, "cumulative").lines
    assert line.values == pytest.approx(WRONG.cumsum()[line.steps - 1] / line.steps)


@pytest.mark.parametrize(("length", "window", "tolerance"), [(3000, 2, 1e-9), (12_000, 500, 1e-3)])
def test_fading_error_weighs_each_mistake_by_its_age(tmp_path, length, window, tolerance):
    [line] = no_change_chart(tmp_path, "fading", length=length, window=window).lines
    weights = np.exp(-np.minimum(np.arange(length) / window, 600))
    expected = [np.average(WRONG[:end][::-1], weights=weights[:end]) for end in line.steps]
    assert line.values == pytest.approx(expected, abs=tolerance)


def test_nothing_is_drawn_for_the_unscored_first_batch():
    [line] = error_chart(experiment(batch=50)).lines
    assert np.array_equal(np.isnan(line.values), line.steps <= 50)


def test_the_band_ends_at_the_interval_in_the_table():
    result = driftlab.run(experiment(repeats=5, view={"average": "cumulative"}))
    [line] = build_chart(result, "error").lines
    assert (line.low[-1], line.high[-1]) == pytest.approx(result.learners[0].scores.error_ci)
    assert 0 <= line.low.min() <= line.high.max() <= 1


@pytest.mark.parametrize(
    ("average", "keys"), [("windowed", ["bounds.0"]), ("cumulative", ["bounds.1"]), ("fading", [])]
)
def test_a_bound_is_drawn_in_its_learners_colour_only_where_it_is_a_guarantee(average, keys):
    bounds = [{"kind": "window-confidence", "learner": "V", "m": 50}, {"kind": "weighted-majority", "learner": "V"}]
    learners = "majority", vote("majority", "no-change", name="V")
    contents = error_chart(experiment(*learners, bounds=bounds, view={"average": average, "hidden": ["V"]}))
    drawn = [(line.key, line.colour, line.hidden) for line in contents.lines if line.style == "bound"]
    assert drawn == [(key, 1, True) for key in keys]
    assert contents.drifts == (100, 200, 300)
