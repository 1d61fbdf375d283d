import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftlab.numeric.running_sums import Grid, RecentFlags, RunningSums, divide_or_nan


@given(st.integers(1, 2 * 10**9))
def test_a_grid_spans_the_run_with_a_bounded_number_of_points(length):
    grid = Grid.for_length(length)
    assert grid.steps[[0, 1, -1]].tolist() == [0, 1, length]
    assert 0 < np.diff(grid.steps).min() <= np.diff(grid.steps).max() <= grid.stride
    assert set(range(0, length, grid.stride)) <= set(grid.steps)
    assert len(grid.steps) < 5500


@given(st.lists(st.integers(1, 40), min_size=1, max_size=12), st.integers(1, 30))
def test_sums_are_running_totals_whatever_the_blocks(blocks, points):
    values = np.random.default_rng(0).integers(2, size=(3, sum(blocks))).astype(bool)
    steps = Grid.for_length(sum(blocks), points).steps
    expected = np.vstack([np.zeros(3), values.cumsum(axis=1).T])
    sums = RunningSums(steps, 3)
    for size, end in zip(blocks, np.cumsum(blocks), strict=True):
        sums.add(values[:, end - size : end])
        assert np.array_equal(sums.recorded(), expected[steps[steps <= end]])
        assert np.array_equal(sums.totals, expected[end])


def test_recorded_sums_are_read_only():
    with pytest.raises(ValueError, match="read-only"):
        RunningSums(np.arange(3), 1).recorded()[0] = 1


def test_a_ratio_over_nothing_is_nan_without_a_warning():
    assert np.array_equal(
        divide_or_nan(np.array([1, 1, 0]), np.array([2, 0, 0])), [0.5, np.nan, np.nan], equal_nan=True
    )


@pytest.mark.parametrize("block", [1, 7, 500])
def test_recent_flags_end_at_the_last_scored_example_whatever_the_blocks(block):
    rng, repeats = np.random.default_rng(0), 1024
    scored = np.tile(np.isin(np.arange(500) // 50, [0, 4, 6, 7]), (repeats, 1))
    flags, recent = scored & (rng.random(scored.shape) < 0.5), RecentFlags(np.array([0, 500]), repeats)
    for start in range(0, 500, block):
        recent.add(flags[:, start : start + block], scored[:, start : start + block])
        assert np.array_equal(recent.flags, flags[:, max(recent.end - 128, 0) : recent.end])
    assert recent.end == 400
