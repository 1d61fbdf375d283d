"""What an ensemble may ask of its members beyond the protocol, and the chance that makes them differ."""

import math

import numpy as np

from driftlab import chance, kernel
from driftlab.learners.protocol import Setup, Slots, probabilities
from driftlab.schema import Floats

_USUAL_COUNTS = 12


@kernel.overridable
def forecast(state: Slots, slot: int, x: Floats, y: int, weight: float, out: Floats) -> None:
    """Write the probabilities, then learn unless the weight is 0. A learner overrides this where the two share work."""
    probabilities(state, slot, x, out)
    if weight > 0:
        state.learn(slot, x, y, weight)


@kernel.overridable
def reseed(state: Slots, slot: int, key: np.uint64) -> None:
    """Give a slot that has seen nothing a new random key, so that it does not repeat its predecessor's choices."""


def poisson_sums(rate: float) -> Floats:
    """The Poisson distribution function, as far as a double can tell it from 1."""
    counts = range(int(rate + 10 * math.sqrt(rate) + 20))
    sums = np.cumsum([math.exp(count * math.log(rate) - rate - math.lgamma(count + 1)) for count in counts])
    return np.append(sums, math.inf)


@kernel.inlined
def poisson_count(sums: Floats, key: np.uint64, counter: int) -> int:
    """The key's draw number ``counter`` from the distribution of ``poisson_sums``."""
    draw, count = chance.uniform(key, counter), 0
    # Most counts are small, and adding up comparisons spares a branch that could not be guessed.
    for index in range(_USUAL_COUNTS):
        count += int(sums[index] <= draw)
    while sums[count] <= draw:
        count += 1
    return count


def subspace_size(setup: Setup, share: float) -> int:
    """How many features make up that share of them all, but at least two; 0 if none would be left out."""
    features = len(setup.schema.features)
    size = max(2, round(share * features))
    return size if size < features else 0


@kernel.outlined
def draw_veil(veil: Floats, visible: int, key: np.uint64, number: int) -> None:
    """The key's subspace of this number: 0 for ``visible`` features, each set as likely, and NaN for the rest."""
    for column in range(len(veil)):
        shown = chance.uniform(key, number * len(veil) + column) * (len(veil) - column) < visible
        veil[column] = 0.0 if shown else math.nan
        visible -= shown


@kernel.inlined
def veiled(x: Floats, veil: Floats, out: Floats) -> bool:
    """Write ``x`` with its hidden features missing, unless the veil is empty."""
    for column in range(len(veil)):
        out[column] = x[column] + veil[column]
    return len(veil) > 0
