from typing import NamedTuple

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers
from driftlab.jit import kernel
from driftlab.learners.core.arrays import fill, zeros
from driftlab.learners.core.base import LearnerFacts, MemoryNeed
from driftlab.learners.core.protocol import BuildContext, StoredExamples
from driftlab.learners.core.ring_buffer import MAX_BUFFER_SIZE, RingBuffer, create_ring_buffer
from driftlab.learners.gradient.descent import STEP_FORMULA, Descent, GradientLearner, dot, log_loss_slopes
from driftlab.learners.gradient.linear import LOG_LOSS_FORMULA, LinearState
from driftlab.learners.gradient.perceptron import PerceptronState, hyperplanes


class BatchGradient(GradientLearner):
    """Logistic regression that stores its examples and steps down the gradient of their mean loss.

    It is here to be compared with stochastic gradient. A step is free of noise, but costs a pass over everything
    stored, so a run's time grows with the square of its length. Old examples count as much as new ones. It steps
    after each example of the first period, and then once a period. When the store is full, the oldest go.
    """

    title = "Batch gradient descent"
    formula = (
        LOG_LOSS_FORMULA + r", \text{ averaged over the store}",
        STEP_FORMULA % r"\operatorname{mean} \|x\|^2",
    )

    kind: str = "batch-gradient"
    rate: float = parameter(1.0, "η: the length of a step.", gt=0, le=1000)
    period: int = parameter(20, "How often it takes a step.", unit="examples", ge=1, le=10**4)
    size: int = parameter(100_000, "The most that it stores.", unit="examples", ge=1, le=MAX_BUFFER_SIZE)

    def facts(self) -> LearnerFacts:
        return LearnerFacts(stores="examples")

    def gradient_counts(self, examples: int) -> Integers:
        """How many gradients of a single example it has worked out, after each of so many lessons."""
        seen = np.arange(1, examples + 1)
        return np.cumsum(np.minimum(seen, self.size) * ((seen < self.period) | (seen % self.period == 0)))

    def memory_need(self, length: int, batch: int, features: int) -> MemoryNeed:
        return MemoryNeed(examples=self.size)

    def build(self, context: BuildContext) -> LinearState:
        linear = hyperplanes(context)
        gradient = zeros(*linear.weights.shape[1:])
        return LinearState(
            linear, FullBatch(self.descent(context), create_ring_buffer(context, self.size), gradient, self.period)
        )


@kernel.state
class FullBatch(NamedTuple):
    descent: Descent
    shelf: RingBuffer
    gradient: Floats
    """Scratch space, as [class, input]."""
    period: int

    def improve_planes(self, linear: PerceptronState, slot: int, x: Floats, y: int, weight: float) -> None:
        self.shelf.push(slot, x, y, weight)
        linear.inputs.observe_clipped(slot, x)
        if self.shelf.arrived[slot] < self.period or self.shelf.arrived[slot] % self.period == 0:
            _take_full_step(self, linear, slot)

    def reset(self, slot: int) -> None:
        self.descent.reset(slot)
        self.shelf.reset(slot)

    def stored_count(self, slot: int) -> float:
        return float(self.shelf.held(slot))

    def free_capacity(self) -> int:
        return self.shelf.free_capacity()

    def note(self) -> str:
        return f"It kept only its latest {self.shelf.size:,} examples" if self.shelf.oldest.any() else ""

    def stored_examples(self, slot: int, limit: int) -> StoredExamples:
        return self.shelf.stored_examples(slot, limit)

    def memory_bytes(self, slot: int) -> float:
        return self.shelf.memory_bytes(slot)


@kernel.noinline
def _take_full_step(optimiser: FullBatch, linear: PerceptronState, slot: int) -> None:
    kept, gradient, slopes, vector = optimiser.shelf, optimiser.gradient, linear.scores, linear.inputs.vector
    fill(gradient, 0.0)
    mass = squares = 0.0
    for place in range(kept.held(slot)):
        weight = kept.weights[slot, place]
        linear.score(slot, kept.inputs[slot, place], slopes)
        log_loss_slopes(slopes, kept.labels[slot, place])
        mass += weight
        squares += weight * dot(vector, vector)
        for label in range(len(slopes)):
            for index in range(len(vector)):
                gradient[label, index] += weight * slopes[label] * vector[index]
    stride = optimiser.descent.next_stride(slot, 1.0, squares / mass)
    for label in range(len(slopes)):
        optimiser.descent.move_unit(linear.weights[slot, label], 1 / mass, gradient[label], stride)
