import numpy as np
import pytest

from benchmarks.change_points import CHANGES, PLACES, STATIONARY, autoregression, halves_compared
from driftlab.charts.diagnosis import answers, headline
from driftlab.core.progress import no_progress
from driftlab.core.schema import UNLABELLED
from driftlab.diagnosis.bins import to_bins
from driftlab.diagnosis.segmentation import segment
from tests.diagnosis.test_diagnose import ROWS, moved, normal, of


def segmented(values):
    return segment([values], to_bins(values, False)[None], [False], len(values) // 2, no_progress)[0]


@pytest.mark.parametrize("coefficient", [0, 0.9, 0.99])
@pytest.mark.parametrize("place", PLACES)
def test_a_jump_is_found_where_it_is_however_the_column_wanders(place, coefficient):
    values, (start, end) = (
        autoregression(coefficient)(np.random.default_rng(1), 2000),
        (int(2000 * one) for one in place),
    )
    values[start:end] += 5
    found = segmented(values)
    assert found.differs and found.cuts == pytest.approx([cut for cut in (start, end) if cut % 2000], abs=3)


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
    found = halves_compared(autoregression(0), 20_000, 1, "jump", (0.8, 1))
    assert (found.verdict, moved(found), found.block, found.warnings) == ("inputs", ["x1"], None, ())
    assert found.features[0].size == pytest.approx(0.4, abs=0.03)
    assert found.to_dict()["features"][0]["change_points"] == pytest.approx([16_000], abs=10)
    assert f"a change in x1 near {found.features[0].change_points[0]:,}." in answers(found)[0].detail


@pytest.mark.parametrize(("length", "coefficient"), [(2000, 0), (4000, 0.6)])
@pytest.mark.parametrize("change", CHANGES)
def test_each_kind_of_change_inside_a_period_gets_its_verdict(change, length, coefficient):
    found, (_, verdict, changed) = (
        halves_compared(autoregression(coefficient), length, 1, change, (0.85, 1)),
        CHANGES[change],
    )
    assert (found.verdict, set(moved(found)), bool(found.block)) == (verdict, changed, bool(coefficient))


def test_a_rule_that_is_new_only_in_the_last_few_dependent_rows_is_found():
    found = halves_compared(autoregression(0.8), 4000, 1, "reversal", (0.95, 1))
    assert found.verdict == "rule" and 0.03 < found.rule.size < 0.12


def test_a_jump_is_found_beside_a_feature_that_needs_long_blocks():
    x = normal(1)
    x[:, 0], x[-80:, 2] = autoregression(0.95)(np.random.default_rng(1), 2 * ROWS), x[-80:, 2] + 3
    found = of(x, x[:, 1] > 0)
    assert moved(found) == ["x3"] and found.block == 50 and "most in x1" in found.warnings[0]


def test_an_excursion_that_both_periods_share_alike_is_told_as_such():
    x = normal(1)
    x[ROWS - 100 : ROWS + 100, 0] += 5
    found = of(x, x[:, 1] > 0)
    assert found.verdict == "nothing" and "changes inside the periods" in headline(found)


def test_labels_that_stop_coming_are_no_change_of_the_balance():
    x = normal(1)
    found = of(x, np.where(np.arange(2 * ROWS) < 800, x[:, 0] > 0, UNLABELLED))
    assert (found.verdict, found.balance.change_points, found.block) == ("nothing", (), None)
