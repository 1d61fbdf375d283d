import numpy as np
import pytest

from driftlab.bounds.violation import mean_above, mean_below, share_above


@pytest.mark.parametrize("repeats", [1, 2, 5, 30, 1000])
@pytest.mark.parametrize("mean", [0.002, 0.1, 0.5])
def test_a_mean_that_equals_its_bound_at_thousands_of_steps_raises_no_alarm(repeats, mean):
    values = (np.random.default_rng(0).random((repeats, 3000)) < mean).astype(float)
    assert not mean_above(values, mean, 3000)
    assert not mean_below(values, mean, 3000)


def test_a_mean_a_fifth_off_at_one_step_is_caught_on_its_own_side():
    values = np.random.default_rng(0).exponential(0.05, (3000, 500))
    values[:, 77] *= 1.2
    assert (mean_above(values, 0.05, 500), mean_below(values, 0.05, 500)) == (True, False)
    values[:, 77] *= 0.8 / 1.2
    assert (mean_above(values, 0.05, 500), mean_below(values, 0.05, 500)) == (False, True)


def test_looking_at_more_steps_asks_for_more_evidence():
    values = 0.5 + np.tile([[-0.1], [0.1]], (1000, 1))
    assert (mean_above(values, 0.488, 1), mean_above(values, 0.488, 5000)) == (True, False)
    crossed = (np.arange(1000) < 90)[:, None]
    assert (share_above(crossed, 0.05, 1), share_above(crossed, 0.05, 5000)) == (True, False)


@pytest.mark.parametrize(("repeats", "share", "caught"), [(1, 1, False), (1000, 0.05, False), (1000, 0.12, True)])
def test_a_share_of_repeats_is_judged_against_delta(repeats, share, caught):
    assert share_above(np.random.default_rng(0).random((repeats, 2000)) < share, 0.05, 2000) == caught
