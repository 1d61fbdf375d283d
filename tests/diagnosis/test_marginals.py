import numpy as np
import pytest
from scipy.stats import ks_2samp

from driftlab.core.progress import no_progress
from driftlab.core.schema import Feature
from driftlab.diagnosis.bins import histogram, to_bins
from driftlab.diagnosis.marginals import corrected_p_values, shift_size
from driftlab.diagnosis.matching import contrast, group_neighbours

IS_AFTER = np.arange(200) >= 80


def test_a_numeric_shift_is_kuipers_distance_and_a_nominal_one_the_total_variation():
    values = np.random.default_rng(0).normal(size=200) * (1 + IS_AFTER)
    sides = (ks_2samp(values[~IS_AFTER], values[IS_AFTER], alternative=side).statistic for side in ("less", "greater"))
    assert shift_size(values, False, IS_AFTER) == pytest.approx(sum(sides))
    assert shift_size(
        np.where(IS_AFTER, np.arange(200) % 4, np.arange(200) % 2 * 2.0), True, IS_AFTER
    ) == pytest.approx(0.5)


def test_among_many_still_features_chance_names_any_about_as_often_as_the_p_value_says():
    generator, smallest = np.random.default_rng(0), []
    for _ in range(40):
        codes = np.array([to_bins(column, False) for column in generator.normal(size=(10, 200))])
        smallest.append(corrected_p_values(codes, np.zeros(10, bool), IS_AFTER, np.arange(200) // 4, no_progress).min())
    assert 0.3 <= np.mean(np.array(smallest) <= 0.5) <= 0.7


def test_a_score_that_follows_the_inputs_differs_between_periods_but_not_within_cells():
    x = np.random.default_rng(0).normal(size=200) + IS_AFTER
    assert contrast(x, IS_AFTER, np.zeros(200, int), None).z > 5
    assert abs(contrast(x, IS_AFTER, group_neighbours(x[:, None]), None).difference) < 0.05
    assert contrast(x + IS_AFTER, IS_AFTER, group_neighbours(x[:, None]), None).difference == pytest.approx(1, abs=0.05)


def test_whole_numbers_fill_the_bars_evenly():
    bars = histogram(np.arange(960.0) % 48, Feature("hour"), np.arange(960) >= 480)
    assert bars.before == pytest.approx([1 / 16] * 16)
