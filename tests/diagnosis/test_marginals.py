import numpy as np
import pytest
from scipy.stats import ks_2samp

from driftlab.core.progress import no_progress
from driftlab.diagnosis.bins import to_bins
from driftlab.diagnosis.marginals import corrected_p_values, shift_size

IS_AFTER = np.arange(200) >= 80


def test_a_numeric_shift_is_kuipers_distance_and_a_nominal_one_the_total_variation():
    values = np.random.default_rng(0).normal(size=200) * (1 + IS_AFTER)
    sides = (ks_2samp(values[~IS_AFTER], values[IS_AFTER], alternative=side).statistic for side in ("less", "greater"))
    assert shift_size(values, False, IS_AFTER) == pytest.approx(sum(sides))
    assert shift_size(
        np.where(IS_AFTER, np.arange(200) % 4, np.arange(200) % 2 * 2.0), True, IS_AFTER
    ) == pytest.approx(0.5)


def test_among_many_stationary_features_any_is_flagged_about_as_often_as_the_p_value_says():
    generator, smallest = np.random.default_rng(0), []
    for _ in range(40):
        codes = np.array([to_bins(column, False) for column in generator.normal(size=(10, 200))])
        smallest.append(corrected_p_values(codes, np.zeros(10, bool), IS_AFTER, np.arange(200) // 4, no_progress).min())
    assert 0.3 <= np.mean(np.array(smallest) <= 0.5) <= 0.7
