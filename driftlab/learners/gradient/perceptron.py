from typing import NamedTuple

from driftlab.core.component import parameter
from driftlab.core.schema import Floats
from driftlab.jit import kernel
from driftlab.learners.core.arrays import append, append_rows, argmax, fill, softmax, zeros
from driftlab.learners.core.base import Learner
from driftlab.learners.core.encoder import Encoder, encoder
from driftlab.learners.core.known_classes import KnownClasses, known_classes
from driftlab.learners.core.protocol import BuildContext


class Perceptron(Learner):
    """A linear model that changes only when it is wrong.

    Each class has a weight vector. After a mistake the input is added to the true class's vector and taken
    from the predicted one's. The weights start at zero, so a learning rate would change nothing. A nominal
    feature is one input a category, and a missing value is 0.
    """

    title = "Perceptron"
    group = "Single models"
    formula = (
        r"\hat{y} = \operatorname{argmax}_c \; w_c \cdot x",
        r"w_y \leftarrow w_y + x, \quad w_{\hat{y}} \leftarrow w_{\hat{y}} - x",
    )
    citation = "Rosenblatt (1958), Psychological Review 65."

    kind: str = "perceptron"
    standardise: bool = parameter(
        True, "Scale each numeric feature by its running mean and deviation, to at most 10 deviations."
    )

    def build(self, context: BuildContext) -> "PerceptronState":
        return hyperplanes(context, self.standardise)


@kernel.state
class PerceptronState(NamedTuple):
    inputs: Encoder
    known: KnownClasses
    weights: Floats
    """[slot, class, input]"""
    scores: Floats

    def predict(self, slot: int, x: Floats) -> int:
        self.score(slot, x, self.scores)
        return argmax(self.scores)

    def probabilities(self, slot: int, x: Floats, out: Floats) -> bool:
        """A softmax of the scores, which ranks examples by their margin but is not calibrated."""
        self.score(slot, x, out)
        return softmax(out)

    def score(self, slot: int, x: Floats, out: Floats) -> None:
        self.inputs.encode(slot, x)
        vector = self.inputs.vector
        for label in range(len(out)):
            score = self.known.score_mask[slot, label]
            for index in range(len(vector)):
                score += self.weights[slot, label, index] * vector[index]
            out[label] = score

    def step(self, slot: int, x: Floats, y: int, weight: float) -> int:
        guess = self.predict(slot, x)
        if guess != y:
            self.known.add_class(slot, y)
            for index in range(len(self.inputs.vector)):
                self.weights[slot, y, index] += weight * self.inputs.vector[index]
                self.weights[slot, guess, index] -= weight * self.inputs.vector[index]
        self.inputs.observe(slot, x, weight)
        return guess

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self.step(slot, x, y, weight)

    def reset(self, slot: int) -> None:
        self.inputs.reset(slot)
        self.known.reset(slot)
        fill(self.weights[slot], 0.0)

    def list_breakpoints(self, slot: int, found: Floats, count: int) -> int:
        weights = self.weights[slot]
        for one in range(len(weights)):
            for other in range(one):
                slope = weights[one, 0] - weights[other, 0]
                if slope != 0:
                    level = (weights[other, -1] - weights[one, -1]) / slope
                    count = append(found, count, self.inputs.decode(slot, 0, level))
        return count

    def list_weights(self, slot: int, found: Floats) -> int:
        return append_rows(found, 0, self.weights[slot])

    def memory_bytes(self, slot: int) -> float:
        return self.weights[slot].nbytes + self.inputs.moments[slot].nbytes


def hyperplanes(context: BuildContext, standardise: bool = True) -> PerceptronState:
    inputs = encoder(context, standardise)
    weights = zeros(context.slots, context.classes, len(inputs.vector))
    return PerceptronState(inputs, known_classes(context), weights, zeros(context.classes))
