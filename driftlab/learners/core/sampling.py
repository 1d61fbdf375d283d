"""What an ensemble may ask of its members beyond the protocol, and the chance that makes them differ."""

import math

import numpy as np

from driftlab.core.schema import Floats
from driftlab.jit import kernel
from driftlab.learners.core.protocol import BuildContext
from driftlab.numeric import rng

_USUAL_COUNTS = 12


def poisson_cdf(rate: float) -> Floats:
    """The Poisson distribution function, as far as a double can tell it from 1."""
    counts = range(int(rate + 10 * math.sqrt(rate) + 20))
    sums = np.cumsum([math.exp(count * math.log(rate) - rate - math.lgamma(count + 1)) for count in counts])
    return np.append(sums, math.inf)


@kernel.inlined
def poisson_count(sums: Floats, key: np.uint64, counter: int) -> int:
    """The key's draw number ``counter`` from the distribution of ``poisson_cdf``."""
    draw, count = rng.uniform(key, counter), 0
    # Most counts are small, and adding up comparisons spares a branch that could not be guessed.
    for index in range(_USUAL_COUNTS):
        count += int(sums[index] <= draw)
    while sums[count] <= draw:
        count += 1
    return count


def subspace_size(context: BuildContext, share: float) -> int:
    """How many features make up that share of them all, but at least two; 0 if none would be left out."""
    features = len(context.schema.features)
    size = max(2, round(share * features))
    return size if size < features else 0


@kernel.noinline
def draw_feature_mask(veil: Floats, visible: int, key: np.uint64, number: int) -> None:
    """The key's subspace of this number: 0 for ``visible`` features, each set as likely, and NaN for the rest."""
    for column in range(len(veil)):
        shown = rng.uniform(key, number * len(veil) + column) * (len(veil) - column) < visible
        veil[column] = 0.0 if shown else math.nan
        visible -= shown


@kernel.inlined
def apply_mask(x: Floats, veil: Floats, out: Floats) -> bool:
    """Write ``x`` with its hidden features missing, unless the veil is empty."""
    for column in range(len(veil)):
        out[column] = x[column] + veil[column]
    return len(veil) > 0
