import time

import numpy as np
import pytest

from driftlab.simulation.space.contours import boundary, regions
from driftlab.simulation.space.decision_grid import Resolution, map_decisions

SQUARE = (0.0, 2.0), (-1.0, 1.0)


def disc(points):
    return (np.hypot(points[:, 0] - 1.2, points[:, 1]) < 0.5).astype(np.int16)


def test_refining_only_at_changes_gives_the_whole_fine_grid_for_a_tenth_of_the_predictions():
    counts = []
    grid = map_decisions(lambda points: counts.append(len(points)) or disc(points), SQUARE, Resolution(32, 512))
    corners = np.stack(np.meshgrid(grid.coordinates(0), grid.coordinates(1), indexing="ij"), axis=-1).reshape(-1, 2)
    assert np.array_equal(grid.labels.ravel(), disc(corners))
    assert grid.complete and sum(counts) < len(corners) / 10


def test_the_drawn_shapes_lie_within_a_cell_of_the_true_ones():
    grid = map_decisions(disc, SQUARE, Resolution(32, 512))
    for (path,) in (boundary(grid), regions(grid).areas[1]):
        assert np.hypot(path[:, 0] - 1.2, path[:, 1]) == pytest.approx(0.5, abs=2 / 512)
        assert np.ptp(path, axis=0) == pytest.approx(1, abs=0.01)


def test_a_line_has_intervals_and_points():
    grid = map_decisions(
        lambda points: (abs(points[:, 0] - 0.5) < 0.2).astype(np.int16), ((0, 1),), Resolution(32, 512)
    )
    assert np.ravel(boundary(grid)) == pytest.approx([0.3, 0.7], abs=1 / 4096)
    assert np.ravel(regions(grid).areas[1]) == pytest.approx([0.3, 0.7], abs=1 / 4096)


def test_a_slow_learner_gets_a_coarser_map_within_the_time(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])

    def slowly(points):
        clock[0] += 1e-3 * len(points)
        return disc(points)

    grid = map_decisions(slowly, SQUARE, Resolution(32, 512, seconds=0.5))
    assert (grid.complete, grid.labels.shape, grid.full_cells) == (False, (17, 17), 16)
    assert clock[0] <= 0.5
