import numpy as np
import pytest
from scipy.stats import norm

from driftlab.learners.covariate_shift.density_ratio import ESTIMATORS
from tests.learners.helpers import LINE, MIXED, separable

every_estimator = pytest.mark.parametrize("estimate", ESTIMATORS.values(), ids=ESTIMATORS)


@every_estimator
def test_an_estimate_approaches_the_true_ratio_as_the_samples_grow(estimate):
    def distance(count, seed):
        random = np.random.default_rng(seed)
        source, target = random.normal(-0.5, 1, (count, 1)), random.normal(1, 0.5, (count, 1))
        truth = norm.pdf(source, 1, 0.5) / norm.pdf(source, -0.5, 1)
        return np.abs(estimate(source, target, LINE) - truth[:, 0]).mean()

    few, some, many = (np.mean([distance(count, seed) for seed in range(4)]) for count in (40, 400, 4000))
    assert few > some > many
    assert many < min(few / 3, 0.15)


@every_estimator
def test_a_category_that_became_commoner_is_weighted_up_despite_missing_values(estimate):
    (source, _), (target, _) = separable(900, missing=0.05), separable(300, 1, missing=0.05)
    target[:200, 1] = 2
    weights = estimate(source, target, MIXED)
    assert weights[source[:, 1] == 2].mean() > 3 * weights[source[:, 1] == 0].mean()
    assert weights.mean() == pytest.approx(1, abs=0.2)


@every_estimator
@pytest.mark.parametrize("counts", [(1, 1), (3, 2), (50, 1)])
@pytest.mark.parametrize("value", [0, np.nan, 1e100])
def test_tiny_and_constant_samples_give_finite_weights(estimate, counts, value):
    weights = estimate(*(np.full((count, 1), value) for count in counts), LINE)
    assert weights == pytest.approx(np.ones(counts[0]), abs=0.05)
