"""Learners written in plain Python."""

import math
import numbers
from typing import Protocol

import numpy as np

from driftlab.core.schema import Floats, Schema
from driftlab.learners.core.base import Learner
from driftlab.learners.core.protocol import BuildContext


class Classifier(Protocol):
    def predict(self, x: Floats) -> int:
        """The index of the predicted class. It must not change the classifier."""

    def learn(self, x: Floats, y: int, weight: float) -> None:
        """Learn that ``x`` has the class with index ``y``."""


class PythonLearner(Learner):
    """The base class of a learner written in plain Python: give it a ``kind``, any parameters, and ``create``.

    It works wherever a built-in learner does. A wrapper around it runs interpreted, which is far slower.
    """

    def create(self, schema: Schema, random: np.random.Generator) -> Classifier:
        """A new classifier that has seen nothing. Called once for every repeat and every ensemble member."""
        raise NotImplementedError(f"{type(self).__name__} must define create(schema, random)")

    def build(self, context: BuildContext) -> "PythonLearnerState":
        return PythonLearnerState(self, context)


class PythonLearnerState:
    """A ``LearnerState`` made of Python objects, each created when it is first needed."""

    def __init__(self, learner: PythonLearner, context: BuildContext) -> None:
        self._learner = learner
        self._context = context
        self._classifiers: dict[int, Classifier] = {}

    def predict(self, slot: int, x: Floats) -> int:
        # A copy, since all learners of a repeat share the block and this one may keep or change its row.
        prediction = self._classifier(slot).predict(x.copy())
        if not isinstance(prediction, numbers.Integral | np.bool_) or not 0 <= int(prediction) < self._context.classes:
            raise ValueError(f"predict returned {prediction!r}, not a class from 0 to {self._context.classes - 1}")
        return int(prediction)

    def probabilities(self, slot: int, x: Floats, out: Floats) -> bool:
        method = getattr(self._classifier(slot), "probabilities", None)
        out[:] = method(x.copy()) if method else np.arange(len(out)) == self.predict(slot, x)
        return method is not None

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self._classifier(slot).learn(x.copy(), y, weight)

    def reset(self, slot: int) -> None:
        self._classifiers.pop(slot, None)

    def memory_bytes(self, slot: int) -> float:
        return getattr(self._classifiers.get(slot), "nbytes", math.nan)

    def _classifier(self, slot: int) -> Classifier:
        if slot not in self._classifiers:
            random = np.random.default_rng(int(self._context.keys[slot]))
            self._classifiers[slot] = self._learner.create(self._context.schema, random)
        return self._classifiers[slot]
