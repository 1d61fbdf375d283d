import numpy as np
import pytest
from driftlab.core.progress import no_progress
from scipy.stats import ks_2samp

from driftlab.core.schema import Feature
from driftlab.diagnosis.bins import binned, histogram
from driftlab.diagnosis.marginals import corrected_p_values, shift
from driftlab.diagnosis.matching import cells_of, contrast

LATE = np.arange(200) >= 80


def test_a_numeric_shift_is_kuipers_distance_and_a_nominal_one_the_total_variation():
    values = np.random.default_rng(0).normal(size=200) * (1 + LATE)
    sides = (ks_2samp(values[~LATE], values[LATE], alternative=side).statistic for side in ("less", "greater"))
    assert shift(values, False, LATE) == pytest.approx(sum(sides))
    assert shift(np.where(LATE, np.arange(200) % 4, np.arange(200) % 2 * 2.0), True, LATE) == pytest.approx(0.5)


def test_among_many_still_features_chance_names_any_about_as_often_as_the_p_value_says():
    generator, smallest = np.random.default_rng(0), []
    for _ in range(40):
        codes = np.array([binned(column, False) for column in generator.normal(size=(10, 200))])
        smallest.append(corrected_p_values(codes, np.zeros(10, bool), LATE, np.arange(200) // 4, no_progress).min())
    assert 0.3 <= np.mean(np.array(smallest) <= 0.5) <= 0.7


def test_a_score_that_follows_the_inputs_differs_between_periods_but_not_within_cells():
    x = np.random.default_rng(0).normal(size=200) + LATE
    assert contrast(x, LATE, np.zeros(200, int), None).z > 5
    assert abs(contrast(x, LATE, cells_of(x[:, None]), None).difference) < 0.05
    assert contrast(x + LATE, LATE, cells_of(x[:, None]), None).difference == pytest.approx(1, abs=0.05)


def test_whole_numbers_fill_the_bars_evenly():
    bars = histogram(np.arange(960.0) % 48, Feature("hour"), np.arange(960) >= 480)
    assert bars.before == pytest.approx([1 / 16] * 16)
