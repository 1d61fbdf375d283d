import numpy as np
import pytest
from scipy import stats

from driftlab.sweeps.comparison import Ranking, fewest_streams, nemenyi, paired_difference

# Demšar (2006), Table 6: the AUC of four variants of C4.5, in thousandths. The paper ranks the two 975s as 2 and 3.
AUC = np.array(
    [
        [763, 599, 954, 628, 882, 936, 661, 583, 775, 1000, 940, 619, 972, 957],
        [768, 591, 971, 661, 888, 931, 668, 583, 838, 1000, 962, 666, 981, 978],
        [771, 590, 968, 654, 886, 916, 609, 563, 866, 1000, 965, 614, 975.1, 946],
        [798, 569, 967, 657, 898, 931, 685, 625, 875, 1000, 962, 669, 975, 970],
    ]
).T


def unanimous(learners, streams):
    return Ranking(np.tile(np.arange(learners, dtype=float), (streams, 1)))


@pytest.mark.parametrize("repeats", [2, 5, 40])
def test_a_paired_interval_is_scipys(repeats):
    first, second = np.random.default_rng(repeats).random((2, repeats))
    difference = paired_difference(first, second)
    assert difference.mean == pytest.approx(first.mean() - second.mean())
    assert difference.interval == pytest.approx(tuple(stats.ttest_rel(first, second).confidence_interval()))


def test_pairing_finds_a_gap_that_the_spread_of_the_repeats_would_hide():
    random = np.random.default_rng(1)
    shared = random.normal(0.2, 0.05, 10)
    worse = shared + random.normal(0.005, 0.001, 10)
    assert stats.ttest_ind(worse, shared).pvalue > 0.5
    assert (paired_difference(worse, shared).sign, paired_difference(shared, worse).sign) == (1, -1)


@pytest.mark.parametrize(
    ("first", "second", "why"),
    [([0.3], [0.1], "one repeat"), ([0.3] * 3, [0.1] * 3, "agree"), ([0.3, 0.4], [0.1, 0.2], "agree")],
)
def test_repeats_that_show_no_variance_give_no_interval_and_no_verdict(first, second, why):
    difference = paired_difference(first, second)
    assert (difference.mean, difference.interval, difference.sign) == (pytest.approx(0.2), None, 0)
    assert why in difference.caveat


def test_the_ranks_of_demsars_example_are_the_published_ones():
    ranking = Ranking(-AUC)
    assert ranking.means == pytest.approx([3.143, 2.000, 2.893, 1.964], abs=5e-4)
    assert ranking.critical_difference == pytest.approx(1.25, abs=5e-3)
    # As in the paper, Friedman's test rejects and Nemenyi's is too weak to name a pair.
    assert ranking.differs and ranking.groups() == [(0, 3)]


def test_nemenyis_values_are_those_of_the_published_table_and_of_scipy():
    published = [1.960, 2.343, 2.569, 2.728, 2.850, 2.949, 3.031, 3.102, 3.164]
    assert [nemenyi(learners) for learners in range(2, 11)] == pytest.approx(published, abs=1e-3)
    for learners in (2, 7, 100):
        assert nemenyi(learners) * 2**0.5 == pytest.approx(stats.studentized_range.ppf(0.95, learners, np.inf))


@pytest.mark.parametrize("seed", range(5))
def test_friedmans_test_is_scipys_with_many_ties(seed):
    losses = np.random.default_rng(seed).integers(0, 4, (9, 3 + seed)) / 10
    ranking, expected = Ranking(losses), stats.friedmanchisquare(*losses.T)
    assert (ranking.ranks == stats.rankdata(losses, axis=1)).all()
    assert (ranking.statistic, ranking.p) == pytest.approx((expected.statistic, expected.pvalue))


def test_learners_that_always_tie_do_not_differ():
    ranking = Ranking(np.tile([0.1 + 0.2, 0.3, 0.3], (8, 1)))
    assert (ranking.statistic, ranking.p, ranking.groups()) == (0, 1, [(0, 2)])
    assert "no difference" in ranking.verdict()


def test_groups_overlap_and_none_lies_within_another():
    ranking = unanimous(5, 6)
    assert 2 < ranking.critical_difference < 3
    assert ranking.groups() == [(0, 2), (1, 3), (2, 4)]
    assert ranking.pair_differs(0, 3) and not ranking.pair_differs(0, 2)
    assert unanimous(3, 30).groups() == []


@pytest.mark.parametrize(("learners", "needed"), [(2, 6), (3, 3), (5, 3), (20, 3)])
def test_too_few_streams_tell_nothing_even_when_they_agree(learners, needed):
    assert fewest_streams(learners) == needed
    short = unanimous(learners, needed - 1)
    assert short.groups() == [(0, learners - 1)] and f"at least {needed}" in short.verdict()
    assert unanimous(learners, needed).pair_differs(0, learners - 1)
