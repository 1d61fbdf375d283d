"""A batch learner with no randomness, and helpers that run a chunk learner through a few chunks."""

from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Feature, Schema
from driftlab.learners.chunks.batch import BatchLearner
from tests.learners.helpers import build_context

CHUNK = 30


class Means(NamedTuple):
    classes: np.ndarray
    centres: np.ndarray
    nbytes: int = 1

    def predict(self, x):
        return self.classes[((x[:, None] - self.centres) ** 2).sum(axis=2).argmin(axis=1)]

    def breakpoints(self):
        return (self.centres + self.centres.T).ravel() / 2


def fit(x, y, weights=None):
    weights, classes = np.ones(len(y)) if weights is None else weights, np.unique(y)
    return Means(classes, np.array([np.average(x[y == c], axis=0, weights=weights[y == c]) for c in classes]))


class NearestMean(BatchLearner):
    kind: str = "nearest-mean"

    def fit(self, x, y, weights, context, seed):
        return fit(x, y, weights)


def numeric_schema(classes=2, features=2):
    return Schema(tuple(Feature(f"x{index}") for index in range(features)), tuple(map(str, range(classes))))


def rotating_classes(chunks=16, classes=2, seed=0):
    """Classes on a circle, which turns through one and a half revolutions."""
    random = np.random.default_rng(seed)
    y = random.integers(classes, size=chunks * CHUNK).astype(np.int16)
    angles = 2 * np.pi * y / classes + np.linspace(0, 3 * np.pi, len(y))
    return np.column_stack([np.cos(angles), np.sin(angles)]) + random.normal(0, 0.7, (len(y), 2)), y


def chunks_of(x, y):
    return list(zip(np.split(x, len(y) // CHUNK), np.split(y, len(y) // CHUNK), strict=True))


def run_chunks(learner, x, y, classes=2, batch=CHUNK):
    """The predictions, and each member's weight by its number after every batch."""
    model = learner.model(build_context(1, numeric_schema(classes, x.shape[1]), batch=batch))
    model.preview(x[None])
    output = model.advance(x[None], y[None], np.arange(batch - 1, len(y), batch))
    members = [
        {number: weight for number, weight in zip(numbers, weights, strict=True) if number}
        for numbers, weights in zip(*(part.tolist() for part in output.members[:2]), strict=True)
    ]
    return output.predictions[0], members
