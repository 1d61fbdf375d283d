"""The step that every gradient learner takes, and the losses that it takes it on."""

import math
from typing import NamedTuple

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers
from driftlab.jit import kernel
from driftlab.learners.core.arrays import fill, softmax, zeros
from driftlab.learners.core.base import Learner
from driftlab.learners.core.protocol import BuildContext

RATE_HELP = "η: the length of a step, for an example of weight 1."
STEP_FORMULA = r"w \leftarrow \frac{w}{1 + s \lambda} - s \, \nabla \ell, \quad s = \min(\eta \, t^{-p}, \; 2 / %s)"


class GradientLearner(Learner):
    group = "Gradient"

    rate: float = parameter(0.02, RATE_HELP, gt=0, le=1000)
    rate_decay: float = parameter(
        0.0,
        "p: step number t is shortened by the factor t to this power. With 0 the step is constant, and follows "
        "drift. With 0.5 it settles on a fixed target, given a higher rate to start from.",
        ge=0,
        le=1,
    )
    l2: float = parameter(1e-4, "λ: how strongly weights other than the biases are pulled towards 0.", ge=0, le=1000)

    def descent(self, context: BuildContext) -> "Descent":
        return Descent(self.rate, self.rate_decay, self.l2, zeros(context.slots, dtype=np.int64))


@kernel.state
class Descent(NamedTuple):
    rate: float
    rate_decay: float
    l2: float
    steps_taken: Integers

    def next_stride(self, slot: int, weight: float, sensitivity: float) -> float:
        """The length of the next step. ``sensitivity`` is how far a step of 1 moves the scores, per unit of slope.

        The log loss curves by at most a half, so up to the limit a step lowers it, whatever the weight or the input.
        """
        self.steps_taken[slot] += 1
        stride = self.rate * weight
        if self.rate_decay > 0:
            stride *= float(self.steps_taken[slot]) ** -self.rate_decay
        return stride if stride * sensitivity <= 2 else 2 / sensitivity

    def move_unit(self, weights: Floats, slope: float, inputs: Floats, stride: float) -> None:
        """The update rule, for one unit whose gradient is ``slope * inputs``. Its last weight is its bias."""
        kept, push, last = 1 / (1 + stride * self.l2), stride * slope, len(inputs) - 1
        for index in range(last):
            weights[index] = kept * weights[index] - push * inputs[index]
        weights[last] -= push * inputs[last]

    def reset(self, slot: int) -> None:
        self.steps_taken[slot] = 0


@kernel.inlined
def log_loss_slopes(scores: Floats, y: int) -> None:
    """Replace each class's score with the derivative of the loss by it."""
    softmax(scores)
    scores[y] -= 1


@kernel.inlined
def hinge_slopes(scores: Floats, y: int) -> None:
    """The same for the margin of the true class over its best rival."""
    rival, rival_score = y, -math.inf
    for label in range(len(scores)):
        if label != y and scores[label] > rival_score:
            rival, rival_score = label, scores[label]
    short = scores[y] - rival_score < 1
    fill(scores, 0.0)
    if short:
        scores[y], scores[rival] = -1.0, 1.0


@kernel.inlined
def dot(one: Floats, other: Floats) -> float:
    result = 0.0
    for index in range(len(one)):
        result += one[index] * other[index]
    return result
