import numpy as np

from driftlab.core.schema import Flags, Floats
from driftlab.streams.generators.base import RuleGenerator
from driftlab.streams.generators.concepts import Concept


class Sine(RuleGenerator):
    """Points in the unit square, on either side of a sine curve.

    Its four concepts are SINE1, its reverse, SINE2 and its reverse. A reversal changes every label.
    """

    title = "Sine"
    formula = (r"y = 1 \text{ if } x_1 < \sin x_2", r"y = 1 \text{ if } x_1 < 0.5 + 0.3 \sin 3 \pi x_2")
    citation = "Gama, Medas, Castillo and Rodrigues (2004), Learning with drift detection, SBIA."

    kind: str = "sine"

    def rule(self, x: Floats, concept: Concept) -> Flags:
        second, reverse = divmod(concept.number, 2)
        return (x[:, 0] < (wave(x[:, 1]) if second else np.sin(x[:, 1]))) ^ bool(reverse)


def wave(x: Floats) -> Floats:
    return 0.5 + 0.3 * np.sin(3 * np.pi * x)
