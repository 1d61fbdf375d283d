import time

import numpy as np
import pytest

from driftlab.simulation.space.contours import boundary, regions
from driftlab.simulation.space.decision_grid import Effort, map_classes

SQUARE = (0.0, 2.0), (-1.0, 1.0)


def disc(places):
    return (np.hypot(places[:, 0] - 1.2, places[:, 1]) < 0.5).astype(np.int16)


def test_looking_closer_only_at_changes_gives_the_whole_fine_grid_for_a_tenth_of_the_questions():
    asked = []
    found = map_classes(lambda places: asked.append(len(places)) or disc(places), SQUARE, Effort(32, 512))
    every = np.stack(np.meshgrid(found.coordinates(0), found.coordinates(1), indexing="ij"), axis=-1).reshape(-1, 2)
    assert np.array_equal(found.labels.ravel(), disc(every))
    assert found.complete and sum(asked) < len(every) / 10


def test_the_drawn_shapes_lie_within_a_cell_of_the_true_ones():
    found = map_classes(disc, SQUARE, Effort(32, 512))
    for (path,) in (boundary(found), regions(found).areas[1]):
        assert np.hypot(path[:, 0] - 1.2, path[:, 1]) == pytest.approx(0.5, abs=2 / 512)
        assert np.ptp(path, axis=0) == pytest.approx(1, abs=0.01)


def test_a_line_has_stretches_and_points():
    found = map_classes(lambda places: (abs(places[:, 0] - 0.5) < 0.2).astype(np.int16), ((0, 1),), Effort(32, 512))
    assert np.ravel(boundary(found)) == pytest.approx([0.3, 0.7], abs=1 / 4096)
    assert np.ravel(regions(found).areas[1]) == pytest.approx([0.3, 0.7], abs=1 / 4096)


def test_a_slow_learner_gets_a_coarser_map_within_the_time(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])

    def slowly(places):
        clock[0] += 1e-3 * len(places)
        return disc(places)

    found = map_classes(slowly, SQUARE, Effort(32, 512, seconds=0.5))
    assert (found.complete, found.labels.shape, found.asked) == (False, (17, 17), 16)
    assert clock[0] <= 0.5
