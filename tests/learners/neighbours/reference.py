"""Small data, and a plain list of examples to check the stored ones against."""

from dataclasses import dataclass

import numpy as np

from driftlab.core.schema import Feature, Schema
from tests.learners.helpers import advance, model

PLANE = Schema((Feature("a"), Feature("b")), ("x", "y", "z"))


@dataclass(eq=False)
class Example:
    x: np.ndarray
    y: int
    weight: float = 1.0
    outlier_score: float = 0.0


def squared_distance(first, second):
    return float(np.sum((first - second) ** 2))


def nearest(examples, x, count):
    newest_first = examples[::-1]
    return sorted(newest_first, key=lambda example: squared_distance(example.x, x))[:count]


def winner(neighbours):
    votes = {}
    for example in neighbours:
        votes[example.y] = votes.get(example.y, 0) + example.weight
    return max(votes, key=votes.get, default=0)


def stripes(*shifts, each, seed=0, noise=0.1):
    """The class is the third of the square that a point is in, plus a shift that changes."""
    random = np.random.default_rng(seed)
    x = random.random((each * len(shifts), 2))
    y = (np.floor(3 * x[:, 0]) + np.repeat(shifts, each)) % 3
    return x, np.where(random.random(len(y)) < noise, random.integers(3, size=len(y)), y).astype(np.int16)


def trained(description, x, y, schema=PLANE):
    """A model after some examples, and its predictions of them."""
    fitted = model(description, schema=schema)
    return fitted, advance(fitted, x, y)


def mistakes(description, x, y, schema=PLANE):
    return trained(description, x, y, schema)[1] != y
