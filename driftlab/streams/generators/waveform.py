import numpy as np

from driftlab.core.schema import Floats, Labels, Schema
from driftlab.numeric import rng
from driftlab.streams.generators.concepts import Concept, log_sum_and_softmax, make_schema
from driftlab.streams.generators.swapping import SwappingGenerator

_WAVES = np.maximum(6.0 - np.abs(np.arange(1, 22) - np.array([[7], [15], [11]])), 0)
# Each class lies along the line from one wave to another.
_STARTS = _WAVES[[1, 2, 2]]
_DIRECTIONS = _WAVES[[0, 0, 1]] - _STARTS


class Waveform(SwappingGenerator):
    """Three classes of noisy waves, each a random mixture of two of three triangles, measured at 21 points.

    The triangles are 6 high, and peak at points 7, 11 and 15. The classes overlap, so that no learner can err less
    than about 13%. The irrelevant features are standard normal; the published variant has 19 of them.
    """

    title = "Waveform"
    formula = (r"x_j = u \, h_a(j) + (1 - u) \, h_b(j) + \varepsilon_j",)
    citation = "Breiman, Friedman, Olshen and Stone (1984), Classification and Regression Trees, section 2.6."
    relevant = 21
    extra_draws = 2

    kind: str = "waveform"

    def base_schema(self) -> Schema:
        return make_schema(self.width, 3)

    def medians(self) -> dict[int, float]:
        return {6: 2.5, 10: 3.3, 14: 2.5}

    def draw(self, draws: Floats, concept: Concept) -> tuple[Floats, Labels]:
        y, x = (3 * draws[:, 0]).astype(np.int16), rng.normals(draws[:, 2:])
        x[:, : self.relevant] += _STARTS[y] + draws[:, 1:2] * _DIRECTIONS[y]
        return self.permute(x, concept.number), y

    def densities(self, x: Floats, concept: Concept) -> tuple[Floats, Floats]:
        """The density is taken against that of pure noise. Its integral over u is a difference of two normal tails."""
        from scipy.special import log_ndtr

        wave = self.relevant_features(x, concept.number).T
        length = np.linalg.norm(_DIRECTIONS, axis=1, keepdims=True)
        along = (_DIRECTIONS @ wave - (_DIRECTIONS * _STARTS).sum(axis=1, keepdims=True)) / length
        # By symmetry, measured from the nearer end, where the tails do not cancel.
        inside = np.minimum(along, length - along)
        near, far = log_ndtr(inside), log_ndtr(inside - length)
        start = _STARTS @ wave - (_STARTS**2).sum(axis=1, keepdims=True) / 2
        return log_sum_and_softmax(start + along**2 / 2 + near + np.log1p(-np.exp(far - near)) - np.log(length))
