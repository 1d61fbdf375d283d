"""Straight lines fitted with flattened importance weights, and their risks under the target distribution."""

import numpy as np

from driftlab.core.schema import Floats
from driftlab.numeric import rng
from driftlab.numeric.running_sums import divide_or_nan
from driftlab.streams.generators.covariate_shift import TwoNormals, normal_log_density, parabola
from driftlab.studies.base import Tables

_EXPONENTS = np.arange(11) / 10
# Keeps the system solvable when the weight is nearly all on one example.
_RIDGE = 1e-9


def log_weights(normals: TwoNormals, x: Floats) -> Floats:
    target = normal_log_density(x, normals.target_mean, normals.target_sd)
    return target - normal_log_density(x, normals.source_mean, normals.source_sd)


def source_sample(normals: TwoNormals, seed: int, role: str, trial: int, count: int, width: int) -> Floats:
    """The first feature and further standard normals, as [column, example]."""
    columns = rng.normals(rng.uniforms(rng.keys(seed, 1, role), trial * count, count, width)[0]).T
    columns[0] = normals.source_mean + normals.source_sd * columns[0]
    return columns


class TargetQuadrature:
    """Means under the target distribution, by quadrature over the first feature."""

    def __init__(self, normals: TwoNormals, nodes: int) -> None:
        from scipy.special import ndtr

        scores = np.linspace(-7, 7, nodes)
        self.x, self._masses = normals.target_mean + normals.target_sd * scores, np.exp(-(scores**2) / 2)
        self._below = ndtr(parabola(self.x))

    def mean(self, values: Floats) -> Floats:
        return values @ self._masses / self._masses.sum()

    def error(self, boundaries: Floats) -> Floats:
        """The risk of predicting class 1 above each boundary, given as [boundary, node]."""
        from scipy.special import ndtr

        return self.mean(np.abs(ndtr(boundaries) - self._below))


class WeightedFits:
    """Fits a regression line and a linear classifier in each trial, once for each exponent of the weights."""

    def __init__(self, normals: TwoNormals, seed: int, trials: int, examples: int, noise: float) -> None:
        self._normals, self._seed, self._examples, self._noise = normals, seed, examples, noise
        self._target = TargetQuadrature(normals, 401)
        self._lines = np.empty((trials, len(_EXPONENTS), 2))
        self._errors, self._effective = np.empty((2, trials, len(_EXPONENTS)))
        self._first_trial_tables = self._first_trial()

    def run_trial(self, trial: int) -> None:
        self._lines[trial], planes, self._effective[trial] = self._fit(*self._sample(trial))
        errors = self._target.error(_boundaries(planes, self._target.x))
        self._errors[trial] = np.where(planes[:, 2] < 0, 1 - errors, errors)

    def tables(self, done: int) -> Tables:
        def mean(values: Floats) -> Floats:
            return divide_or_nan(values[:done].sum(axis=0), done)

        normals, x, mean_lines = self._normals, self._target.x, mean(self._lines)
        bias = self._target.mean((mean_lines[:, :1] + mean_lines[:, 1:] * x - parabola(x)) ** 2)
        intercept, slope = (self._lines[:done] - mean_lines).transpose(2, 0, 1)
        variance = mean((intercept + slope * normals.target_mean) ** 2 + (slope * normals.target_sd) ** 2)
        flatten = {
            "flatten": _EXPONENTS,
            "risk": bias + variance + self._noise**2,
            "excess_risk": bias + variance,
            "squared_bias": bias,
            "variance": variance,
            "classification_error": mean(self._errors),
            "effective_examples": mean(self._effective),
        }
        return {"flatten": flatten, **self._first_trial_tables}

    def _sample(self, trial: int) -> tuple[Floats, Floats, Floats]:
        x, x2, noise = source_sample(self._normals, self._seed, "fits", trial, self._examples, 3)
        return x, x2, parabola(x) + self._noise * noise

    def _fit(self, x: Floats, x2: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
        """For each exponent: the regression's line, the classifier's plane and the effective sample size."""
        logs = log_weights(self._normals, x)
        weights = np.exp(_EXPONENTS[:, None] * (logs - logs.max()))
        inputs = np.stack([np.ones(len(x)), x, x2])
        lines = _least_squares(inputs[:2], y, weights)
        planes = _least_squares(inputs, np.where(x2 > parabola(x), 1.0, -1.0), weights)
        return lines, planes, weights.sum(axis=1) ** 2 / (weights**2).sum(axis=1)

    def _first_trial(self) -> Tables:
        normals = self._normals
        means = np.array([normals.source_mean, normals.target_mean])
        spread = 3 * np.array([normals.source_sd, normals.target_sd])
        grid = np.linspace((means - spread).min(), (means + spread).max(), 241)
        x, x2, y = self._sample(0)
        lines, planes, _ = self._fit(x, x2, y)
        weights = np.exp(log_weights(normals, grid).clip(max=200))
        line = {
            "x": grid,
            "source": np.exp(normal_log_density(grid, normals.source_mean, normals.source_sd)),
            "target": np.exp(normal_log_density(grid, normals.target_mean, normals.target_sd)),
            "weight": weights,
            "flattened": np.sqrt(weights),
            "curve": parabola(grid),
        }
        for name, row in (("unweighted", 0), ("weighted", -1)):
            line[f"regression_{name}"] = lines[row, 0] + lines[row, 1] * grid
            line[f"boundary_{name}"] = _boundaries(planes, grid)[row]
        above, order = x2 > parabola(x), x.argsort()
        sample = {"x": x, "y": y, "above": np.where(above, x2, np.nan), "below": np.where(above, np.nan, x2)}
        return {"line": line, "sample": {name: values[order] for name, values in sample.items()}}


def _least_squares(inputs: Floats, y: Floats, weights: Floats) -> Floats:
    weighted = weights[:, None] * inputs
    products = weighted @ inputs.T + _RIDGE * np.eye(len(inputs))
    return np.linalg.solve(products, weighted @ y[:, None])[..., 0].astype(float)


def _boundaries(planes: Floats, x: Floats) -> Floats:
    """The second feature at which each plane is 0."""
    return -(planes[:, :1] + planes[:, 1:2] * x) / np.where(planes[:, 2:] == 0, _RIDGE, planes[:, 2:])
