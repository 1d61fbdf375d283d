from driftlab.core.component import parameter
from driftlab.learners.core.base import LearnerFacts
from driftlab.learners.core.protocol import BuildContext
from driftlab.learners.univariate.base import LARGEST_WINDOW, LineLearner
from driftlab.learners.univariate.neighbours import NeighbourLabelState, neighbours


class Consistent(LineLearner):
    """Predicts with a function of its class that fits every stored example, changing halfway between neighbours.

    Beyond the paper: when noise or a moving target leaves no such function, it forgets its oldest examples until
    there is one.
    """

    title = "Consistent hypothesis"
    formula = (r"h(x_i) = y_i \text{ for all } i",)
    citation = "Bartlett (1992), Learning with a slowly changing distribution, COLT, Theorem 17."

    kind: str = "consistent"
    size: int = parameter(10**6, "The most that it keeps.", unit="examples", ge=1, le=LARGEST_WINDOW)

    def facts(self) -> LearnerFacts:
        return LearnerFacts(stores="examples", window=self.size, dimension=self.d, consistent=True, in_class=True)

    def build(self, context: BuildContext) -> NeighbourLabelState:
        return neighbours(context, self.size, nearest=True, most_changes=self.dimension(context))
