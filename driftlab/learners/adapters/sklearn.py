import inspect
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from driftlab.component import parameter
from driftlab.errors import InputError
from driftlab.learners.adapters.base import STANDARDISE, Adapter, Inputs, draw_seed, lessons, vet
from driftlab.learners.adapters.options import Options
from driftlab.learners.chunks.scikit import scikit
from driftlab.schema import Floats, Schema

# Nothing is imported but what this table names.
CLASSIFIERS = {
    "SGDClassifier": "linear_model",
    "Perceptron": "linear_model",
    "MLPClassifier": "neural_network",
    **dict.fromkeys(("GaussianNB", "BernoulliNB", "MultinomialNB", "ComplementNB", "CategoricalNB"), "naive_bayes"),
}
_GAUSSIAN_ROWS = 32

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

    kind: str = "sklearn"
    estimator: Name = parameter("SGDClassifier", "scikit-learn's name for the classifier.")
    parameters: Options = parameter(
        {}, "Its arguments, as in loss=log_loss, alpha=0.001.", unset="name=value, …", shape="options"
    )
    standardise: bool = parameter(False, STANDARDISE)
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
        estimator = getattr(scikit(f"sklearn.{CLASSIFIERS[self.estimator]}"), self.estimator)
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
        self, model: Any, schema: Schema, random: np.random.Generator, standardise: bool, mini_batch: int | None
    ) -> None:
        self.model, self._random, name = model, random, type(model).__name__
        self._classes, self._inputs = np.arange(len(schema.classes)), Inputs(schema, standardise)
        self._size = mini_batch or (_GAUSSIAN_ROWS if name == "GaussianNB" else 1)
        # A network divides by the sum of the weights in a call, which would leave nothing of a single one.
        self._weighs = "sample_weight" in inspect.signature(model.partial_fit).parameters and name != "MLPClassifier"
        self._waiting: list[tuple[Floats, int, float]] = []
        self._taught = False
        self._missing = None
        if name == "CategoricalNB":
            if numeric := [feature.name for feature in schema.features if not feature.categories]:
                raise InputError(f"{name} takes only nominal features, and {numeric[0]!r} is numeric", ("estimator",))
            self._missing = np.array([len(feature.categories) for feature in schema.features])
            model.set_params(min_categories=self._missing + 1)
        self.probabilities = self._probabilities if hasattr(model, "predict_proba") else None

    def predict(self, x: Floats) -> int:
        # A class that has not been seen has a prior of 0, whose logarithm is taken.
        with np.errstate(all="ignore"):
            return int(self.model.predict(self._row(x)[None])[0]) if self._taught else 0

    def learn(self, x: Floats, y: int, weight: float) -> None:
        self._inputs.learn(x)
        for _ in [0] if self._weighs else lessons(weight, self._random):
            self._waiting.append((self._row(x), y, weight))
            if len(self._waiting) == self._size:
                self._fit()

    def rehearse(self, x: Floats) -> None:
        self._waiting = [(self._row(x), label, 1.0) for label in (0, 1)]
        self._fit()

    def _fit(self) -> None:
        rows, labels, weights = map(np.array, zip(*self._waiting, strict=True))
        weighted = {"sample_weight": weights} if self._weighs and (weights != 1).any() else {}
        with np.errstate(all="ignore"):
            self.model.partial_fit(rows, labels, classes=self._classes, **weighted)
        self._waiting, self._taught = [], True

    def _probabilities(self, x: Floats) -> Floats:
        with np.errstate(all="ignore"):
            found = self.model.predict_proba(self._row(x)[None])[0] if self._taught else np.zeros(1)
        usable = np.isfinite(found).all() and found.sum() > 0
        return found / found.sum() if usable else np.eye(1, len(self._classes), self.predict(x))[0]

    def _row(self, x: Floats) -> Floats:
        return self._inputs.spread(x) if self._missing is None else np.where(x == x, x, self._missing)
