"""The streams that know their own distributions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import driftlab
from driftlab.numeric.distributions import exact_drift_magnitude
from driftlab.streams.base import Request
from tests.experiments import experiment, summary


def opened(length, repeats=1, **stream):
    made = experiment(stream=stream).stream
    return made.open(Request(1, repeats, length, print)), made.facts(length)


INTERVALS = st.fixed_dictionaries(
    {
        "kind": st.just("intervals"),
        "d": st.sampled_from([1, 2, 6]),
        "gamma": st.sampled_from([0, 1e-6, 0.013, 0.3, 1]),
        "motion": st.sampled_from(["morph", "slide"]),
        "noise": st.sampled_from([0, 0.2]),
        "target_speed": st.sampled_from([0, 0.007, 0.4]),
    }
)


@given(INTERVALS)
def test_no_step_exceeds_gamma_and_every_step_equals_it_where_one_thing_moves(stream):
    source, facts = opened(400, **stream)
    moved = exact_drift_magnitude(source.truth, np.arange(401))
    assert moved.joint.max() <= facts.gamma + 1e-12
    assert (moved.joint <= moved.inputs + moved.rule + 1e-12).all()
    assert moved.inputs.max() <= stream["gamma"] + 1e-12
    if not (stream["gamma"] and stream["target_speed"]):
        assert moved.joint == pytest.approx(facts.gamma, abs=1e-12)


@given(INTERVALS, st.integers(0, 300))
def test_examples_are_drawn_from_the_stated_distribution(stream, start):
    source, _ = opened(400, 4000, **stream)
    (x, y), exact = source.read(start, 1), source.truth(np.array([start + 1]))
    pieces = np.searchsorted(exact.edges[0], x.ravel(), side="right") - 1
    assert exact.masses.sum() == pytest.approx(1)
    assert (exact.masses[0, pieces] > 0).all()
    assert np.bincount(pieces, minlength=exact.masses.size) / 4000 == pytest.approx(exact.masses[0], abs=0.04)
    assert np.mean(y.ravel() != exact.ones[0, pieces]) == pytest.approx(stream["noise"], rel=0.15)
    assert np.count_nonzero(np.diff(exact.ones[0], prepend=False)) == stream["d"]


def test_a_morph_rounds_gamma_down_to_a_whole_number_of_steps():
    gammas = [opened(9, kind="intervals", gamma=gamma)[1].gamma for gamma in (1e-4, 0.3, 5e-324)]
    assert gammas == [1e-4, 0.25, 0]


def test_an_odd_number_of_boundaries_is_rejected():
    with pytest.raises(driftlab.InputError, match=r"stream\.d: must be 1 .* or even"):
        experiment(stream={"kind": "intervals", "d": 3})


@pytest.mark.parametrize(("d", "gamma", "m"), [(4, 1e-3, 45), (3, 1e-3, 32), (9, 0.5, 7)])
def test_the_adversary_moves_only_in_its_last_m_steps(d, gamma, m):
    source, facts = opened(60, kind="bartlett-adversary", d=d, gamma=gamma)
    assert facts.gamma == (d - 2) / m**2 <= gamma
    assert exact_drift_magnitude(source.truth, np.arange(61)).joint == pytest.approx([0] * (59 - m) + [facts.gamma] * m)
    assert source.truth(np.array([60])).point_masses[0] == pytest.approx([0, 1 - (d - 2) / m] + [1 / m] * (d - 2))


@pytest.mark.parametrize(("gamma", "length"), [(0.05, 12), (1, 3), (0, 10), (0, 4), (0, 2)])
def test_the_adversary_draws_from_its_distribution_with_a_fresh_target_each_repeat(gamma, length):
    source, _ = opened(length, 4000, kind="bartlett-adversary", d=5, gamma=gamma)
    (x, y), exact = source.read(0, length), source.truth(np.arange(1, length + 1))
    points = np.searchsorted(exact.points, x[..., 0])
    assert exact.point_masses.sum(axis=1) == pytest.approx(1)
    assert (points[..., None] == np.arange(5)).mean(axis=0) == pytest.approx(exact.point_masses, abs=0.03)
    assert (y == np.take_along_axis(exact.point_ones, points, 1)).all()
    assert len(np.unique(exact.point_ones, axis=0)) == 2**5


def test_a_run_shorter_than_m_is_rejected_with_a_suggested_fix():
    with pytest.raises(driftlab.InputError, match="needs m = 45 examples, not 44") as caught:
        summary(experiment(stream={"kind": "bartlett-adversary"}, length=44))
    assert caught.value.fix[1:] == (("run", "length"), 45)
    with pytest.raises(driftlab.InputError, match=r"stream\.gamma: is so small"):
        summary(experiment(stream={"kind": "bartlett-adversary", "gamma": 1e-300}))


@pytest.mark.parametrize("stream", [{"kind": "intervals", "target_speed": 0.01}, {"kind": "bartlett-adversary"}])
def test_rows_do_not_depend_on_the_block_size(stream):
    source, _ = opened(60, 3, **stream)
    for whole, *parts in zip(source.read(0, 60), source.read(0, 17), source.read(17, 43), strict=True):
        assert (whole == np.concatenate(parts, axis=1)).all()
