import math

from driftlab.core.component import parameter
from driftlab.learners.core.base import LearnerFacts
from driftlab.learners.core.protocol import BuildContext
from driftlab.learners.univariate.base import LARGEST_WINDOW, LineLearner
from driftlab.learners.univariate.incremental_erm import ErmState, minimisers

_HALF_LIVES_KEPT = 40


class WeightedErm(LineLearner):
    """Predicts with a function of its class that has the least weighted error, where older examples count less.

    The minimum is exact. An example is dropped after 40 half-lives, when it counts under a trillionth of a new one.
    """

    title = "Weighted ERM"
    formula = (r"h_t = \operatorname{argmin}_h \sum_{i < t} 2^{(i - t) / \tau} \, [h(x_i) \neq y_i]",)

    kind: str = "weighted-erm"
    half_life: float = parameter(
        30.0,
        "τ: the age at which an example counts half.",
        unit="examples",
        ge=0.1,
        le=LARGEST_WINDOW // _HALF_LIVES_KEPT,
    )

    @property
    def _size(self) -> int:
        return math.ceil(_HALF_LIVES_KEPT * self.half_life)

    def facts(self) -> LearnerFacts:
        return LearnerFacts(stores="examples", window=self._size, dimension=self.d, consistent=True, in_class=True)

    def build(self, context: BuildContext) -> ErmState:
        return minimisers(context, self.dimension(context), self._size, 2 ** (1 / self.half_life))
