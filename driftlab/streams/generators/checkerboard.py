import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers
from driftlab.streams.generators.base import RuleGenerator
from driftlab.streams.generators.concepts import Concept, Drift, incremental_drift


class Checkerboard(RuleGenerator):
    """The unit square as a window on a checkerboard that turns about the window's corner.

    A quarter turn exchanges the classes, and a half turn brings the first concept back. For one full turn in the
    run, as published, make a single incremental change at 0 and set the turn to 360.
    """

    title = "Rotating checkerboard"
    formula = (
        r"u = x_1 \cos \alpha - x_2 \sin \alpha, \quad v = x_1 \sin \alpha + x_2 \cos \alpha",
        r"y = (\lfloor u / a \rfloor + \lfloor v / a \rfloor) \text{ mod } 2",
    )
    citation = (
        "Elwell and Polikar (2011), Incremental learning of concept drift in nonstationary environments, "
        "IEEE Transactions on Neural Networks 22."
    )
    concepts = 8
    unlimited = interpolates = True

    kind: str = "checkerboard"
    side: float = parameter(0.5, "a: the side of a square.", ge=0.001, le=1)
    turn: float = parameter(45.0, "How far each change turns the board.", unit="degrees", ge=-3600, le=3600)
    drift: Drift = incremental_drift()

    def concepts_differ(self, on_the_way: bool = False) -> bool:
        return (self.turn if on_the_way else self.turn % 180) != 0

    def rule(self, x: Floats, concept: Concept) -> Integers:
        angle = concept.blend.mix(lambda number: np.radians([number * self.turn]))[..., 0]
        (x1, x2), cosine, sine = x.T / self.side, np.cos(angle), np.sin(angle)
        return (np.floor(x1 * cosine - x2 * sine) + np.floor(x1 * sine + x2 * cosine)).astype(np.int64) & 1
