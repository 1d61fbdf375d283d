from driftlab.core.component import parameter
from driftlab.detectors.adwin import Adwin
from driftlab.learners.core.base import AnyLearner, Learner
from driftlab.learners.core.protocol import BuildContext
from driftlab.learners.forests.bagging import MOST_RATE, RATE_HELP, THE_WORST, BaggingState, Resampling
from driftlab.learners.trees.vfdt import Vfdt


class LeveragingBagging(Resampling):
    """Online bagging with heavier weights, in which the worst member starts afresh when any member's error rises.

    An ADWIN watches whether a member is wrong on each example once it has learned it, and its window gives the error
    by which the worst is chosen.

    Beyond the paper: the members' probabilities are averaged, and there are no random output codes. Each
    alarm replaces a member, even if several come with one example, as they do after a sudden change.
    """

    title = "Leveraging bagging"
    formula = (r"k \sim \operatorname{Poisson}(\lambda), \quad \hat{y} = \operatorname{argmax}_c \sum_i p_i(c \mid x)",)
    citation = "Bifet, Holmes and Pfahringer (2010), Leveraging bagging for evolving data streams, ECML PKDD."
    built_on = (Adwin,)
    revision = 2

    kind: str = "leveraging-bagging"
    rate: float = parameter(6.0, RATE_HELP, gt=0, le=MOST_RATE)
    drift_delta: float = parameter(0.002, "δ of the ADWIN that watches each member.", gt=0, lt=1)
    base: AnyLearner = parameter(Vfdt(name="vfdt"), "What each member is.")

    def member(self) -> Learner:
        return self.base

    def build(self, context: BuildContext) -> BaggingState:
        return self.bag(context, self.rate, THE_WORST, (1.0, self.drift_delta))
