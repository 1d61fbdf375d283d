"""Straight lines fitted with flattened importance weights, and their risks under the target law."""

import numpy as np

from driftlab.core.schema import Floats
from driftlab.numeric import rng
from driftlab.numeric.running_sums import divide_or_nan
from driftlab.streams.generators.covariate_shift import TwoNormals, normal_log_density, parabola
from driftlab.studies.base import Tables

_FLATTEN = np.arange(11) / 10
# Settles a fit whose weight is nearly all on one example.
_RIDGE = 1e-9


def log_weights(laws: TwoNormals, x: Floats) -> Floats:
    return normal_log_density(x, laws.target_mean, laws.target_sd) - normal_log_density(
        x, laws.source_mean, laws.source_sd
    )


def source_sample(laws: TwoNormals, seed: int, role: str, trial: int, count: int, width: int) -> Floats:
    """The first feature and further standard normals, as [column, example]."""
    columns = rng.normals(rng.uniforms(rng.keys(seed, 1, role), trial * count, count, width)[0]).T
    columns[0] = laws.source_mean + laws.source_sd * columns[0]
    return columns


class Target:
    """Means under the target law, by quadrature over the first feature."""

    def __init__(self, laws: TwoNormals, nodes: int) -> None:
        from scipy.special import ndtr

        scores = np.linspace(-7, 7, nodes)
        self.x, self._masses = laws.target_mean + laws.target_sd * scores, np.exp(-(scores**2) / 2)
        self._below = ndtr(parabola(self.x))

    def mean(self, values: Floats) -> Floats:
        return values @ self._masses / self._masses.sum()

    def error(self, boundaries: Floats) -> Floats:
        """Of predicting class 1 above each boundary, given as [boundary, node]."""
        from scipy.special import ndtr

        return self.mean(np.abs(ndtr(boundaries) - self._below))


class Fits:
    def __init__(self, laws: TwoNormals, seed: int, trials: int, examples: int, noise: float) -> None:
        self._laws, self._seed, self._examples, self._noise = laws, seed, examples, noise
        self._target = Target(laws, 401)
        self._lines = np.empty((trials, len(_FLATTEN), 2))
        self._errors, self._effective = np.empty((2, trials, len(_FLATTEN)))
        self._picture = self._first_trial()

    def attempt(self, trial: int) -> None:
        self._lines[trial], planes, self._effective[trial] = self._fit(*self._sample(trial))
        errors = self._target.error(_boundaries(planes, self._target.x))
        self._errors[trial] = np.where(planes[:, 2] < 0, 1 - errors, errors)

    def tables(self, done: int) -> Tables:
        def mean(values: Floats) -> Floats:
            return divide_or_nan(values[:done].sum(axis=0), done)

        laws, x, usual = self._laws, self._target.x, mean(self._lines)
        bias = self._target.mean((usual[:, :1] + usual[:, 1:] * x - parabola(x)) ** 2)
        level, slope = (self._lines[:done] - usual).transpose(2, 0, 1)
        variance = mean((level + slope * laws.target_mean) ** 2 + (slope * laws.target_sd) ** 2)
        flatten = {
            "flatten": _FLATTEN,
            "risk": bias + variance + self._noise**2,
            "excess_risk": bias + variance,
            "squared_bias": bias,
            "variance": variance,
            "classification_error": mean(self._errors),
            "effective_examples": mean(self._effective),
        }
        return {"flatten": flatten, **self._picture}

    def _sample(self, trial: int) -> tuple[Floats, Floats, Floats]:
        x, height, luck = source_sample(self._laws, self._seed, "fits", trial, self._examples, 3)
        return x, height, parabola(x) + self._noise * luck

    def _fit(self, x: Floats, height: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
        """For each exponent: the regression's line, the classifier's plane and the effective sample size."""
        logs = log_weights(self._laws, x)
        weights = np.exp(_FLATTEN[:, None] * (logs - logs.max()))
        inputs = np.stack([np.ones(len(x)), x, height])
        lines = _least_squares(inputs[:2], y, weights)
        planes = _least_squares(inputs, np.where(height > parabola(x), 1.0, -1.0), weights)
        return lines, planes, weights.sum(axis=1) ** 2 / (weights**2).sum(axis=1)

    def _first_trial(self) -> Tables:
        laws = self._laws
        means, reach = np.array([laws.source_mean, laws.target_mean]), 3 * np.array([laws.source_sd, laws.target_sd])
        grid = np.linspace((means - reach).min(), (means + reach).max(), 241)
        x, height, y = self._sample(0)
        lines, planes, _ = self._fit(x, height, y)
        weights = np.exp(log_weights(laws, grid).clip(max=200))
        line = {
            "x": grid,
            "source": np.exp(normal_log_density(grid, laws.source_mean, laws.source_sd)),
            "target": np.exp(normal_log_density(grid, laws.target_mean, laws.target_sd)),
            "weight": weights,
            "flattened": np.sqrt(weights),
            "curve": parabola(grid),
        }
        for name, row in (("unweighted", 0), ("weighted", -1)):
            line[f"regression_{name}"] = lines[row, 0] + lines[row, 1] * grid
            line[f"boundary_{name}"] = _boundaries(planes, grid)[row]
        above, order = height > parabola(x), x.argsort()
        sample = {"x": x, "y": y, "above": np.where(above, height, np.nan), "below": np.where(above, np.nan, height)}
        return {"line": line, "sample": {name: values[order] for name, values in sample.items()}}


def _least_squares(inputs: Floats, y: Floats, weights: Floats) -> Floats:
    weighted = weights[:, None] * inputs
    products = weighted @ inputs.T + _RIDGE * np.eye(len(inputs))
    return np.linalg.solve(products, weighted @ y[:, None])[..., 0].astype(float)


def _boundaries(planes: Floats, x: Floats) -> Floats:
    """The second feature at which each plane is 0."""
    return -(planes[:, :1] + planes[:, 1:2] * x) / np.where(planes[:, 2:] == 0, _RIDGE, planes[:, 2:])
