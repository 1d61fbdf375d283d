import numpy as np
import pytest
from scipy.stats import norm

from driftlab.theory.importance import gaussian_d2
from tests.streams.reading import opened

SOURCE, TARGET = range(20_000), range(20_000, 40_000)


def shifted(**settings):
    source = opened({"kind": "covariate-shift", **settings}, 40_000)
    x, y = source.read(0, 40_000)
    return source, x[0], y[0]


def test_the_inputs_move_and_the_rule_stays():
    source, x, y = shifted()
    first = x[:, 0].reshape(2, -1)
    assert [*first.mean(axis=1), *first.std(axis=1)] == pytest.approx([-0.5, 1, 1, 0.5], abs=0.02)
    assert np.array_equal(y, x[:, 1] > x[:, 0] ** 2 - 1)
    inputs, rule, _ = source.distances(1, 40_000)
    assert inputs > 0.6 and rule == 0


def test_the_ratio_is_that_of_the_two_densities():
    source, x, y = shifted(noise=0.1)
    weights = source.ratio(x, y, SOURCE, TARGET)
    assert weights == pytest.approx(norm.pdf(x[:, 0], 1, 0.5) / norm.pdf(x[:, 0], -0.5, 1))
    assert np.mean(weights[SOURCE] ** 2) == pytest.approx(gaussian_d2(1, 0.5, -0.5, 1), rel=0.05)


def test_selection_changes_the_class_priors_and_the_ratio_is_theirs():
    source, x, y = shifted(mode="selection")
    assert y.reshape(2, -1).mean(axis=1) == pytest.approx([0.5, 0.1], abs=0.01)
    assert source.ratio(x, y, SOURCE, TARGET) == pytest.approx(np.where(y, 0.2, 1.8))


@pytest.mark.parametrize("mode", ["inputs", "selection"])
@pytest.mark.parametrize("concept", [1, 2])
@pytest.mark.parametrize("kind", ["abrupt", "gradual", "incremental"])
def test_weighted_means_over_a_changing_stretch_are_those_of_a_later_one(mode, concept, kind):
    source, x, y = shifted(mode=mode, concept=concept, noise=0.1, drift={"kind": kind, "at": [9000], "width": 24_000})
    earlier, later = range(30_000), range(30_000, 40_000)
    weights, seen = source.ratio(x[earlier], y[earlier], earlier, later), np.c_[np.ones(len(y)), y, x, x[:, 0] * y]
    assert weights @ seen[earlier] / len(earlier) == pytest.approx(seen[later].mean(axis=0), abs=0.05)


def test_no_ratio_is_claimed_for_another_kind_of_change():
    assert shifted(drift={"what": "balance"})[0].ratio is None
