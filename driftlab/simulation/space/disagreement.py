"""The share of one moment's inputs on which a learner differs from the target."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Floats, Integers, Labels
from driftlab.simulation.engine.block_size import work_clock
from driftlab.simulation.space.decision_grid import Effort
from driftlab.simulation.space.scene import Density, Share
from driftlab.streams.base import Oracle

_INPUTS_A_CELL = 32
_FEWEST, _MOST_VALUES = 64, 1_000_000
_TIME_SHARE = 0.25


class TestSet(NamedTuple):
    """Inputs that stand for the whole law, with their true classes. Those at the start do so by themselves."""

    x: Floats
    classes: Integers
    weights: Floats
    sampled: bool


def make_test_set(oracle: Oracle, step: int, width: int, density: Density | None, effort: Effort) -> TestSet:
    count = max(min(_INPUTS_A_CELL * effort.even, _MOST_VALUES // width), _FEWEST)
    weights, exact = np.ones(count), density if density and density.exact else None
    if exact is None:
        x = oracle.sample(step, 0, count)[0][0]
    elif (exact.starts == exact.ends).all():
        x, weights = exact.starts[:, None], exact.masses
    else:
        totals, shares = exact.masses.cumsum(), (np.random.default_rng(0).permutation(count) + 0.5) / count
        pieces = np.searchsorted(totals, shares)
        x = (
            exact.ends[pieces] - (totals[pieces] - shares) / exact.masses[pieces] * (exact.ends - exact.starts)[pieces]
        )[:, None]
    held = weights > 0
    return TestSet(x[held], oracle.probabilities(step, x[held]).argmax(axis=0), weights[held], exact is None)


def disagreement(predict: Callable[[Floats], Labels], tests: TestSet, effort: Effort, compiled: bool) -> Share:
    """A slow learner is asked about only as many inputs as there is time for."""
    clock, wrong = work_clock(compiled), np.empty(0, bool)
    began = clock()
    while len(wrong) < len(tests.x):
        rows = slice(len(wrong), max(2 * len(wrong), _FEWEST))
        wrong = np.append(wrong, predict(tests.x[rows]) != tests.classes[rows])
        if 2 * (clock() - began) > _TIME_SHARE * effort.seconds:
            break
    value = float(np.average(wrong, weights=tests.weights[: len(wrong)]))
    return Share(value, estimated=tests.sampled or len(wrong) < len(tests.x))
