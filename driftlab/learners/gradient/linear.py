"""A weight vector for each class, and two of the ways to fit them."""

import math
from typing import NamedTuple, Protocol

from driftlab.core.component import parameter
from driftlab.core.schema import Floats
from driftlab.jit import kernel
from driftlab.learners.core.protocol import UNLIMITED, BuildContext, StoredExamples, note, stored_examples
from driftlab.learners.gradient.descent import (
    RATE_HELP,
    STEP_FORMULA,
    Descent,
    GradientLearner,
    dot,
    hinge_slopes,
    log_loss_slopes,
)
from driftlab.learners.gradient.idbd import IDBD_FORMULA, adapted_steps
from driftlab.learners.gradient.perceptron import PerceptronState, hyperplanes

LOG_LOSS_FORMULA = r"\ell = -\ln \frac{\exp(w_y \cdot x)}{\sum_c \exp(w_c \cdot x)}"


class Logistic(GradientLearner):
    """Logistic regression, which takes one step down the gradient of the log loss for each example.

    Numeric features are standardised as they arrive, a nominal one is an input for each category, and a missing
    value is 0. An example's weight multiplies the step, up to a limit at which it cannot overshoot.

    With a meta rate, each weight has a step of its own, which starts at the rate and is adapted by IDBD: it grows
    while the weight keeps moving one way, and shrinks while it goes to and fro.
    """

    title = "Logistic regression"
    formula = (LOG_LOSS_FORMULA, STEP_FORMULA % r"\|x\|^2", IDBD_FORMULA)
    citation = "Robbins and Monro (1951), Annals of Mathematical Statistics 22. IDBD: Sutton (1992), AAAI."

    kind: str = "logistic"
    meta_rate: float = parameter(0.0, "μ: how fast IDBD adapts the steps. With 0 it is off.", ge=0, le=1000)

    def build(self, context: BuildContext) -> "LinearState":
        linear, descent = hyperplanes(context), self.descent(context)
        if self.meta_rate:
            return LinearState(linear, adapted_steps(linear, descent, self.meta_rate))
        return LinearState(linear, Sgd(descent, hinge=False))


class LinearSvm(GradientLearner):
    """A linear support vector machine, which steps down the gradient of the hinge loss for each example.

    The true class must beat its best rival by a margin of 1. Inputs and steps are those of logistic regression.
    Its probabilities are a softmax of the scores, and are not calibrated.
    """

    title = "Linear SVM"
    formula = (r"\ell = \max(0, \; 1 - w_y \cdot x + \max_{c \neq y} w_c \cdot x)", STEP_FORMULA % r"\|x\|^2")
    citation = "Crammer and Singer (2001), Journal of Machine Learning Research 2."

    kind: str = "linear-svm"
    rate: float = parameter(0.01, RATE_HELP, gt=0, le=1000)

    def build(self, context: BuildContext) -> "LinearState":
        return LinearState(hyperplanes(context), Sgd(self.descent(context), hinge=True))


class Optimiser(Protocol):
    """It may also define ``note`` and ``stored_examples``."""

    def improve_planes(self, linear: PerceptronState, slot: int, x: Floats, y: int, weight: float) -> None:
        """Learn an example that the planes have just scored, and add it to their inputs' moments."""

    def reset(self, slot: int) -> None: ...

    def stored_count(self, slot: int) -> float: ...

    def free_capacity(self) -> int: ...

    def memory_bytes(self, slot: int) -> float: ...


@kernel.state
class Sgd(NamedTuple):
    descent: Descent
    hinge: bool

    def improve_planes(self, linear: PerceptronState, slot: int, x: Floats, y: int, weight: float) -> None:
        slopes, vector = linear.scores, linear.inputs.vector
        if self.hinge:
            hinge_slopes(slopes, y)
        else:
            log_loss_slopes(slopes, y)
        stride = self.descent.next_stride(slot, weight, dot(vector, vector))
        for label in range(len(slopes)):
            self.descent.move_unit(linear.weights[slot, label], slopes[label], vector, stride)
        linear.inputs.observe_clipped(slot, x)

    def reset(self, slot: int) -> None:
        self.descent.reset(slot)

    def stored_count(self, slot: int) -> float:
        return math.nan

    def free_capacity(self) -> int:
        return UNLIMITED

    def memory_bytes(self, slot: int) -> float:
        return self.descent.steps_taken.itemsize


@kernel.state
class LinearState(NamedTuple):
    linear: PerceptronState
    optimiser: Optimiser

    def predict(self, slot: int, x: Floats) -> int:
        return self.linear.predict(slot, x)

    def probabilities(self, slot: int, x: Floats, out: Floats) -> bool:
        return self.linear.probabilities(slot, x, out)

    def step(self, slot: int, x: Floats, y: int, weight: float) -> int:
        guess = self.linear.predict(slot, x)
        self.linear.known.add_class(slot, y)
        self.optimiser.improve_planes(self.linear, slot, x, y, weight)
        return guess

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self.step(slot, x, y, weight)

    def reset(self, slot: int) -> None:
        self.linear.reset(slot)
        self.optimiser.reset(slot)

    def list_breakpoints(self, slot: int, found: Floats, count: int) -> int:
        return self.linear.list_breakpoints(slot, found, count)

    def list_weights(self, slot: int, found: Floats) -> int:
        return self.linear.list_weights(slot, found)

    def stored_count(self, slot: int) -> float:
        return self.optimiser.stored_count(slot)

    def free_capacity(self) -> int:
        return self.optimiser.free_capacity()

    def note(self) -> str:
        return note(self.optimiser)

    def stored_examples(self, slot: int, limit: int) -> StoredExamples | None:
        return stored_examples(self.optimiser, slot, limit)

    def memory_bytes(self, slot: int) -> float:
        return self.linear.memory_bytes(slot) + self.optimiser.memory_bytes(slot)
