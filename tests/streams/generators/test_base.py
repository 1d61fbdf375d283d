import numpy as np
import pytest

from driftlab.numeric import rng
from driftlab.streams.base import Stream
from driftlab.streams.generators.concepts import ConceptFamily
from tests.experiments import experiment
from tests.streams.reading import examples, opened

every_generator = pytest.mark.parametrize("kind", [name for name, kind in Stream.kinds.items() if kind.default_length])


@every_generator
def test_block_size_changes_no_example(kind):
    source = opened({"kind": kind}, 1000, repeats=2)
    blocks = [source.read(start, count) for start, count in ((0, 1), (1, 249), (250, 7), (257, 743))]
    for parts, whole in zip(zip(*blocks, strict=True), examples({"kind": kind}, 1000, repeats=2), strict=True):
        assert np.array_equal(np.concatenate(parts, axis=1), whole)


@every_generator
def test_a_repeat_depends_on_the_seed_but_not_on_how_many_there_are(kind):
    (x, y), (more_x, more_y) = (examples({"kind": kind}, 100, repeats=repeats) for repeats in (1, 3))
    assert np.array_equal(x[0], more_x[0]) and np.array_equal(y[0], more_y[0])
    # Where the inputs are constant, all the randomness is in the labels.
    part, varied, more = (0, x, more_x) if np.ptp(x) else (1, y, more_y)
    assert not np.array_equal(varied[0], more[1])
    assert not np.array_equal(varied, examples({"kind": kind}, 100, seed=2)[part])


@pytest.mark.parametrize(("kind", "top"), [("sea", 10), ("hyperplane", 1)])
def test_noise_flips_labels_at_its_rate_and_leaves_the_uniform_inputs(kind, top):
    (x, y), (noisy_x, noisy_y) = (examples({"kind": kind, "noise": noise}, 20_000) for noise in (0, 0.2))
    assert np.array_equal(x, noisy_x)
    assert np.quantile(x, [0, 0.25, 1]) / top == pytest.approx([0, 0.25, 1], abs=0.01)
    assert np.mean(y != noisy_y) == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize(
    ("drift", "thresholds", "changes"),
    [
        ({}, [8, 9, 7, 9.5], (25, 50, 75)),
        ({"kind": "none", "at": [50]}, [8], ()),
        ({"at": []}, [8], ()),
        ({"at": [1, 2, 30, 99, 100, 500]}, [8, 9, 7, 9.5, 8], (1, 2, 30, 99)),
    ],
)
def test_sea_changes_its_threshold_on_schedule(drift, thresholds, changes):
    stream = {"kind": "sea", "noise": 0, "drift": drift}
    x, y = examples(stream, 100, repeats=300)
    assert np.array_equal(y, x[..., 0] + x[..., 1] <= np.repeat(thresholds, np.diff([0, *changes, 100])))
    assert experiment(stream=stream).stream.facts(100).drifts == changes


def test_sea_has_a_concept_for_each_of_its_thresholds():
    x, y = examples({"kind": "sea", "noise": 0, "thresholds": [5, 12.5]}, 100, repeats=30)
    assert np.array_equal(y, x[..., 0] + x[..., 1] <= np.repeat([5, 12.5], 50))


@pytest.mark.parametrize("speed", [0, 0.05])
def test_each_hyperplane_weight_moves_by_the_speed_and_reverses_one_time_in_ten(speed):
    def draws(role, count):
        return rng.uniforms(rng.keys(1, 2, f"stream {role}"), 0, count, 4)

    x, y = examples({"kind": "hyperplane", "features": 4, "noise": 0, "speed": speed}, 2000, repeats=2)
    turns = np.concatenate([draws("directions", 1) >= 0.5, draws("reversals", 1998) < 0.1], axis=1)
    moves = speed * np.where(turns, -1, 1).cumprod(axis=1)
    weights = np.concatenate([draws("weights", 1), moves], axis=1).cumsum(axis=1)
    assert np.array_equal(y, (weights * x).sum(axis=2) >= weights.sum(axis=2) / 2)


@pytest.mark.parametrize(
    "kind", sorted(kind for kind, stream_class in Stream.kinds.items() if issubclass(stream_class, ConceptFamily))
)
def test_the_title_of_the_next_concept_names_what_moves(kind):
    stationary = {"speed": 0} if kind == "hyperplane" else {}
    session = experiment(stream={"kind": kind, "drift": {"kind": "abrupt", "at": [50]}, **stationary}, length=100)
    inputs, rule, _ = session.open_stream().distances(1, 100)
    title = session.stream.drift_titles().get("rule", "rule")
    assert ("inputs" in title, "rule" in title) == (inputs > 0.01, rule > 0.01)
