"""Incremental delta-bar-delta (Sutton 1992): each weight's step is itself learned by gradient descent.

This is the form for the log loss of Sutton, Koop and Silver (2007). Beyond it: there may be many classes, a step
changes by at most a factor of e at a time, and all steps are cut together to the limit of ``Descent``.
"""

import math
from typing import NamedTuple

from driftlab.core.schema import Floats
from driftlab.jit import kernel
from driftlab.learners.core.arrays import fill, zeros
from driftlab.learners.core.protocol import UNLIMITED
from driftlab.learners.gradient.descent import Descent, log_loss_slopes
from driftlab.learners.gradient.perceptron import PerceptronState

IDBD_FORMULA = (
    r"\text{IDBD: } \ln s_i \leftarrow \ln s_i - \mu \, h_i \, \partial_i \ell, \quad "
    r"h_i \leftarrow h_i \max(0, 1 - s_i \, \partial_i^2 \ell) - s_i \, \partial_i \ell"
)
# A step that has all but vanished leaves no trace, and so could never grow again.
_SHORTEST, _LONGEST = 1e-6, 2.0


@kernel.state
class Idbd(NamedTuple):
    descent: Descent
    meta_rate: float
    step_gains: Floats
    """[slot, class, input]: each weight's step, as a multiple of the rate."""
    step_traces: Floats
    """Likewise: the derivative of the weight by the logarithm of its step."""

    def improve_planes(self, linear: PerceptronState, slot: int, x: Floats, y: int, weight: float) -> None:
        slopes, vector, rate = linear.scores, linear.inputs.vector, self.descent.rate
        gains, traces, weights = self.step_gains[slot], self.step_traces[slot], linear.weights[slot]
        log_loss_slopes(slopes, y)
        sensitivity, classes = 0.0, linear.known.known_counts[slot]
        for label in range(len(slopes)):
            reach = 0.0
            for index in range(len(vector)):
                change = -self.meta_rate * weight * slopes[label] * vector[index] * traces[label, index]
                gain = gains[label, index] * math.exp(min(max(change, -1.0), 1.0))
                gains[label, index] = min(max(gain, _SHORTEST / rate), _LONGEST / rate)
                reach += gains[label, index] * vector[index] * vector[index]
            sensitivity = max(sensitivity, reach + linear.known.score_mask[slot, label])

        stride = self.descent.next_stride(slot, weight, sensitivity)
        for label in range(len(slopes)):
            share = slopes[label] + (label == y)
            # The other classes' weights move too. For two classes, this factor accounts for that exactly.
            curvature = share * (1 - share) * classes / max(classes - 1, 1)
            for index in range(len(vector)):
                own = stride * gains[label, index]
                kept = 1 / (1 + own * self.descent.l2) if index < len(vector) - 1 else 1.0
                push = own * slopes[label] * vector[index]
                weights[label, index] = kept * weights[label, index] - push
                fading = max(kept - own * curvature * vector[index] * vector[index], 0.0)
                traces[label, index] = fading * traces[label, index] - push
        linear.inputs.observe_clipped(slot, x)

    def reset(self, slot: int) -> None:
        self.descent.reset(slot)
        fill(self.step_gains[slot], 1.0)
        fill(self.step_traces[slot], 0.0)

    def stored_count(self, slot: int) -> float:
        return math.nan

    def free_capacity(self) -> int:
        return UNLIMITED

    def memory_bytes(self, slot: int) -> float:
        return self.descent.steps_taken.itemsize + 2 * self.step_gains[slot].nbytes


def adapted_steps(linear: PerceptronState, descent: Descent, meta_rate: float) -> Idbd:
    return Idbd(descent, meta_rate, zeros(*linear.weights.shape) + 1, zeros(*linear.weights.shape))
