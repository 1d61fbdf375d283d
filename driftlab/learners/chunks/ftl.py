import numpy as np

from driftlab.learners.chunks.ensemble import strongest
from driftlab.learners.chunks.recent import RecentVote
from driftlab.schema import Floats


class Ftl(RecentVote):
    """Fits an expert on each chunk, and follows whichever of the newest ones errs least on the latest chunk.

    The newest expert is judged on the chunk that it was fitted on, so a base that overfits nearly always leads
    with it. A tie goes to the younger.
    """

    title = "Follow the leader"
    formula = (r"\hat{y} = h_k(x), \quad k = \operatorname{argmin}_j \, e_j",)
    revision = 2

    kind: str = "ftl"

    def weigh(self, errors: Floats, classes: int) -> Floats:
        weights = np.zeros(len(errors))
        weights[strongest(-errors, 1)] = 1
        return weights
