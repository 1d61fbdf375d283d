from typing import Annotated

import numpy as np
from pydantic import Field

from driftlab.core.component import parameter
from driftlab.core.schema import Flags, Floats, Schema
from driftlab.streams.generators.base import RuleGenerator
from driftlab.streams.generators.concepts import Concept, make_schema, noise_parameter


class Sea(RuleGenerator):
    """Three features, uniform between 0 and 10, of which the sum of the first two decides the class.

    Each concept is a threshold on that sum. The third feature is irrelevant.
    """

    title = "SEA concepts"
    formula = (r"y = 1 \text{ if } x_1 + x_2 \leq \theta",)
    citation = "Street and Kim (2001), A streaming ensemble algorithm (SEA) for large-scale classification, KDD."
    interpolates = True

    kind: str = "sea"
    noise: float = noise_parameter(0.1)
    thresholds: tuple[Annotated[float, Field(ge=0, le=20)], ...] = parameter(
        (8.0, 9.0, 7.0, 9.5), "θ of each concept, from 0 to 20.", min_length=1, max_length=100
    )

    @property
    def concepts(self) -> int:  # type: ignore[override]
        return len(self.thresholds)

    def concepts_differ(self, on_the_way: bool = False) -> bool:
        return len(set(self.thresholds)) > 1

    def base_schema(self) -> Schema:
        return make_schema(3)

    def medians(self) -> dict[int, float]:
        return {0: 5, 1: 5}

    def inputs(self, draws: Floats) -> Floats:
        draws *= 10
        return draws

    def rule(self, x: Floats, concept: Concept) -> Flags:
        thresholds = np.array(self.thresholds)[:, None]
        return x[:, 0] + x[:, 1] <= concept.blend.mix(thresholds.__getitem__)[..., 0]
