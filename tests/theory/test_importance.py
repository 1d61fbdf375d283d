import math

import numpy as np
import pytest

from driftlab.theory import importance
from driftlab.theory.concentration import hoeffding

X, STEP = np.linspace(-25, 25, 100_001, retstep=True)


def density(mean, sigma):
    return np.exp(-(((X - mean) / sigma) ** 2) / 2) / (sigma * math.sqrt(2 * math.pi))


@pytest.mark.parametrize(("d2", "d", "n", "delta"), [(1, 1, 62, 0.05), (1.5, 3, 5000, 0.5), (40, 9, 10**12, 1e-9)])
def test_the_tail_at_the_unbounded_gap_is_delta_and_the_power_is_looser(d2, d, n, delta):
    gap = importance.iw_unbounded(d2, d, n, delta)
    assert importance.iw_unbounded_tail(d2, d, n, gap) == pytest.approx(delta, rel=1e-10, abs=0)
    capacity = math.log((2 * n + 1) * (2 * math.e * n / d) ** d * 4 / delta)
    published = 2 ** (5 / 4) * math.sqrt(d2) * (capacity / n) ** (3 / 8)
    assert gap < importance.iw_unbounded_power(d2, d, n, delta) == pytest.approx(published)


def test_without_a_shift_bounded_weights_give_hoeffdings_interval():
    assert importance.iw_bounded(1, 1, 300, 0.05) == hoeffding(300, 0.05) == importance.iw_bounded(2, 1, 1200, 0.05)


def test_the_second_moment_gap_covers_a_rare_heavy_weight():
    # Every loss is 1, and the test inputs cover a twentieth of the training inputs: the risk is 1 and d2 is 20.

    n, delta = 400, 0.1
    gap = importance.iw_second_moment(20, 1, n, delta)
    short = [hits for hits in range(n + 1) if 1 - 20 * hits / n > gap]
    assert delta / 20 < sum(math.comb(n, hits) * 0.05**hits * 0.95 ** (n - hits) for hits in short) <= delta


@pytest.mark.parametrize("normals", [(1, 1, 0, 1.5), (-2, 0.3, 1, 2), (0, 1, 0, 1)])
def test_the_moments_of_the_weights_are_those_of_the_densities_in_any_unit(normals):
    p, q = density(*normals[:2]), density(*normals[2:])
    for unit in (1, 1e-200, 1e200):
        scaled = [unit * value for value in normals]
        assert importance.gaussian_d2(*scaled) == pytest.approx((p * p / q).sum() * STEP)
        assert importance.gaussian_max_weight(*scaled) == pytest.approx((p / q).max())


def test_weights_are_unbounded_before_their_second_moment_is():
    assert importance.gaussian_max_weight(0.1, 1, 0, 1) == importance.gaussian_max_weight(0, 1.1, 0, 1) == math.inf
    assert importance.gaussian_d2(0, 1.41, 0, 1) < importance.gaussian_d2(0, 1.42, 0, 1) == math.inf
