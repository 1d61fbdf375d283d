import numpy as np
import pytest
from scipy.stats import chisquare, kstest

from driftlab.numeric import rng

KEYS = rng.keys(1, 3, "test")


def test_draws_are_those_of_splitmix64():
    published = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
    expected = [(bits >> 11) / 2**53 for bits in published]
    assert rng.uniforms(np.zeros(1, np.uint64), 1, 3, 1).ravel().tolist() == expected
    assert [rng.uniform(np.uint64(0), counter) for counter in (1, 2, 3)] == expected


def test_any_stretch_can_be_drawn_on_its_own():
    assert np.array_equal(rng.uniforms(KEYS, 40, 10, 3), rng.uniforms(KEYS, 0, 50, 3)[:, 40:])


def test_more_repeats_leave_the_earlier_keys_as_they_were():
    assert rng.keys(1, 10, "test")[:3].tolist() == KEYS.tolist()


def test_every_seed_role_and_repeat_has_its_own_key():
    assert len({*KEYS, *rng.keys(2, 3, "test"), *rng.keys(1, 3, "other")}) == 9


def test_draws_are_uniform_and_unrelated_even_for_neighbouring_keys():
    draws = rng.uniforms(KEYS[0] + np.arange(3, dtype=np.uint64), 0, 20_000, 1)[..., 0]
    assert kstest(draws.ravel(), "uniform").pvalue > 0.01
    assert np.abs(np.corrcoef([*draws[:, 1:], draws[0, :-1]]) - np.eye(4)).max() < 0.03


@pytest.mark.parametrize("probability", [0, 0.3, 1])
def test_events_happen_at_their_rate(probability):
    assert rng.events(KEYS, 0, 20_000, probability).mean() == pytest.approx(probability, rel=0.02)


@pytest.mark.parametrize("size", [1, 2, 5, 1000, 1025])
def test_a_shuffle_computed_in_parts_is_a_permutation(size):
    keys = rng.keys(1, 3, "test")
    whole = rng.permutation(keys, size, 0, size)
    assert (np.sort(whole) == np.arange(size)).all()
    assert np.array_equal(rng.permutation(keys[:2], size, size // 2, size - size // 2), whole[:2, size // 2 :])


def test_a_permutation_favours_no_pair_of_neighbours():
    first, second = rng.permutation(rng.keys(1, 20_000, "test"), 2000, 700, 2).T // 200
    assert chisquare(np.bincount(10 * first + second)).pvalue > 0.001
