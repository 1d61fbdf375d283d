import numpy as np

from driftlab.core.schema import Feature, Flags, Floats, Schema
from driftlab.streams.generators.base import RuleGenerator
from driftlab.streams.generators.concepts import Concept, make_schema

_FEATURES = (
    Feature("size", ("small", "medium", "large")),
    Feature("colour", ("red", "blue", "green")),
    Feature("shape", ("circle", "square", "triangle")),
)
_SMALL, _RED, _GREEN, _CIRCLE = 0, 0, 2, 0


class Stagger(RuleGenerator):
    """Objects of three sizes, three colours and three shapes, all equally likely, and three rules of logic.

    The positive objects are first those that are small and red, then green or a circle, then medium or large.
    """

    title = "STAGGER concepts"
    formula = (
        r"\text{small} \land \text{red}, \quad \text{green} \lor \text{circle}",
        r"\text{medium} \lor \text{large}",
    )
    citation = "Schlimmer and Granger (1986), Incremental learning from noisy data, Machine Learning 1."
    concepts = 3

    kind: str = "stagger"

    def base_schema(self) -> Schema:
        return make_schema(_FEATURES)

    def inputs(self, draws: Floats) -> Floats:
        return np.floor(3 * draws)

    def rule(self, x: Floats, concept: Concept) -> Flags:
        size, colour, shape = x.T
        if concept.number == 0:
            return (size == _SMALL) & (colour == _RED)
        return (colour == _GREEN) | (shape == _CIRCLE) if concept.number == 1 else size != _SMALL
