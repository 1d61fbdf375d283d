import math

import numpy as np
import pytest

from driftlab.learners.core.protocol import stored_count
from tests.learners.neighbours.reference import Example, mistakes, nearest, squared_distance, stripes, trained, winner


@pytest.mark.parametrize(("reach", "decay", "threshold"), [(0.1, 0.7, 0.4), (1.0, 0.3, 0.5), (0.3, 0.0, 0.2)])
def test_it_predicts_as_a_plain_loop_does(reach, decay, threshold):
    x, y = stripes(0, 1, each=120)
    examples, expected = [], []
    for row, label in zip(x, y, strict=True):
        expected.append(winner(nearest(examples, row, 3)))
        reached = nearest(examples, row, math.ceil(reach * len(examples)))
        for example in reached:
            example.weight *= decay + (1 - decay) * (
                squared_distance(example.x, row) / squared_distance(reached[-1].x, row)
            )
        examples = [example for example in examples if example.weight >= threshold] + [Example(row, label)]
    options = {"k": 3, "reach": reach, "decay": decay, "threshold": threshold, "standardise": False}
    fitted, predicted = trained({"kind": "local-forgetting", **options}, x, y)
    assert predicted.tolist() == expected
    assert stored_count(fitted.state, 0) == len(examples) < 150


def test_it_follows_a_change_in_one_region_and_remembers_the_region_that_the_stream_left():
    away, changed = stripes(0, each=700, seed=1), stripes(0, 1, each=2500, seed=2)
    back = stripes(0, each=30, seed=3, noise=0)
    x = np.concatenate([away[0] + [0, 5], changed[0], back[0] + [0, 5]])
    y = np.concatenate([away[1], changed[1], back[1]])
    local, window = (mistakes({"kind": kind}, x, y) for kind in ("local-forgetting", "knn"))
    assert local[-500:-30].mean() < 0.15
    assert local[-30:].mean() < 0.15 < 0.4 < window[-30:].mean()


def test_when_it_is_full_it_goes_on_learning():
    x, y = stripes(0, 1, each=1000)
    fitted, predicted = trained({"kind": "local-forgetting", "size": 150}, x, y)
    assert stored_count(fitted.state, 0) <= 150
    assert np.mean(predicted[-300:] != y[-300:]) < 0.2
