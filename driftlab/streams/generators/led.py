import math

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Feature, Floats, Labels, Schema
from driftlab.streams.generators.concepts import (
    Concept,
    log_sum_and_softmax,
    make_schema,
    numbered_names,
    numeric_features,
)
from driftlab.streams.generators.swapping import SwappingGenerator

# Top, upper left, upper right, middle, lower left, lower right, bottom.
_DIGITS = "1110111", "0010010", "1011101", "1011011", "0111010", "1101011", "1101111", "1010010", "1111111", "1111011"
_LIT = np.array([[light == "1" for light in digit] for digit in _DIGITS])
# With no noise at all, a pattern that is no digit would have no nearest one.
_MIN_NOISE = 1e-12


class Led(SwappingGenerator):
    """Which of ten digits a faulty display of seven segments is meant to show.

    The noise is in the segments, not the labels: at 10%, no learner can err less than 26%. The irrelevant features
    are fair coins.
    """

    title = "LED display"
    formula = (r"\Pr(x_j \neq \text{segment } j \text{ of } y) = \eta",)
    citation = "Breiman, Friedman, Olshen and Stone (1984), Classification and Regression Trees, section 2.6."
    relevant = 7
    extra_draws = 1
    noisy_labels = False

    kind: str = "led"
    noise: float = parameter(0.1, "η: the probability that each segment is inverted.", ge=0, le=0.5)
    irrelevant: int = parameter(17, "The number of extra lights, which are independent of the digit.", ge=0, le=1000)

    def base_schema(self) -> Schema:
        lights = (Feature(light.name, numbered_names(2)) for light in numeric_features(self.width))
        return make_schema(lights, 10)

    def medians(self) -> dict[int, float]:
        return {4: 0.5, 1: 0.5}

    def draw(self, draws: Floats, concept: Concept) -> tuple[Floats, Labels]:
        y, lights = (10 * draws[:, 0]).astype(np.int16), draws[:, 1:]
        x = (lights < 0.5).astype(float)
        x[:, : self.relevant] = _LIT[y] ^ (lights[:, : self.relevant] < concept.noise)
        return self.permute(x, concept.number), y

    def densities(self, x: Floats, concept: Concept) -> tuple[Floats, Floats]:
        segments, noise = self.relevant_features(x, concept.number).T, max(concept.noise, _MIN_NOISE)
        wrong = _LIT @ (1 - segments) + ~_LIT @ segments
        return log_sum_and_softmax(wrong * math.log(noise) + (self.relevant - wrong) * math.log1p(-noise))
