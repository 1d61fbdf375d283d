"""What the two adapters share."""

import inspect
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from driftlab.component import nearest
from driftlab.errors import InputError, Place
from driftlab.learners.protocol import Setup
from driftlab.learners.python import Classifiers, PythonLearner
from driftlab.schema import Floats, Schema

LARGEST_SIZE = 1000
MOST_LESSONS = 100
STANDARDISE = "Whether numeric features are shifted and scaled by their mean and deviation so far."

_SIZES = {"n_models", "n_estimators", "n_factors", "hidden_layer_sizes"}
_MOST_LAYERS = 10
_WITHHELD = {
    **dict.fromkeys(("seed", "random_state"), "it follows the run's seed"),
    **dict.fromkeys(("nominal_attributes", "min_categories"), "it follows the stream"),
    "n_jobs": "an estimator runs in one thread",
    "verbose": "an estimator may not print",
}


class Adapter(PythonLearner):
    group = "Other libraries"
    library: ClassVar[str]

    if TYPE_CHECKING:
        estimator: str

    def __hash__(self) -> int:
        return hash(self.model_dump_json())

    def build(self, setup: Setup) -> Classifiers:
        return _Estimators(self, setup)

    def check(self, setup: Setup) -> None:
        """Most estimators look at their parameters only when they learn, so one is given a short lesson."""
        row = np.array([0.0 if feature.categories else 1.0 for feature in setup.schema.features])
        try:
            classifier: Any = self.create(setup.schema, np.random.default_rng(0))
            classifier.rehearse(row)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{self.library} cannot run this: {type(error).__name__}: {error}") from None


class _Estimators(Classifiers):
    def __init__(self, adapter: Adapter, setup: Setup) -> None:
        super().__init__(adapter, setup)
        self._remark = f"{adapter.library}'s {adapter.estimator}"

    def remark(self) -> str:
        return self._remark


def vet(estimator: type, given: dict[str, Any], place: Place) -> dict[str, inspect.Parameter]:
    """Its parameters by name, once those that are given are known to be among them and within the limits."""
    signature = inspect.signature(estimator).parameters
    known = {name: one for name, one in signature.items() if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)}
    free = [name for name in known if name not in _WITHHELD]
    for name, value in given.items():
        if name in known and name in _WITHHELD:
            raise InputError(f"cannot be set, since {_WITHHELD[name]}", (*place, name))
        if name not in known:
            choice = f"{nearest(name, free)} It has {', '.join(free)}" if free else "it has none"
            raise InputError(f"{estimator.__name__} has no such parameter; {choice}", (*place, name))
        sizes = (value if isinstance(value, list) else [value]) if name in _SIZES else []
        if len(sizes) > _MOST_LAYERS:
            raise InputError(f"can have at most {_MOST_LAYERS} entries", (*place, name))
        if not all(type(size) is int and 0 < size <= LARGEST_SIZE for size in sizes):
            raise InputError(f"must be a whole number from 1 to {LARGEST_SIZE:,}, not {value!r:.40}", (*place, name))
    return known


def draw_seed(random: np.random.Generator) -> int:
    return int(random.integers(2**31))


def lessons(weight: float, random: np.random.Generator) -> Iterable[int]:
    """For an estimator that takes no weights: on average as many lessons as the weight."""
    whole, part = divmod(min(weight, MOST_LESSONS), 1)
    return range(int(whole) + bool(part and random.random() < part))


class Inputs:
    """Rows for an estimator that takes only numbers: a 0 or 1 for each category, and the mean for what is missing."""

    def __init__(self, schema: Schema, standardise: bool) -> None:
        widths = np.array([len(feature.categories) for feature in schema.features])
        starts = np.cumsum([0, *np.maximum(widths, 1)])
        self._numeric, self._nominal = np.flatnonzero(widths == 0), np.flatnonzero(widths)
        self._numeric_at, self._nominal_at, self._width = starts[self._numeric], starts[self._nominal], starts[-1]
        self._standardise = standardise
        self._count, self._mean, self._squares = (np.zeros(len(self._numeric)) for _ in range(3))

    def learn(self, x: Floats) -> None:
        values = x[self._numeric]
        present = values == values
        values = np.where(present, values, self._mean)
        change = values - self._mean
        self._count += present
        self._mean += change / np.maximum(self._count, 1)
        self._squares += change * (values - self._mean)

    def scaled(self, x: Floats) -> Floats:
        """The row with its nominal and missing values as they were."""
        if not self._standardise:
            return x
        row, deviation = x.copy(), np.sqrt(self._squares / np.maximum(self._count, 1))
        row[self._numeric] = (x[self._numeric] - self._mean) / np.where(deviation > 0, deviation, np.inf)
        return row

    def spread(self, x: Floats) -> Floats:
        row, values, codes = np.zeros(self._width), self.scaled(x)[self._numeric], x[self._nominal]
        row[self._numeric_at] = np.where(values == values, values, 0 if self._standardise else self._mean)
        if len(codes):
            row[(self._nominal_at + codes)[codes == codes].astype(np.int64)] = 1
        return row
