from driftlab.core.component import parameter
from driftlab.detectors.adwin import Adwin
from driftlab.learners.core.base import AnyLearner
from driftlab.learners.core.protocol import BuildContext
from driftlab.learners.forests.bagging import BaggingLearner, BaggingState, rate_parameter
from driftlab.learners.trees.vfdt import Vfdt


class LeveragingBagging(BaggingLearner):
    """Online bagging with heavier weights, in which the worst member is reset when any member's error rises.

    An ADWIN monitors whether a member is wrong on each example once it has learned it, and its window gives the error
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
    rate: float = rate_parameter()
    drift_delta: float = parameter(0.002, "δ of the ADWIN that monitors each member.", gt=0, lt=1)
    base: AnyLearner = parameter(Vfdt(name="vfdt"), "The base learner of each member.")

    def build(self, context: BuildContext) -> BaggingState:
        return self.create_state(context, self.rate, self.drift_delta)
