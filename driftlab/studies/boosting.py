import math
from typing import NamedTuple

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers
from driftlab.numeric import rng
from driftlab.studies.base import PlotSpec, Series, Study, StudyState, Tables, TrialAverages
from driftlab.theory.experts import adaboost_exp, adaboost_product

_TEST_SIZE = 1000
_MARGINS = np.linspace(-1, 1, 201)
_MIN_ERROR = 1e-300


class Boosting(Study):
    """AdaBoost makes a strong vote of weak stumps, by weighting each round towards the examples that it gets wrong.

    Inputs are standard normal, and the label says whether one lies outside the sphere that holds half of them, so no
    single stump does well. Both bounds hold for every sample. They concern the training error alone, and say nothing
    of the test error, which is measured on 1,000 fresh examples a trial.

    An example's margin is the share of the vote for its label minus the share against. A tied vote counts as a
    mistake. Boosting stops at a stump whose weighted error is 0 or 1/2, and the vote then stays as it is.
    """

    title = "Boosting"
    percent_columns = "training_error", "product_bound", "exponential_bound", "test_error", "bound_failed"
    formula = (r"\hat{R} \leq \prod_r 2 \sqrt{\epsilon_r (1 - \epsilon_r)} \leq e^{-2 \sum_r (1/2 - \epsilon_r)^2}",)
    citation = (
        "Freund and Schapire (1997), A decision-theoretic generalization of on-line learning and an application to "
        "boosting, JCSS."
    )

    kind: str = "boosting"
    m: int = parameter(200, "The size of the training sample.", unit="examples", ge=2, le=2000)
    features: int = parameter(3, "The number of inputs.", ge=1, le=20)
    noise: float = parameter(0.0, "The probability that a label is flipped, in training and test alike.", ge=0, le=0.5)
    rounds: int = parameter(300, "How many stumps to add.", ge=2, le=2000)
    trials: int = parameter(150, "How many samples to draw.", ge=1, le=10**5)

    @property
    def stages(self) -> list[int]:
        """The rounds that the summary lists, and whose margins are drawn."""
        return sorted({math.ceil(self.rounds / part) for part in (30, 5, 1)})

    def start(self, seed: int) -> StudyState:
        return _BoostingState(self, seed)

    def plot_specs(self) -> dict[str, PlotSpec]:
        x_axis = "rounds", "round", "Round"
        training = Series.banded("training_error", "Training error", 0)
        bounded = (
            Series("training_error", "Training error", 0),
            Series("product_bound", "Product bound", 2, "bound", 1),
            Series("exponential_bound", "Exponential bound", 1, "bound"),
        )
        errors = training, Series.banded("test_error", "Test error", 3)
        margins = tuple(
            Series(f"round_{stage}", f"Round {stage:,}", colour) for colour, stage in enumerate(self.stages, 4)
        )
        stumps = Series.banded("stump_error", "The round's stump", 0), Series("chance", "Guessing", 0, "guide")
        title, y_range = "Training error under its bounds", (0.02 / self.m, 1.2)
        margin_axes = "margins", "margin", "Margin", "Share at or below"
        return {
            "bounds": PlotSpec(title, *x_axis, "Error", bounded, is_rate=True, log_y=True, y_range=y_range),
            "test": PlotSpec("Training and test error", *x_axis, "Error", errors, log_x=True, is_rate=True),
            "margins": PlotSpec("Margins of the training examples", *margin_axes, margins, is_rate=True),
            "stumps": PlotSpec("Each stump is weak", *x_axis, "Weighted error", stumps, log_x=True, is_rate=True),
        }


class Stumps(NamedTuple):
    """A vote. Stump r adds ``coefficients[r]`` above its feature's threshold, and subtracts it elsewhere."""

    features: Integers
    thresholds: Floats
    coefficients: Floats
    errors: Floats

    def votes(self, x: Floats) -> Floats:
        """The vote after each round, as [round, example], for inputs as [feature, example]."""
        coefficients = self.coefficients[:, None]
        return np.where(x[self.features] > self.thresholds[:, None], coefficients, -coefficients).cumsum(axis=0)


def adaboost(x: Floats, y: Floats, rounds: int) -> Stumps:
    """Boost on inputs as [feature, example], with no ties within a feature, with labels of ±1."""
    order = x.argsort(axis=1)
    sorted_x = np.take_along_axis(x, order, axis=1)
    # The last cut has every example below it, which makes a constant stump.
    cuts = np.column_stack([(sorted_x[:, :-1] + sorted_x[:, 1:]) / 2, np.full(len(x), np.inf)])
    stumps = Stumps(np.zeros(rounds, np.int64), np.zeros(rounds), np.zeros(rounds), np.full(rounds, 0.5))
    weights = np.full(len(y), 1 / len(y))
    for index in range(rounds):
        below = (weights * y)[order].cumsum(axis=1)
        edges = below[:, -1:] - 2 * below
        feature, cut = divmod(int(np.abs(edges).argmax()), len(y))
        sign = math.copysign(1, edges[feature, cut])
        agreement = np.where(x[feature] > cuts[feature, cut], sign, -sign) * y
        error = float(weights[agreement < 0].sum())
        if error >= 0.5:
            break
        coefficient = math.log((1 - error) / max(error, _MIN_ERROR)) / 2
        for column, value in zip(stumps, (feature, cuts[feature, cut], sign * coefficient, error), strict=True):
            column[index] = value
        if error == 0:
            break
        weights *= np.exp(-coefficient * agreement)
        weights /= weights.sum()
    return stumps


class _BoostingState(TrialAverages):
    _CURVES = "training_error", "product_bound", "exponential_bound", "test_error", "least_margin", "bound_failed"

    def __init__(self, study: Boosting, seed: int) -> None:
        from scipy.special import chdtri

        draws = (study.features + 1) * (study.m + _TEST_SIZE)
        self._study, self._stages = study, np.array(study.stages) - 1
        curves = dict.fromkeys((*self._CURVES, "stump_error"), study.rounds)
        super().__init__(seed, study.kind, draws, margins=(len(self._stages), len(_MARGINS)), **curves)
        self._squared_radius = chdtri(study.features, 0.5)

    def measure(self, draws: Floats) -> dict[str, Floats]:
        study, m = self._study, self._study.m
        draws = draws.reshape(study.features + 1, -1)
        x = rng.normals(draws[1:])
        y = np.where(((x * x).sum(axis=0) > self._squared_radius) ^ (draws[0] < study.noise), 1.0, -1.0)
        stumps = adaboost(x[:, :m], y[:m], study.rounds)
        signed_votes = stumps.votes(x) * y
        margins = signed_votes[:, :m] / np.maximum(np.abs(stumps.coefficients).cumsum(), _MIN_ERROR)[:, None]
        training = (signed_votes[:, :m] <= 0).mean(axis=1)
        product, exponential = (
            np.cumprod([bound([error]) for error in stumps.errors.tolist()])
            for bound in (adaboost_product, adaboost_exp)
        )
        return {
            "training_error": training,
            "product_bound": product,
            "exponential_bound": exponential,
            "test_error": (signed_votes[:, m:] <= 0).mean(axis=1),
            "least_margin": margins.min(axis=1),
            "bound_failed": np.logical_or.accumulate(training > np.minimum(product, exponential)),
            "stump_error": np.where(stumps.coefficients == 0, np.nan, stumps.errors),
            "margins": (margins[self._stages, :, None] <= _MARGINS).mean(axis=1),
        }

    def tables(self) -> Tables:
        rounds = {"round": np.arange(1, self._study.rounds + 1)} | {name: self.mean(name) for name in self._CURVES}
        summary = {name: values[self._stages] for name, values in rounds.items()}
        for name in ("training_error", "test_error", "stump_error"):
            rounds |= self.banded(name)
        margins = zip((f"round_{stage}" for stage in self._study.stages), self.mean("margins"), strict=True)
        return {
            "summary": summary,
            "rounds": rounds | {"chance": np.full(self._study.rounds, 0.5)},
            "margins": {"margin": _MARGINS, **dict(margins)},
        }
