from itertools import pairwise, product

import numpy as np
import pytest

from driftlab.simulation.metrics.regret import RegretTracker


def by_brute_force(mistakes, switches):
    experts, rounds = mistakes.shape
    paths = np.array(list(product(range(experts), repeat=rounds)))
    allowed = paths[(np.diff(paths, axis=1) != 0).sum(axis=1) <= switches]
    return mistakes[allowed, np.arange(rounds)].sum(axis=1).min()


@pytest.mark.parametrize("seed", range(12))
def test_the_best_sequence_is_the_one_that_trying_them_all_finds(seed):
    random = np.random.default_rng(seed)
    mistakes = random.random((random.integers(2, 5), 2, 7)) < random.uniform(0.3, 0.8)
    losses, switches = random.random((2, 7)), (0, 1, 2, 4, 9, 50)
    tracker = RegretTracker(np.arange(8), 2, len(mistakes), switches)
    for start, end in pairwise([0, 1, 4, 7]):
        tracker.add(losses[:, start:end], mistakes[..., start:end].copy())
    for s, repeat in product(switches, range(2)):
        best = [by_brute_force(mistakes[:, repeat, :rounds], s) for rounds in range(1, 8)]
        assert tracker.recorded()[s][1:, repeat].tolist() == (losses[repeat].cumsum() - best).tolist()
