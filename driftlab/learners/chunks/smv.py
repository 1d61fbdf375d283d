import numpy as np

from driftlab.learners.chunks.recent import RecentVote
from driftlab.schema import Floats


class Smv(RecentVote):
    """Fits an expert on each chunk, and gives each of the newest ones an equal vote.

    After a change, the vote turns only once about half of the experts have been replaced.
    """

    title = "Simple majority vote"
    formula = (r"\hat{y} = \operatorname{argmax}_c \sum_{k \,:\, h_k(x) = c} 1",)
    revision = 2

    kind: str = "smv"

    def weigh(self, errors: Floats, classes: int) -> Floats:
        return np.ones(len(errors))
