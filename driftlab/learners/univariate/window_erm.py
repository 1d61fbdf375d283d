from driftlab.core.component import parameter
from driftlab.learners.core.base import Hint, HintContext, LearnerFacts, MemoryNeed
from driftlab.learners.core.protocol import BuildContext
from driftlab.learners.univariate.base import LARGEST_WINDOW, LineLearner
from driftlab.learners.univariate.incremental_erm import ErmState, minimisers
from driftlab.theory.drift import window_drift_best_k


class WindowErm(LineLearner):
    """Predicts with a function of its class that makes the fewest errors on the last examples.

    The minimum is exact, with noise or without. A long window averages noise away, and a short one follows drift.
    """

    title = "Window ERM"
    formula = (r"h_t = \operatorname{argmin}_h \sum_{i = t - k}^{t - 1} [h(x_i) \neq y_i]",)
    citation = "Helmbold and Long (1994), Machine Learning 14; Bartlett (1992), COLT, Theorem 20."

    kind: str = "window-erm"
    size: int = parameter(100, "k: the length of the window.", unit="examples", ge=1, le=LARGEST_WINDOW)

    def facts(self) -> LearnerFacts:
        return LearnerFacts(
            stores="examples", window=self.size, dimension=self.d, consistent=True, in_class=True, minimises_error=True
        )

    def hints(self, stream: HintContext) -> dict[str, Hint]:
        d, longest = self.d or stream.dimension, min((stream.length or 0) - 1, LARGEST_WINDOW)
        if stream.gamma is None or d is None or longest < d:
            return {}
        best = int(window_drift_best_k(d, stream.gamma, stream.delta, longest))
        text = f"The bound is least at {best:,}" + (", the whole run" if best == longest else "")
        help = (
            f"The window that minimises the window-drift bound at d = {d}, γ = {stream.gamma:.3g} and "
            f"δ = {stream.delta:g}. It is no recommendation: the window that does best is often far shorter."
        )
        return {"size": Hint(best, text, help)}

    def memory_need(self, length: int, batch: int, features: int) -> MemoryNeed:
        return MemoryNeed(examples=self.size)

    def build(self, context: BuildContext) -> ErmState:
        return minimisers(context, self.dimension(context), self.size)
