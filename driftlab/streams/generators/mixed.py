from driftlab.core.schema import Feature, Flags, Floats, Schema
from driftlab.streams.generators.base import RuleGenerator
from driftlab.streams.generators.concepts import Concept, make_schema, numeric_features
from driftlab.streams.generators.sine import wave

_BOOLEANS = "false", "true"


class Mixed(RuleGenerator):
    """Two Boolean features and a point in the unit square, labelled by the vote of three conditions.

    In the first concept the class is 0 where at least two of them hold. The second is its reverse.
    """

    title = "Mixed"
    formula = (r"v, \quad w, \quad x_2 < 0.5 + 0.3 \sin 3 \pi x_1",)
    citation = "Gama, Medas, Castillo and Rodrigues (2004), Learning with drift detection, SBIA."
    concepts = 2

    kind: str = "mixed"

    def base_schema(self) -> Schema:
        return make_schema([Feature("v", _BOOLEANS), Feature("w", _BOOLEANS), *numeric_features(2)])

    def inputs(self, draws: Floats) -> Floats:
        draws[:, :2] = draws[:, :2] >= 0.5
        return draws

    def rule(self, x: Floats, concept: Concept) -> Flags:
        v, w, x1, x2 = x.T
        return (v + w + (x2 < wave(x1)) >= 2) == bool(concept.number)
