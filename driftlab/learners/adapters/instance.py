"""An estimator that a program hands over ready made, which no session file can name."""

import copy
import inspect
from typing import Any

import numpy as np
from pydantic import PrivateAttr

from driftlab.core.errors import InputError
from driftlab.core.schema import Floats, Schema
from driftlab.learners.adapters.base import Inputs, needs_scaling
from driftlab.learners.adapters.river import PositionalRows, RiverClassifier
from driftlab.learners.adapters.sklearn import SklearnClassifier
from driftlab.learners.core.protocol import BuildContext
from driftlab.learners.core.python import Classifier, PythonLearner


class EstimatorInstance(PythonLearner):
    """Each repeat starts from an untrained clone, with the seed that the estimator was given."""

    kind: str = "given"
    _estimator: Any = PrivateAttr(None)

    @classmethod
    def of(cls, estimator: Any) -> "EstimatorInstance":
        learner = cls()
        learner._estimator = estimator
        return learner

    def check(self, context: BuildContext) -> None:
        estimator = self._estimator
        if hasattr(estimator, "learn_one"):
            classifies = hasattr(estimator, "_multiclass")
        else:
            arguments = inspect.signature(estimator.partial_fit).parameters.values()
            classifies = any(one.name == "classes" or one.kind == one.VAR_KEYWORD for one in arguments)
        if not classifies:
            raise InputError(f"{type(estimator).__name__} is not a classifier of River's or scikit-learn's kind")

    def create(self, schema: Schema, random: np.random.Generator) -> Classifier:
        if hasattr(self._estimator, "learn_one"):
            if needs_scaling(self._estimator):
                inputs, model = Inputs(schema, standardise=True), self._estimator.clone()
                return RiverClassifier(model, schema, random, PositionalRows(inputs, schema, model), inputs)
            return RiverClassifier(self._estimator.clone(), schema, random, _NamedRows(schema))
        from sklearn.base import clone

        model = clone(self._estimator) if hasattr(self._estimator, "get_params") else copy.deepcopy(self._estimator)
        return SklearnClassifier(model, schema, random, None, None)


class _NamedRows:
    """Rows as River's own data sets give them, since a pipeline may pick features by name."""

    def __init__(self, schema: Schema) -> None:
        self._features = schema.features

    def __call__(self, x: Floats) -> dict[Any, Any]:
        present = (pair for pair in zip(self._features, x.tolist(), strict=True) if pair[1] == pair[1])
        return {one.name: one.categories[int(value)] if one.categories else value for one, value in present}
