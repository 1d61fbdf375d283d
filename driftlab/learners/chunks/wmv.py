import math

import numpy as np

from driftlab.learners.chunks.recent import RecentVote
from driftlab.schema import Floats

_TAU = 1.5e-8


class Wmv(RecentVote):
    """Fits an expert on each chunk, and weighs each of the newest ones by its log-odds on the latest chunk.

    An expert that does worse than chance has a negative weight, and so votes against its own prediction.

    Beyond the paper: when the chunk has C > 2 classes, every weight gains ln(C − 1), so that it is still chance
    that earns no weight (Zhu, Zou, Rosset and Hastie 2009).
    """

    title = "Weighted majority vote"
    formula = (r"w_k = \ln \frac{1 - e_k + \tau}{e_k + \tau}, \quad \tau = 1.5 \cdot 10^{-8}",)
    revision = 2

    kind: str = "wmv"

    def weigh(self, errors: Floats, classes: int) -> Floats:
        return np.log((1 - errors + _TAU) / (errors + _TAU)) + math.log(max(classes - 1, 1))
