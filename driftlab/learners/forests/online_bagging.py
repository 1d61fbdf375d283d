from driftlab.core.component import parameter
from driftlab.learners.core.base import AnyLearner
from driftlab.learners.core.protocol import BuildContext
from driftlab.learners.forests.bagging import BaggingLearner, BaggingState
from driftlab.learners.trees.vfdt import Vfdt


class OnlineBagging(BaggingLearner):
    """Each member counts each example a random number of times, as a bootstrap sample of a long stream would.

    No member is ever replaced, so it follows drift no better than its base does.

    Beyond the paper: the members' probabilities are averaged, rather than their votes counted.
    """

    title = "Online bagging"
    formula = (r"k \sim \operatorname{Poisson}(1), \quad \hat{y} = \operatorname{argmax}_c \sum_i p_i(c \mid x)",)
    citation = "Oza and Russell (2001), Online bagging and boosting, AISTATS."
    revision = 2

    kind: str = "online-bagging"
    base: AnyLearner = parameter(Vfdt(name="vfdt"), "The base learner of each member.")

    def build(self, context: BuildContext) -> BaggingState:
        return self.create_state(context, rate=1.0)
