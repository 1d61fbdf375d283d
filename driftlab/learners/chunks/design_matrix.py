"""Standardising and one-hot encoding the inputs of a chunk."""

from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Floats, Schema
from driftlab.learners.core.columns import MIN_VARIANCE, Positions, columns_of

# One outlier must not outweigh all the other features.
_MAX_Z_SCORE = 10.0


class DesignMatrix(NamedTuple):
    """The columns: standardised numeric features, one-hot nominal ones, and a constant 0. Missing values are 0."""

    numeric: Positions
    means: Floats
    scales: Floats
    nominal: Positions
    categories: Floats

    def transform(self, x: Floats) -> Floats:
        scores = np.nan_to_num((x[:, self.numeric] - self.means) * self.scales)
        indicators = x[:, self.nominal] == self.categories
        # The last column keeps the matrix from being empty when every value was missing.
        return np.hstack([scores.clip(-_MAX_Z_SCORE, _MAX_Z_SCORE), indicators, np.zeros((len(x), 1))])


def fit_design_matrix(x: Floats, schema: Schema) -> DesignMatrix:
    columns = columns_of(schema)
    values = x[:, columns.numeric]
    counts = np.count_nonzero(values == values, axis=0).clip(1)
    means = np.nansum(values, axis=0) / counts
    variances = np.nansum((values - means) ** 2, axis=0) / counts
    varies = (np.fmax.reduce(values) > np.fmin.reduce(values)) & (variances > MIN_VARIANCE)
    scales = varies / np.sqrt(variances + ~varies)
    return DesignMatrix(columns.numeric, means, scales, *categories_in(x, columns.nominal))


def categories_in(x: Floats, nominal: Positions) -> tuple[Positions, Floats]:
    """The column and the value of every category that occurs."""
    present = [np.unique(values[values == values]) for values in x[:, nominal].T]
    return nominal.repeat([len(values) for values in present]), np.concatenate([[], *present])
