"""How far the target risk lies above the importance-weighted training error, compared with the bounds on that gap."""

import math

import numpy as np

from driftlab.core.schema import Floats
from driftlab.numeric.running_sums import divide_or_nan
from driftlab.streams.generators.covariate_shift import TwoNormals, parabola
from driftlab.studies.base import Tables
from driftlab.studies.weighted_fits import TargetQuadrature, log_weights, source_sample
from driftlab.theory import importance

_SIZES = 13
_DIMENSION = 1
"""The VC dimension of thresholds."""


def weight_moments(normals: TwoNormals) -> tuple[float, float]:
    """The largest weight, and the weights' second moment under the source distribution."""
    parameters = normals.target_mean, normals.target_sd, normals.source_mean, normals.source_sd
    return importance.gaussian_max_weight(*parameters), importance.gaussian_d2(*parameters)


class WeightedGaps:
    """The hypotheses predict class 1 where the second feature is above a threshold."""

    BOUNDS = "iw-bounded", "iw-second-moment", "iw-unbounded"

    def __init__(
        self, normals: TwoNormals, seed: int, trials: int, hypotheses: int, longest: int, delta: float
    ) -> None:
        self._normals, self._seed, self._delta = normals, seed, delta
        self._sizes = np.geomspace(10, longest, _SIZES).round().astype(np.int64)
        self._size_index = self._sizes.searchsorted(np.arange(longest), side="right")
        self._thresholds = np.linspace(-2, 2, hypotheses + 2)[1:-1]
        self._risks = TargetQuadrature(normals, 4001).error(self._thresholds[:, None])
        self._signed, self._absolute, self._unweighted = np.empty((3, trials, _SIZES))
        self._bounds = np.array([self._bounds_at(n, hypotheses) for n in self._sizes.tolist()]).T

    def run_trial(self, trial: int) -> None:
        x, x2 = source_sample(self._normals, self._seed, "gaps", trial, len(self._size_index), 2)
        shape = _SIZES, 2, len(self._thresholds) + 1
        indices = self._size_index, x2 > parabola(x), self._thresholds.searchsorted(x2)
        cells = np.ravel_multi_index(indices, shape)

        def gaps(weights: Floats | None) -> Floats:
            # As [size, class, threshold]: the weight at or below it, and last all the weight.
            below = np.bincount(cells, weights, math.prod(shape)).reshape(shape).cumsum(axis=0).cumsum(axis=2)
            return self._risks - (below[:, 1, :-1] + below[:, 0, -1:] - below[:, 0, :-1]) / self._sizes[:, None]

        weighted = gaps(np.exp(log_weights(self._normals, x)))
        self._signed[trial], self._absolute[trial] = weighted.max(axis=1), np.abs(weighted).max(axis=1)
        self._unweighted[trial] = gaps(None).max(axis=1)

    def tables(self, done: int) -> Tables:
        def quantile(gaps: Floats) -> Floats:
            return np.quantile(gaps[:done], 1 - self._delta, axis=0) if done else np.full(_SIZES, np.nan)

        # The first bound is on the gap in either direction.
        bounded = np.stack([self._absolute[:done], self._signed[:done], self._signed[:done]])
        failures = (bounded > self._bounds[:, None]).sum(axis=1)
        failed = np.where(np.isnan(self._bounds), np.nan, divide_or_nan(failures, done))
        largest, second = weight_moments(self._normals)
        needs = np.array([largest, second, second])
        gap = {"n": self._sizes, "gap": quantile(self._signed), "unweighted_gap": quantile(self._unweighted)}
        summary = {
            "bound": np.array(self.BOUNDS),
            "status": np.where(np.isinf(needs), "lost", "proved"),
            "needs": np.array(["largest weight", "second moment", "second moment"]),
            "which_is": np.array(["infinite" if math.isinf(value) else f"{value:.4g}" for value in needs]),
            "n": self._sizes[-1:].repeat(len(needs)),
            "value": self._bounds[:, -1],
            "real_gap": np.array([quantile(gaps)[-1] for gaps in bounded]),
            "share_failed": np.fmax.reduce(failed, axis=1),
        }
        return {"summary": summary, "gap": gap | dict(zip(self.BOUNDS, self._bounds, strict=True))}

    def _bounds_at(self, n: int, hypotheses: int) -> list[float]:
        """The three bounds for n examples, with NaN for one that does not apply."""
        (largest, second), delta = weight_moments(self._normals), self._delta
        in_range = importance.iw_deviation(_DIMENSION, n, delta) <= 1
        values = (
            importance.iw_bounded(largest, hypotheses, n, delta),
            importance.iw_second_moment(second, hypotheses, n, delta),
            importance.iw_unbounded(second, _DIMENSION, n, delta) if in_range else math.inf,
        )
        return [value if math.isfinite(value) else math.nan for value in values]
