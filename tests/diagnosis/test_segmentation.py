import numpy as np
import pytest

from benchmarks.change_points import CHANGES, PLACES, STATIONARY, autoregression, halves_compared
from driftlab.charts.diagnosis import answers, headline
from driftlab.core.progress import no_progress
from driftlab.core.schema import UNLABELLED
from driftlab.diagnosis.bins import to_bins
from driftlab.diagnosis.segmentation import segment
from tests.diagnosis.samples import ROWS, compare_arrays, moved_features, normal_inputs


def segmented(values):
    return segment([values], to_bins(values, False)[None], [False], len(values) // 2, no_progress)[0]


@pytest.mark.parametrize("coefficient", [0, 0.9, 0.99])
@pytest.mark.parametrize("place", PLACES)
def test_a_jump_is_found_where_it_is_however_the_column_fluctuates(place, coefficient):
    values, (start, end) = (
        autoregression(coefficient)(np.random.default_rng(1), 2000),
        (int(2000 * fraction) for fraction in place),
    )
    values[start:end] += 5
    result = segmented(values)
    assert result.differs and result.cuts == pytest.approx([cut for cut in (start, end) if cut % 2000], abs=3)


@pytest.mark.parametrize("name", STATIONARY)
def test_a_stationary_column_has_no_change_point(name):
    assert not any(segmented(STATIONARY[name](np.random.default_rng(seed), 6000)).cuts for seed in range(10))


def test_a_level_that_the_column_has_visited_before_is_a_regime_and_no_change():
    values = np.random.default_rng(1).normal(size=2000)
    values[1500:] += 2
    assert segmented(values).differs
    values[300:325] += 2
    assert not segmented(values).cuts


def test_a_jump_in_the_last_fifth_of_a_long_stream_is_named_and_dated_and_is_no_dependence():
    result = halves_compared(autoregression(0), 20_000, 1, "jump", (0.8, 1))
    assert (result.verdict, moved_features(result), result.block, result.warnings) == ("inputs", ["x1"], None, ())
    assert result.features[0].size == pytest.approx(0.4, abs=0.03)
    assert result.to_dict()["features"][0]["change_points"] == pytest.approx([16_000], abs=10)
    assert f"a change in x1 near {result.features[0].change_points[0]:,}." in answers(result)[0].detail


@pytest.mark.parametrize(("length", "coefficient"), [(2000, 0), pytest.param(4000, 0.6, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("change", CHANGES)
def test_each_kind_of_change_inside_a_period_gets_its_verdict(change, length, coefficient):
    result, (_, verdict, changed) = (
        halves_compared(autoregression(coefficient), length, 1, change, (0.85, 1)),
        CHANGES[change],
    )
    assert (result.verdict, set(moved_features(result)), bool(result.block)) == (verdict, changed, bool(coefficient))


def test_a_rule_that_is_new_only_in_the_last_few_dependent_rows_is_found():
    result = halves_compared(autoregression(0.8), 4000, 1, "reversal", (0.95, 1))
    assert result.verdict == "rule" and 0.03 < result.rule.size < 0.12


def test_a_jump_is_found_beside_a_feature_that_needs_long_blocks():
    x = normal_inputs(1)
    x[:, 0], x[-80:, 2] = autoregression(0.95)(np.random.default_rng(1), 2 * ROWS), x[-80:, 2] + 3
    result = compare_arrays(x, x[:, 1] > 0)
    assert moved_features(result) == ["x3"] and result.block == 50 and "most in x1" in result.warnings[0]


def test_an_excursion_that_both_periods_share_alike_is_reported_as_such():
    x = normal_inputs(1)
    x[ROWS - 100 : ROWS + 100, 0] += 5
    result = compare_arrays(x, x[:, 1] > 0)
    assert result.verdict == "nothing" and "changes inside the periods" in headline(result)


def test_labels_that_stop_coming_are_no_change_of_the_balance():
    x = normal_inputs(1)
    result = compare_arrays(x, np.where(np.arange(2 * ROWS) < 800, x[:, 0] > 0, UNLABELLED))
    assert (result.verdict, result.balance.change_points, result.block) == ("nothing", (), None)
