"""The weights under which an average of forecasts would lately have had the least squared error."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Floats
from driftlab.jit import kernel
from driftlab.learners.core.arrays import fill, zeros

# One example's worth of errors that have nothing in common. It keeps the weights equal until there is evidence.
_RIDGE = 1.0
# The optimum moves little with one example, so a few steps from the last keep up with it.
_STEPS = 3


@kernel.state
class Blends(NamedTuple):
    """One blend of the same forecasts for each half-life."""

    products: Floats
    """[slot, blend, forecast, forecast]: the faded sums of the products of two forecasts' errors."""
    weights: Floats
    """[slot, blend, forecast]"""
    fades: Floats
    slopes: Floats

    def mix_forecasts(self, slot: int, blend: int, forecasts: Floats, out: Floats) -> None:
        """``forecasts`` are probabilities, as [forecast, class]."""
        fill(out, 0.0)
        for one in range(len(forecasts)):
            for label in range(len(out)):
                out[label] += self.weights[slot, blend, one] * forecasts[one, label]

    def judge_forecasts(self, slot: int, forecasts: Floats, y: int, weight: float) -> None:
        products = self.products[slot]
        for one in range(len(forecasts)):
            for other in range(one + 1):
                product = 1 - forecasts[one, y] - forecasts[other, y]
                for label in range(forecasts.shape[1]):
                    product += forecasts[one, label] * forecasts[other, label]
                for blend in range(len(self.fades)):
                    faded = self.fades[blend] * products[blend, one, other] + weight * product
                    products[blend, one, other] = products[blend, other, one] = faded
        for blend in range(len(self.fades)):
            for _ in range(_STEPS):
                _improve(products[blend], self.weights[slot, blend], self.slopes)

    def reset(self, slot: int) -> None:
        for blend in range(len(self.fades)):
            for one in range(len(self.slopes)):
                fill(self.products[slot, blend, one], 0.0)
            fill(self.weights[slot, blend], 1 / len(self.slopes))

    def memory_bytes(self, slot: int) -> float:
        return self.products[slot].nbytes + self.weights[slot].nbytes


@kernel.noinline
def _improve(products: Floats, weights: Floats, slopes: Floats) -> None:
    """Move the best amount of weight from the forecast that adds most to the loss to the one that adds least."""
    taker, giver = 0, -1
    for one in range(len(weights)):
        slope = _RIDGE * weights[one]
        for other in range(len(weights)):
            slope += products[one, other] * weights[other]
        slopes[one] = slope
        if slope < slopes[taker]:
            taker = one
        if weights[one] > 0 and (giver < 0 or slope > slopes[giver]):
            giver = one
    distance = max(products[taker, taker] + products[giver, giver] - 2 * products[taker, giver], 0.0)
    amount = min((slopes[giver] - slopes[taker]) / (distance + 2 * _RIDGE), weights[giver])
    weights[taker] += amount
    weights[giver] -= amount


def blends(slots: int, forecasts: int, half_lives: Sequence[float]) -> Blends:
    products = zeros(slots, len(half_lives), forecasts, forecasts)
    weights = np.full(products.shape[:3], 1 / forecasts)
    # The last bit of NumPy's power depends on the processor, and a blend's steps would magnify it.
    fades = np.array([0.5 ** (1 / half_life) for half_life in half_lives])
    return Blends(products, weights, fades, zeros(forecasts))
