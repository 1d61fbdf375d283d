import numpy as np
import pytest

from driftlab.diagnosis.matching import contrast, group_neighbours

IS_AFTER = np.arange(200) >= 80


def test_a_score_that_follows_the_inputs_differs_between_periods_but_not_within_cells():
    x = np.random.default_rng(0).normal(size=200) + IS_AFTER
    assert contrast(x, IS_AFTER, np.zeros(200, int), None).z > 5
    assert abs(contrast(x, IS_AFTER, group_neighbours(x[:, None]), None).difference) < 0.05
    assert contrast(x + IS_AFTER, IS_AFTER, group_neighbours(x[:, None]), None).difference == pytest.approx(1, abs=0.05)
