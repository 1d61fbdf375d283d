"""Each generator against River's rule, or against what its paper says where River has none."""

import itertools

import numpy as np
import pytest
from river.datasets import synth
from scipy.stats import kstest, norm
from sklearn.tree import DecisionTreeClassifier

from driftlab.streams.generators.concepts import Concept
from driftlab.streams.timeline import Blend
from tests.experiments import experiment
from tests.streams.reading import examples, opened

STATIONARY = {"noise": 0, "drift": {"kind": "none"}}


def stationary(kind, length=3000, **settings):
    x, y = examples({"kind": kind, **STATIONARY, **settings}, length)
    return x[0], y[0]


def river_examples(generator, count=3000):
    inputs, labels = zip(*generator.take(count), strict=True)
    return np.array([list(row.values()) for row in inputs], float), np.array(labels, int)


def our_labels(kind, concept, x):
    return experiment(stream={"kind": kind}).stream.rule(x, Concept(Blend(concept, concept), 0)).astype(int)


SAME = [
    *(("stagger", number, synth.STAGGER) for number in range(3)),
    *(("sine", number, synth.Sine) for number in range(4)),
    *(("mixed", number, synth.Mixed) for number in range(2)),
    # River's fifth function tests the salary where the paper tests the loan.
    *(("agrawal", number, synth.Agrawal) for number in (0, 1, 2, 3, 5)),
]
# River calls these classes by each other's names.
OPPOSITE = [
    *(("agrawal", number, synth.Agrawal) for number in range(6, 10)),
    *(("sea", n, synth.SEA) for n in range(4)),
]


@pytest.mark.parametrize(("kind", "number", "peer"), SAME + OPPOSITE)
def test_labels_agree_with_river_on_rivers_inputs(kind, number, peer):
    x, y = river_examples(peer(number, seed=1), 1500)
    assert 0 < y.mean() < 1
    assert np.array_equal(our_labels(kind, number, x), y if (kind, number, peer) in SAME else 1 - y)
    x, y = stationary(kind, concept=number + 1)
    assert np.array_equal(our_labels(kind, number, x), y)


def test_agrawals_fifth_function_tests_the_loan_by_age_and_salary():
    x, y = stationary("agrawal", concept=5)
    bands = {(0, True): 100, (0, False): 200, (1, True): 200, (1, False): 300, (2, True): 300, (2, False): 100}
    paid = our_labels("agrawal", 1, x).astype(bool)
    lowest = 1000 * np.array([bands[key] for key in zip(np.digitize(x[:, 2], [40, 60]), paid, strict=True)])
    assert np.array_equal(y, (lowest <= x[:, 8]) & (x[:, 8] <= lowest + 200_000))


def test_agrawals_applicants_have_the_published_ranges():
    x, _ = stationary("agrawal", 20_000)
    salary, commission, *_, zipcode, value, _, _ = x.T
    assert x.min(axis=0)[2:] == pytest.approx([20, 0, 0, 0, 50_000, 1, 0], abs=200)
    assert x.max(axis=0)[[2, 3, 4, 5, 7]].tolist() == [80, 4, 19, 8, 30]
    assert not commission[salary >= 75_000].any()
    for values, low, high in (
        (salary, 20_000, 150_000),
        (commission[salary < 75_000], 10_000, 75_000),
        (value / (9 - zipcode), 50_000, 150_000),
        (x[:, 8], 0, 500_000),
    ):
        assert kstest(values, "uniform", (low, high - low)).pvalue > 0.001


def test_led_shows_rivers_digits_and_inverts_segments_not_labels():
    (x, y), (their_x, their_y) = stationary("led"), river_examples(synth.LED(seed=1), 200)
    digits = their_x[np.unique(their_y, return_index=True)[1]]
    assert np.array_equal(x[:, :7], digits[y]) and x.shape[1] == 24
    noisy_x, same_y = stationary("led", noise=0.1)
    assert np.array_equal(y, same_y)
    assert (noisy_x != x).mean(axis=0) == pytest.approx([0.1] * 7 + [0] * 17, abs=0.02)


@pytest.mark.parametrize(("irrelevant", "moved"), [(17, 6), (0, 7)])
def test_later_led_concepts_only_move_the_features(irrelevant, moved):
    (x, y), (later, same) = (stationary("led", 300, concept=concept, irrelevant=irrelevant) for concept in (1, 2))
    assert np.array_equal(y, same) and sorted(x.T.tolist()) == sorted(later.T.tolist())
    assert (x != later).any(axis=0).sum() == moved


def test_each_waveform_class_has_the_mean_and_spread_of_rivers():
    (x, y), (their_x, their_y) = stationary("waveform", 9000), river_examples(synth.Waveform(seed=1), 4500)
    for label, moment in itertools.product(range(3), (np.mean, np.std)):
        assert moment(x[y == label], axis=0) == pytest.approx(moment(their_x[their_y == label], axis=0), abs=0.2)


@pytest.mark.parametrize(("concept", "radius"), list(enumerate([0.15, 0.2, 0.25, 0.3], 1)))
def test_circles_are_where_the_paper_puts_them(concept, radius):
    x, y = stationary("circles", concept=concept)
    assert np.array_equal(y, np.hypot(x[:, 0] - 0.2 * concept, x[:, 1] - 0.5) <= radius)


def test_the_checkerboard_is_reversed_by_a_quarter_turn_and_restored_by_a_half():
    (x, y), (_, eighth), (_, quarter), (_, half) = (
        stationary("checkerboard", concept=number) for number in (1, 2, 3, 5)
    )
    assert np.array_equal(y, (x[:, 0] < 0.5) != (x[:, 1] < 0.5))
    assert np.array_equal(quarter, 1 - y) and np.array_equal(half, y) and 0.3 < (eighth != y).mean() < 0.7


def test_gaussian_means_go_round_their_circle():
    drift = {"kind": "incremental", "at": [0], "width": 4}
    x, y = examples({"kind": "gaussians", "radius": 3, "turn": 360, "drift": drift}, 4, repeats=4000)
    for step, angle in enumerate(np.radians([45, 135, 225, 315])):
        cluster = x[y[:, step] == 0, step]
        assert cluster.mean(axis=0) == pytest.approx([3 * np.cos(angle), 3 * np.sin(angle)], abs=0.08)
        assert np.cov(cluster.T) == pytest.approx(np.eye(2), abs=0.1)


def test_an_rbf_cluster_has_a_normal_radius_and_its_centre_travels_within_the_cube():
    centres = []
    for concept in (1, 2, 1000):
        x, _ = stationary("rbf", 20_000, centres=1, features=3, concept=concept, distance=0.01)
        centres.append(np.median(x, axis=0))
    radii = np.linalg.norm(x - centres[-1], axis=1)
    assert np.quantile(radii, [0.25, 0.9]) / np.sqrt((radii**2).mean()) == pytest.approx(norm.ppf([0.625, 0.95]), 0.03)
    assert np.linalg.norm(centres[1] - centres[0]) == pytest.approx(0.01)
    assert (np.abs(centres[-1] - 0.5) < 0.51).all()


def test_a_random_tree_is_a_tree_of_its_depth_and_each_concept_is_another():
    settings = {"numeric": 2, "nominal": 1, "categories": 3, "classes": 4, "depth": 3}
    (x, y), (_, other) = stationary("random-tree", **settings), stationary("random-tree", concept=2, **settings)
    copy = DecisionTreeClassifier(random_state=0).fit(x, y)
    assert 2 < copy.get_n_leaves() < 40 and (y != other).mean() > 0.2
    features = opened({"kind": "random-tree", **settings}, 1).schema.features
    assert [len(feature.categories) for feature in features] == [0, 0, 3]


def test_scheduled_changes_reverse_the_hyperplanes_weights_a_quarter_at_a_time():
    y, quarter, whole = (
        examples({"kind": "hyperplane", **STATIONARY, "features": 400, "concept": concept}, 50, repeats=100)[1]
        for concept in (1, 2, 5)
    )
    # The cosine between the two planes is then 1/2, and the angle a third of a half turn.
    assert np.array_equal(whole, 1 - y) and (quarter != y).mean() == pytest.approx(1 / 3, abs=0.02)
