"""What the two adapters share."""

import inspect
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from driftlab.core.component import did_you_mean
from driftlab.core.errors import InputError, SessionPath
from driftlab.core.schema import Floats, Schema
from driftlab.learners.core.columns import columns_of
from driftlab.learners.core.protocol import BuildContext
from driftlab.learners.core.python import PythonLearner, PythonLearnerState

LARGEST_SIZE = 1000
MOST_LESSONS = 100
STANDARDISE = (
    "Whether numeric features are shifted and scaled by their mean and deviation so far. Left unset, they are for "
    "linear models, networks and nearest neighbours, alone or as the base of an ensemble."
)

_SIZES = {"n_models", "n_estimators", "n_factors", "hidden_layer_sizes"}
_MOST_LAYERS = 10
# The packages, of either library, whose estimators depend on the units of their features.
_NEED_SCALING = {"linear_model", "neural_network", "facto", "neighbors"}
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

    def build(self, context: BuildContext) -> PythonLearnerState:
        return _Estimators(self, context)

    def check(self, context: BuildContext) -> None:
        """Most estimators look at their parameters only when they learn, so one is given a short lesson."""
        row = np.array([0.0 if feature.categories else 1.0 for feature in context.schema.features])
        try:
            classifier: Any = self.create(context.schema, np.random.default_rng(0))
            classifier.rehearse(row)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{self.library} cannot run this: {type(error).__name__}: {error}") from None


class _Estimators(PythonLearnerState):
    def __init__(self, adapter: Adapter, context: BuildContext) -> None:
        super().__init__(adapter, context)
        self._remark = f"{adapter.library}'s {adapter.estimator}"

    def note(self) -> str:
        return self._remark


def vet(estimator: type, given: dict[str, Any], place: SessionPath) -> dict[str, inspect.Parameter]:
    """Its parameters by name, once those that are given are known to be among them and within the limits."""
    signature = inspect.signature(estimator).parameters
    known = {name: one for name, one in signature.items() if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)}
    free = [name for name in known if name not in _WITHHELD]
    for name, value in given.items():
        if name in known and name in _WITHHELD:
            raise InputError(f"cannot be set, since {_WITHHELD[name]}", (*place, name))
        if name not in known:
            choice = f"{did_you_mean(name, free)} It has {', '.join(free)}" if free else "it has none"
            raise InputError(f"{estimator.__name__} has no such parameter; {choice}", (*place, name))
        sizes = (value if isinstance(value, list) else [value]) if name in _SIZES else []
        if len(sizes) > _MOST_LAYERS:
            raise InputError(f"can have at most {_MOST_LAYERS} entries", (*place, name))
        if not all(type(size) is int and 0 < size <= LARGEST_SIZE for size in sizes):
            raise InputError(f"must be a whole number from 1 to {LARGEST_SIZE:,}, not {value!r:.40}", (*place, name))
    return known


def needs_scaling(estimator: Any) -> bool:
    """Whether it is plainly such an estimator, or is made of them alone. A pipeline sees to its own scaling."""
    homes = [kind.__module__.split(".") for kind in type(estimator).__mro__]
    packages = {home[1] for home in homes if home[0] in ("river", "sklearn") and len(home) > 1}
    if packages & _NEED_SCALING:
        return True
    if not packages & {"ensemble", "drift", "multiclass"}:
        return False
    bases = [getattr(estimator, name) for name in ("model", "classifier", "estimator") if hasattr(estimator, name)]
    bases = bases or list(getattr(estimator, "models", ()))
    return bool(bases) and all(map(needs_scaling, bases))


def draw_seed(random: np.random.Generator) -> int:
    return int(random.integers(2**31))


def updates(weight: float, random: np.random.Generator) -> Iterable[int]:
    """For an estimator that takes no weights: on average as many lessons as the weight."""
    whole, part = divmod(min(weight, MOST_LESSONS), 1)
    return range(int(whole) + bool(part and random.random() < part))


class Inputs:
    """Rows for an estimator that takes only numbers: a 0 or 1 for each category, and the mean for what is missing.

    A category that is not declared gets its number and its column when it is first learned, and is missing until then.
    """

    def __init__(self, schema: Schema, standardise: bool) -> None:
        self._columns, self._standardise = columns_of(schema), standardise
        self._numeric, self._nominal = self._columns.numeric, self._columns.nominal
        self._count, self._mean, self._squares = (np.zeros(len(self._numeric)) for _ in range(3))
        starts = np.cumsum([0, *(max(len(one.categories), 1) * one.declared for one in schema.features)])
        self._numeric_at, sizes = starts[self._numeric], np.diff(self._columns.offsets)
        declared = np.repeat(self._columns.declared_counts > 0, sizes)
        # For all categories laid end to end: the number within its feature, and the column.
        self._numbers = np.where(declared, np.arange(len(declared)) - self._columns.offsets[:-1].repeat(sizes), np.nan)
        self._places = self._numbers + starts[self._nominal].repeat(sizes)
        self._known = self._columns.declared_counts.copy()
        self._width = len(self._numeric) + len(declared)
        self.fixed_width = int(starts[-1])
        """The first columns, which hold the numbers and the declared categories."""
        self.used_width = self.fixed_width
        """The columns that have a meaning so far. The rest are 0."""

    def learn(self, x: Floats) -> None:
        values = x[self._numeric]
        present = values == values
        values = np.where(present, values, self._mean)
        change = values - self._mean
        self._count += present
        self._mean += change / np.maximum(self._count, 1)
        self._squares += change * (values - self._mean)
        for feature in range(len(self._nominal)):
            if (category := self._columns.category(x, feature)) >= 0 and np.isnan(self._numbers[category]):
                self._numbers[category], self._places[category] = self._known[feature], self.used_width
                self._known[feature] += 1
                self.used_width += 1

    def scaled(self, x: Floats) -> Floats:
        """The row with a number for each category, and with its missing values as they were."""
        row = x.copy()
        if len(self._nominal):
            row[self._nominal] = self._look_up(self._numbers, x)
        if self._standardise:
            deviation = np.sqrt(self._squares / np.maximum(self._count, 1))
            row[self._numeric] = (x[self._numeric] - self._mean) / np.where(deviation > 0, deviation, np.inf)
        return row

    def spread(self, x: Floats) -> Floats:
        row, values = np.zeros(self._width), self.scaled(x)[self._numeric]
        row[self._numeric_at] = np.where(values == values, values, 0 if self._standardise else self._mean)
        if len(self._nominal):
            places = self._look_up(self._places, x)
            row[places[places == places].astype(np.int64)] = 1
        return row

    def _look_up(self, table: Floats, x: Floats) -> Floats:
        codes = x[self._nominal]
        present = codes == codes
        return np.where(present, table[self._columns.offsets[:-1] + np.where(present, codes, 0).astype(int)], np.nan)
