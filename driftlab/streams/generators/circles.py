import numpy as np

from driftlab.core.schema import Flags, Floats
from driftlab.streams.generators.base import RuleGenerator
from driftlab.streams.generators.concepts import Concept

_CIRCLES = np.array([[0.2, 0.15], [0.4, 0.2], [0.6, 0.25], [0.8, 0.3]])


class Circles(RuleGenerator):
    """Points in the unit square, inside or outside a circle that moves to the right and grows.

    Its four concepts have their centres at c = 0.2, 0.4, 0.6 and 0.8, and the radii 0.15, 0.2, 0.25 and 0.3.
    """

    title = "Circles"
    formula = (r"y = 1 \text{ if } (x_1 - c)^2 + (x_2 - 0.5)^2 \leq r^2",)
    citation = "Gama, Medas, Castillo and Rodrigues (2004), Learning with drift detection, SBIA."
    interpolates = True

    kind: str = "circles"

    def rule(self, x: Floats, concept: Concept) -> Flags:
        centre, radius = concept.blend.mix(_CIRCLES.__getitem__).T
        return (x[:, 0] - centre) ** 2 + (x[:, 1] - 0.5) ** 2 <= radius**2
