import numpy as np
import pytest
from scipy.stats import norm
from sklearn.neighbors import KNeighborsClassifier

from tests.streams.reading import examples, opened


def oracle(kind, settings, /, **drift):
    """The oracle of 1,000 examples with a change that starts after 400 and, if it takes time, ends after 601."""
    return opened({"kind": kind, **settings, "drift": {"at": [400], "width": 201, **drift}}, 1000).oracle


HALFWAY = 501


@pytest.mark.parametrize("kind", ["sea", "hyperplane", "led", "intervals", "bartlett-adversary"])
def test_a_sample_is_the_same_in_any_parts_and_leaves_the_run_alone(kind):
    source = opened({"kind": kind}, 200, repeats=2)
    first = source.read(0, 50)
    whole, late = source.oracle.sample(180, 0, 30), source.oracle.sample(180, 10, 20)
    source.oracle.sample(3, 0, 5)
    for run, *parts in zip(examples({"kind": kind}, 200, repeats=2), first, source.read(50, 150), strict=True):
        assert np.array_equal(np.concatenate(parts, axis=1), run)
    assert all(np.array_equal(full[:, 10:], other) for full, other in zip(whole, late, strict=True))


@pytest.mark.parametrize(
    "stream",
    [
        {"kind": "sine", "drift": {"kind": "gradual", "at": [0], "width": 8}},
        {"kind": "gaussians", "drift": {"kind": "incremental", "at": [2], "width": 8, "what": "balance"}},
        {"kind": "hyperplane", "speed": 0.3, "features": 2},
        {"kind": "intervals", "gamma": 0.1, "noise": 0.2, "motion": "slide"},
    ],
    ids=lambda stream: stream["kind"],
)
def test_a_sample_follows_the_distribution_of_its_step_but_holds_none_of_the_runs_examples(stream):
    source = opened(stream, 6, repeats=8000)
    (x, y), (fresh_x, fresh_y) = source.read(0, 6), source.oracle.sample(6, 0, 1)
    assert not np.isin(fresh_x, x).any()
    fresh, own = ((np.c_[x[:, -1], y[:, -1], x[:, -1] * y[:, -1:]]) for x, y in ((fresh_x, fresh_y), (x, y)))
    assert (np.abs(fresh.mean(axis=0) - own.mean(axis=0)) < 4 * own.std(axis=0) * np.sqrt(2 / 8000)).all()


def test_a_hyperplanes_sample_is_labelled_by_the_plane_of_its_own_repeat_and_step():
    source = opened({"kind": "hyperplane", "speed": 0.3, "features": 1, "noise": 0}, 40, repeats=20)
    x, y = source.read(0, 40)
    for step in (40, 7, 8, 1):
        fresh_x, fresh_y = source.oracle.sample(step, 0, 3)
        rising = (x[:, step - 1] > 0.5) == y[:, step - 1 : step]
        assert (((fresh_x[..., 0] > 0.5) == fresh_y) == rising).all()


@pytest.mark.parametrize(
    ("source", "step", "expected"),
    [
        (("sea", {}, {"kind": "gradual"}), 400, 0.1),
        (("sea", {}, {"kind": "incremental"}), HALFWAY, 0.1),
        (("sea", {}, {"what": "balance"}), 1000, 0.1),
        (("sea", {}, {"kind": "gradual", "what": "noise"}), HALFWAY, 0.25),
    ],
)
def test_the_bayes_error_of_one_rule_is_exactly_the_noise(source, step, expected):
    kind, settings, drift = source
    assert oracle(kind, settings, **drift).bayes_error(step) == (pytest.approx(expected), False)


# With the odds of 4 to 1, the best boundary moves this far from the middle.
_MOVED = np.log(4) / 3


@pytest.mark.parametrize(
    ("source", "step", "expected"),
    [
        (("sine", {}, {"kind": "gradual"}), HALFWAY, 0.5),
        (("sine", {"noise": 0.1}, {"kind": "gradual"}), 451, 0.1 + 0.8 * 50.5 / 201),
        (("sea", {}, {"kind": "gradual"}), HALFWAY, 0.1 + 0.4 * (81 - 64) / 200),
        (("gaussians", {}, {}), 1, norm.cdf(-1.5)),
        (("gaussians", {"turn": 180}, {"kind": "gradual"}), HALFWAY, 0.5),
        (("gaussians", {}, {"what": "balance"}), 1000, 0.8 * norm.cdf(-1.5 - _MOVED) + 0.2 * norm.cdf(_MOVED - 1.5)),
        (("led", {}, {}), 1000, 0.26),
        (("led", {"noise": 0}, {}), 1000, 0),
        (("waveform", {"irrelevant": 19}, {}), 1000, 0.133),
    ],
)
def test_the_estimated_bayes_error_matches_known_values(source, step, expected):
    kind, settings, drift = source
    assert oracle(kind, settings, **drift).bayes_error(step) == (pytest.approx(expected, abs=0.008), True)


@pytest.mark.parametrize("drift", [{"kind": "gradual"}, {"kind": "incremental", "what": "inputs"}])
def test_the_bayes_error_of_rbf_is_what_a_learner_with_many_examples_nears(drift):
    known = oracle("rbf", {"features": 2, "centres": 6, "classes": 3}, **drift)
    x, y = (part[0] for part in known.sample(HALFWAY, 0, 50_000))
    error = 1 - KNeighborsClassifier(51).fit(x[5000:], y[5000:]).score(x[:5000], y[:5000])
    assert error == pytest.approx(known.bayes_error(HALFWAY).value + 0.005, abs=0.015)


@pytest.mark.parametrize(
    ("source", "later", "expected"),
    [
        (("sea", {}, {}), 400, (0, 0, 0)),
        (("sea", {}, {}), 401, (0, 0.068, 0.068)),
        (("sine", {}, {"kind": "gradual"}), HALFWAY, (0, 0.5, 0.5)),
        (("sea", {}, {"what": "inputs"}), 401, (0.3, 0, 0.3)),
        (("sea", {}, {"what": "inputs", "kind": "gradual"}), HALFWAY, (0.15, 0, 0.15)),
        (("led", {}, {"what": "inputs"}), 401, (0.267, 0, 0.267)),
        (("sea", {}, {"what": "noise"}), 401, (0, 0.3, 0.3)),
        (("sea", {}, {"what": "balance"}), 401, (0.215, 0, 0.215)),
        (("gaussians", {"turn": 180}, {}), 401, (0, *[2 * norm.cdf(1.5) - 1] * 2)),
        (("gaussians", {"radius": 0}, {"what": "balance"}), 401, (0, 0.3, 0.3)),
    ],
)
def test_distances_separate_real_drift_from_virtual(source, later, expected):
    kind, settings, drift = source
    for actual, wanted in zip(oracle(kind, settings, **drift).distances(1, later), expected, strict=True):
        assert actual == pytest.approx(wanted, abs=0.012 if wanted else 1e-12)
