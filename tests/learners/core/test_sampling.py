import math

import numpy as np
import pytest

from driftlab.learners.core.sampling import draw_feature_mask, poisson_cdf, poisson_count
from driftlab.numeric import rng

KEY = rng.keys(1, 1, "test")[0]


@pytest.mark.parametrize("rate", [0.1, 1, 6, 100])
def test_counts_have_the_mean_and_variance_of_a_poisson_distribution(rate):
    sums = poisson_cdf(rate)
    counts = [poisson_count(sums, KEY, counter) for counter in range(3000)]
    assert np.mean(counts) == pytest.approx(rate, abs=4 * math.sqrt(rate / 3000))
    assert np.var(counts) == pytest.approx(rate, rel=0.2)


def test_a_mask_shows_the_given_number_of_features_and_favours_none():
    masks = np.empty((1000, 5))
    for number, mask in enumerate(masks):
        draw_feature_mask(mask, 3, KEY, number)
    assert ((masks == 0).sum(axis=1) == 3).all()
    assert (masks == 0).mean(axis=0) == pytest.approx(0.6, abs=0.05)
