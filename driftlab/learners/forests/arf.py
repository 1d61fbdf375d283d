from driftlab.core.component import parameter
from driftlab.detectors.adwin import Adwin
from driftlab.learners.core.protocol import BuildContext
from driftlab.learners.core.sampling import subspace_size
from driftlab.learners.forests.bagging import DRIFT_HELP, WARNING_HELP, BaggingLearner, BaggingState, rate_parameter
from driftlab.learners.trees.vfdt import DELTA_HELP, GRACE_PERIOD_HELP, MEMORY_HELP, TIE_HELP, Vfdt, VfdtState


class Arf(BaggingLearner):
    """A forest of Hoeffding trees in which each leaf sees a random subset of the features, and trees are replaced.

    Two ADWINs monitor whether a tree is wrong on each example once it has learned it. At the first one's alarm a new
    tree starts to grow in the background, and at the second's it takes over. A tree's probabilities count in
    proportion to the accuracy of its predictions since it became active.

    Beyond the paper: a leaf sees 60% of the features, as in MOA, rather than the square root of their number, and
    never fewer than two. Accuracy counts one extra success and one extra failure.
    """

    title = "Adaptive random forest"
    formula = (
        r"k \sim \operatorname{Poisson}(\lambda)",
        r"\hat{y} = \operatorname{argmax}_c \sum_i \text{accuracy}_i \; p_i(c \mid x)",
    )
    citation = "Gomes et al. (2017), Machine Learning 106."
    built_on = Vfdt, Adwin
    revision = 2

    kind: str = "arf"
    subspace: float = parameter(0.6, "The fraction of the features that a leaf sees.", gt=0, le=1)
    rate: float = rate_parameter()
    warning_delta: float = parameter(0.01, WARNING_HELP, gt=0, lt=1)
    drift_delta: float = parameter(0.001, DRIFT_HELP, gt=0, lt=1)
    grace_period: int = parameter(50, GRACE_PERIOD_HELP, unit="examples", ge=1, le=10**9)
    delta: float = parameter(0.01, DELTA_HELP, gt=0, lt=1)
    tie_threshold: float = parameter(0.05, TIE_HELP, unit="bits", ge=0)
    max_memory: float = parameter(32.0, MEMORY_HELP, unit="MiB", gt=0, le=4096)

    def member(self) -> Vfdt:
        return Vfdt(**self.model_dump(include={"grace_period", "delta", "tie_threshold", "max_memory"}))

    def build_members(self, context: BuildContext) -> VfdtState:
        return self.member().build_trees(context, subspace_size(context, self.subspace))

    def build(self, context: BuildContext) -> BaggingState:
        return self.create_state(context, self.rate, self.drift_delta, self.warning_delta)
