import math

import numpy as np
import pytest

from driftlab.theory import drift, importance

X, STEP = np.linspace(-25, 25, 100_001, retstep=True)


def density(mean, sigma):
    return np.exp(-(((X - mean) / sigma) ** 2) / 2) / (sigma * math.sqrt(2 * math.pi))


@pytest.mark.parametrize(("shift", "sigma"), [(0.01, 1), (-1, 2), (4, 0.8)])
def test_the_total_variation_of_gaussians_is_the_integral_and_under_pinskers_bound(shift, sigma):
    exact = drift.tv_gaussian(shift, sigma)
    assert exact == pytest.approx(np.abs(density(shift, sigma) - density(0, sigma)).sum() * STEP / 2, rel=1e-6)
    assert exact < drift.tv_pinsker(shift**2 / (2 * sigma**2)) == pytest.approx(abs(shift) / sigma / 2)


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
