"""Incremental delta-bar-delta (Sutton 1992): each weight's step size is itself learned by gradient descent.

This is the form for the log loss of Sutton, Koop and Silver (2007). Beyond the paper: there may be many classes, a
step size changes by at most a factor of e at a time, and all are scaled down together to the limit of ``Descent``.
"""

import math
from typing import NamedTuple

from driftlab.core.schema import Floats
from driftlab.jit import kernel
from driftlab.learners.core.arrays import fill
from driftlab.learners.gradient.descent import Descent, log_loss_gradient
from driftlab.learners.gradient.perceptron import PerceptronState

IDBD_FORMULA = (
    r"\text{IDBD: } \ln s_i \leftarrow \ln s_i - \mu \, h_i \, \partial_i \ell, \quad "
    r"h_i \leftarrow h_i \max(0, 1 - s_i \, \partial_i^2 \ell) - s_i \, \partial_i \ell"
)
# A step size near 0 would make the trace h vanish, and so could never grow again.
_MIN_STEP, _MAX_STEP = 1e-6, 2.0


@kernel.state
class Idbd(NamedTuple):
    descent: Descent
    meta_rate: float
    step_gains: Floats
    """[slot, class, input]: each weight's step size, as a multiple of the learning rate."""
    step_traces: Floats
    """[slot, class, input]: h, the derivative of the weight with respect to the logarithm of its step size."""

    def update_weights(self, linear: PerceptronState, slot: int, y: int, weight: float) -> None:
        gradient, vector, rate = linear.scores, linear.encoder.vector, self.descent.rate
        gains, traces, weights = self.step_gains[slot], self.step_traces[slot], linear.weights[slot]
        log_loss_gradient(gradient, y)
        sensitivity, classes = 0.0, linear.known.known_counts[slot]
        for label in range(len(gradient)):
            class_sensitivity = 0.0
            for index in range(len(vector)):
                change = -self.meta_rate * weight * gradient[label] * vector[index] * traces[label, index]
                gain = gains[label, index] * math.exp(min(max(change, -1.0), 1.0))
                gains[label, index] = min(max(gain, _MIN_STEP / rate), _MAX_STEP / rate)
                class_sensitivity += gains[label, index] * vector[index] * vector[index]
            sensitivity = max(sensitivity, class_sensitivity + linear.known.score_mask[slot, label])

        step_size = self.descent.next_step_size(slot, weight, sensitivity)
        for label in range(len(gradient)):
            probability = gradient[label] + (label == y)
            # The other classes' weights move too. For two classes, this factor accounts for that exactly.
            curvature = probability * (1 - probability) * classes / max(classes - 1, 1)
            for index in range(len(vector)):
                own_step = step_size * gains[label, index]
                shrink = 1 / (1 + own_step * self.descent.l2) if index < len(vector) - 1 else 1.0
                delta = own_step * gradient[label] * vector[index]
                weights[label, index] = shrink * weights[label, index] - delta
                trace_decay = max(shrink - own_step * curvature * vector[index] * vector[index], 0.0)
                traces[label, index] = trace_decay * traces[label, index] - delta

    def reset(self, slot: int) -> None:
        self.descent.reset(slot)
        fill(self.step_gains[slot], 1.0)
        fill(self.step_traces[slot], 0.0)

    def memory_bytes(self, slot: int) -> float:
        return self.descent.step_counts.itemsize + 2 * self.step_gains[slot].nbytes
