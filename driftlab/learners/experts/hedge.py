import math
from dataclasses import replace
from typing import NamedTuple

from driftlab.core.component import parameter
from driftlab.core.schema import Floats
from driftlab.jit import kernel
from driftlab.learners.core.arrays import fill, zeros
from driftlab.learners.core.base import Hint, HintContext, LearnerFacts
from driftlab.learners.core.protocol import BuildContext
from driftlab.learners.experts.randomised import DrawingLearner, count_wrong, equal_weights
from driftlab.theory.experts import best_eta


class Hedge(DrawingLearner):
    """Follows one of a fixed list of experts, drawn by a weight that falls exponentially with its mistakes.

    On any sequence at all, its expected number of mistakes is close to the best expert's. It judges an expert by
    its whole past, so it is slow to notice that another has become the best.

    It draws anew after each label, so within a batch it follows one expert.
    """

    title = "Hedge"
    formula = (r"P(\hat{y} = h_i(x)) = w_i \propto e^{-\eta \, \text{mistakes}_i}",)
    citation = "Freund and Schapire (1997), Journal of Computer and System Sciences 55."
    revision = 2

    kind: str = "hedge"
    eta: float = parameter(0.1, "η: the learning rate. A mistake multiplies a weight by exp(−η).", gt=0)

    def facts(self) -> LearnerFacts:
        return replace(super().facts(), learning_rate=self.eta)

    def hints(self, stream: HintContext) -> dict[str, Hint]:
        if stream.length is None:
            return {}
        eta = rounded(best_eta(len(self.experts), stream.length))
        help = (
            f"√(8 ln N / T), which minimises the hedge bound for N = {len(self.experts)} experts after "
            f"T = {stream.length:,} examples. It guards against the worst sequence; a larger rate often does better."
        )
        return {"eta": Hint(eta, f"The bound is least at {eta:.3g}", help)}

    def weighting(self, context: BuildContext) -> "ExponentialWeights":
        return exponential_weights(context.slots, len(self.experts), self.eta)


def rounded(value: float) -> float:
    """To three digits, which fit a field and leave the bound as good as at its minimum."""
    return float(f"{value:.3g}")


def exponential_weights(slots: int, experts: int, eta: float) -> "ExponentialWeights":
    return ExponentialWeights(equal_weights(slots, experts), zeros(slots, experts), float(eta))


@kernel.state
class ExponentialWeights(NamedTuple):
    weights: Floats
    behind: Floats
    """[slot, expert]: its loss less the leader's. Weights are derived from these, since kept ones would underflow."""
    eta: float

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        if not 0 < count_wrong(x, y) < len(x):
            return
        least, whole = math.inf, 0.0
        for expert in range(len(x)):
            self.behind[slot, expert] += weight * (x[expert] != y)
            least = min(least, self.behind[slot, expert])
        for expert in range(len(x)):
            self.behind[slot, expert] -= least
            exponent = self.eta * float(self.behind[slot, expert])
            self.weights[slot, expert] = math.exp(-exponent) if exponent < 700 else 0.0
            whole += self.weights[slot, expert]
        for expert in range(len(x)):
            self.weights[slot, expert] /= whole

    def reset(self, slot: int) -> None:
        fill(self.behind[slot], 0.0)
        fill(self.weights[slot], 1 / self.weights.shape[1])

    def memory_bytes(self, slot: int) -> float:
        return 2 * self.weights[slot].nbytes
