import inspect
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.errors import InputError
from driftlab.core.schema import Floats, Schema
from driftlab.learners.adapters.base import STANDARDISE, Adapter, Inputs, draw_seed, needs_scaling, updates, vet
from driftlab.learners.adapters.options import Options
from driftlab.learners.chunks.lazy_sklearn import import_sklearn

# Nothing is imported but what this table names.
CLASSIFIERS = {
    "SGDClassifier": "linear_model",
    "Perceptron": "linear_model",
    "MLPClassifier": "neural_network",
    **dict.fromkeys(("GaussianNB", "BernoulliNB", "MultinomialNB", "ComplementNB", "CategoricalNB"), "naive_bayes"),
}
_GAUSSIAN_ROWS = 32
# Naive Bayes is swayed even by a column of zeros, so it gets only those in use, and these tables are widened to match.
_BY_COLUMN = {
    "GaussianNB": ("theta_", "var_"),
    **dict.fromkeys(("BernoulliNB", "MultinomialNB", "ComplementNB"), ("feature_count_",)),
}

if TYPE_CHECKING:
    Name = str
else:
    Name = Literal[tuple(CLASSIFIERS)]


class Sklearn(Adapter):
    """A scikit-learn classifier that learns through partial_fit. It runs as plain Python.

    It gets a 0 or 1 for each category, and the mean so far for a missing number. CategoricalNB gets the categories
    themselves, with a further one for a missing value.
    """

    title = "scikit-learn classifier"
    library = "scikit-learn"
    citation = "Pedregosa et al. (2011), Scikit-learn: machine learning in Python, JMLR 12."
    libraries = ("scikit-learn",)
    revision = 2

    kind: str = "sklearn"
    estimator: Name = parameter("SGDClassifier", "scikit-learn's name for the classifier.")
    parameters: Options = parameter(
        {}, "Its arguments, as in loss=log_loss, alpha=0.001.", unset="name=value, …", shape="options"
    )
    standardise: bool | None = parameter(None, STANDARDISE, unset="automatic")
    mini_batch: int | None = parameter(
        None,
        f"The examples in each call of partial_fit. Left unset it is 1, but {_GAUSSIAN_ROWS} for GaussianNB, which "
        "smooths its variances by those within a call.",
        unit="examples",
        unset="automatic",
        ge=1,
        le=100_000,
    )

    def create(self, schema: Schema, random: np.random.Generator) -> "SklearnClassifier":
        estimator = getattr(import_sklearn(f"sklearn.{CLASSIFIERS[self.estimator]}"), self.estimator)
        arguments = dict(self.parameters)
        if "random_state" in vet(estimator, arguments, ("parameters",)):
            arguments["random_state"] = draw_seed(random)
        if isinstance(weights := arguments.get("class_weight"), dict):
            # The estimator knows a class by its index.
            if strangers := weights.keys() - set(schema.classes):
                raise InputError(f"the stream has no class {min(strangers)!r}", ("parameters", "class_weight"))
            arguments["class_weight"] = {schema.classes.index(name): weight for name, weight in weights.items()}
        if self.standardise and self.estimator in ("MultinomialNB", "ComplementNB"):
            raise InputError(f"would give negative values, which {self.estimator} refuses", ("standardise",))
        return SklearnClassifier(estimator(**arguments), schema, random, self.standardise, self.mini_batch)


class SklearnClassifier:
    def __init__(
        self, model: Any, schema: Schema, random: np.random.Generator, standardise: bool | None, mini_batch: int | None
    ) -> None:
        self.model, self._random, name = model, random, type(model).__name__
        self._classes = np.arange(len(schema.classes))
        self._inputs = Inputs(schema, needs_scaling(model) if standardise is None else standardise)
        self._tables = _BY_COLUMN.get(name, ())
        self._undeclared = np.array([not feature.declared for feature in schema.features])
        if name == "MLPClassifier" and self._undeclared.any():
            model._init_coef = self._first_layer
        self._size = mini_batch or (_GAUSSIAN_ROWS if name == "GaussianNB" else 1)
        # A network divides by the sum of the weights in a call, which would leave nothing of a single one.
        self._weighs = "sample_weight" in inspect.signature(model.partial_fit).parameters and name != "MLPClassifier"
        self._waiting: list[tuple[Floats, int, float]] = []
        self._taught = False
        self._missing = None
        if name == "CategoricalNB":
            if numeric := [feature.name for feature in schema.features if not feature.categories]:
                raise InputError(f"{name} takes only nominal features, and {numeric[0]!r} is numeric", ("estimator",))
            # A missing value comes after the declared categories, and before those that are numbered as they come.
            self._missing = np.array([len(feature.categories) * feature.declared for feature in schema.features])
            model.set_params(min_categories=self._missing + 1)
        self.probabilities = self._probabilities if hasattr(model, "predict_proba") else None

    def predict(self, x: Floats) -> int:
        # A class that has not been seen has a prior of 0, whose logarithm is taken.
        with np.errstate(all="ignore"):
            return int(self.model.predict(self._query(x))[0]) if self._taught else 0

    def learn(self, x: Floats, y: int, weight: float) -> None:
        self._inputs.learn(x)
        for _ in [0] if self._weighs else updates(weight, self._random):
            self._waiting.append((self._row(x), y, weight))
            if len(self._waiting) == self._size:
                self._fit()

    def rehearse(self, x: Floats) -> None:
        self._waiting = [(self._row(x), label, 1.0) for label in (0, 1)]
        self._fit()

    def _fit(self) -> None:
        rows, labels, weights = map(np.array, zip(*self._waiting, strict=True))
        weighted = {"sample_weight": weights} if self._weighs and (weights != 1).any() else {}
        if self._tables:
            rows = rows[:, : max(self._inputs.used_width, 1)]
            self._widen(rows.shape[1])
        with np.errstate(all="ignore"):
            self.model.partial_fit(rows, labels, classes=self._classes, **weighted)
        self._waiting, self._taught = [], True

    def _probabilities(self, x: Floats) -> Floats:
        with np.errstate(all="ignore"):
            found = self.model.predict_proba(self._query(x))[0] if self._taught else np.zeros(1)
        usable = np.isfinite(found).all() and found.sum() > 0
        return found / found.sum() if usable else np.eye(1, len(self._classes), self.predict(x))[0]

    def _row(self, x: Floats) -> Floats:
        if self._missing is None:
            return self._inputs.spread(x)
        codes = self._inputs.scaled(x) + self._undeclared
        return np.where(codes == codes, codes, self._missing)

    def _query(self, x: Floats) -> Floats:
        """A table of one row, without any category that still waits to be fitted."""
        row = self._row(x)
        if self._missing is not None:
            row = np.where(row < [counts.shape[1] for counts in self.model.category_count_], row, self._missing)
        return row[None, : self.model.n_features_in_] if self._tables else row[None]

    def _widen(self, width: int) -> None:
        """The new columns have been 0 in all examples so far."""
        if self._taught and (more := width - self.model.n_features_in_):
            for name in self._tables:
                blank = self.model.epsilon_ if name == "var_" else 0
                setattr(self.model, name, np.pad(getattr(self.model, name), ((0, 0), (0, more)), constant_values=blank))
            self.model.n_features_in_ = width

    def _first_layer(self, fan_in: int, fan_out: int, dtype: Any) -> tuple[Floats, Floats]:
        """Stands in once for a network's own draw, to count a feature of undeclared categories as one input."""
        del self.model._init_coef
        fixed = self._inputs.fixed_width
        weights, biases = self.model._init_coef(fixed + self._undeclared.sum(), fan_out, dtype)
        random, limit = np.random.default_rng(draw_seed(self._random)), abs(weights).max()
        return np.vstack([weights[:fixed], random.uniform(-limit, limit, (fan_in - fixed, fan_out))]), biases
