"""A chunk's inputs as a table of comparable numbers."""

from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Floats, Schema
from driftlab.learners.core.columns import MIN_VARIANCE, Positions, columns_of

# One wild value must not outweigh all the other features.
_MOST_DEVIATIONS = 10.0


class Design(NamedTuple):
    """Numeric features standardised, then a 0 or 1 for each category, then a 0. What is missing is 0."""

    numeric: Positions
    means: Floats
    scales: Floats
    nominal: Positions
    categories: Floats

    def table(self, x: Floats) -> Floats:
        scores = np.nan_to_num((x[:, self.numeric] - self.means) * self.scales)
        indicators = x[:, self.nominal] == self.categories
        # The last column keeps the table from having none when every value was missing.
        return np.hstack([scores.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS), indicators, np.zeros((len(x), 1))])


def design(x: Floats, schema: Schema) -> Design:
    kinds = columns_of(schema)
    values = x[:, kinds.numeric]
    counts = np.count_nonzero(values == values, axis=0).clip(1)
    means = np.nansum(values, axis=0) / counts
    variances = np.nansum((values - means) ** 2, axis=0) / counts
    varies = (np.fmax.reduce(values) > np.fmin.reduce(values)) & (variances > MIN_VARIANCE)
    return Design(kinds.numeric, means, varies / np.sqrt(variances + ~varies), *categories_in(x, kinds.nominal))


def categories_in(x: Floats, nominal: Positions) -> tuple[Positions, Floats]:
    """The column and the value of every category that occurs."""
    found = [np.unique(values[values == values]) for values in x[:, nominal].T]
    return nominal.repeat([len(values) for values in found]), np.concatenate([[], *found])
