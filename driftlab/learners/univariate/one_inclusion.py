from typing import Literal

from driftlab.core.component import parameter
from driftlab.learners.core.base import LearnerFacts
from driftlab.learners.core.protocol import BuildContext, LearnerState
from driftlab.learners.univariate.base import LARGEST_WINDOW, LineLearner
from driftlab.learners.univariate.neighbours import neighbours
from driftlab.learners.univariate.one_inclusion_table import GRAPH_WINDOW, graph_windows


class OneInclusion(LineLearner):
    """The strategy behind Bartlett's best bound: of any sample, at most d points are mistakes when they come last.

    For thresholds and unions of intervals it has a closed form, whatever d is: copy the label of the nearest stored
    example at or left of the query, and predict 0 if there is none.

    The graph method follows the general construction instead. It lists the class's labellings of the stored points
    and the query, joins those that differ at one point, and orients the edges so that at most d leave any. It keeps
    11 examples at most. Where no labelling fits them it says so in the results, and copies from the left.
    """

    title = "One-inclusion"
    formula = (r"\hat{y} = y_j, \quad x_j = \max \{ x_i : x_i \leq x \}",)
    citation = "Haussler, Littlestone and Warmuth (1990), Predicting {0,1}-functions on randomly drawn points."

    kind: str = "one-inclusion"
    method: Literal["closed-form", "graph"] = parameter("closed-form", "How the edges get their direction.")
    size: int = parameter(10**6, "The most that it keeps.", unit="examples", ge=1, le=LARGEST_WINDOW)

    @property
    def needs_dimension(self) -> bool:
        return self.method == "graph"

    def facts(self) -> LearnerFacts:
        closed = self.method == "closed-form"
        window = self.size if closed else min(self.size, GRAPH_WINDOW)
        return LearnerFacts(
            stores="examples" if closed else "", window=window, dimension=self.d, one_inclusion=True, consistent=closed
        )

    def build(self, context: BuildContext) -> LearnerState:
        if self.method == "graph":
            return graph_windows(context, self.dimension(context), min(self.size, GRAPH_WINDOW))
        return neighbours(context, self.size, nearest=False)
