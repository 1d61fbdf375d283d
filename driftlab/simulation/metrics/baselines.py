"""The no-change and majority baselines, which kappa-T and kappa-M measure against."""

import numpy as np

from driftlab.core.schema import Flags, Floats, Integers, Labels
from driftlab.jit import kernel
from driftlab.learners.basic.majority import Majority
from driftlab.learners.basic.no_change import NoChange
from driftlab.learners.core.arrays import nonnegative
from driftlab.learners.core.protocol import BuildContext

_NO_STEPS = np.empty(0, np.int64)


class KappaBaselines:
    """Both baselines' mistakes. They run as learners only if labels are delayed or missing; else one pass suffices."""

    def __init__(self, context: BuildContext) -> None:
        self._models = () if context.immediate else (NoChange().model(context), Majority().model(context))
        self._predictions = np.zeros((2, context.slots), np.int64)
        self._counts = np.zeros((context.slots, context.classes), np.int64)
        self.mistakes = np.zeros((2, context.slots), np.int64)
        x, y = context.empty_block()
        self.advance(x, y, y, y.astype(bool))

    def advance(self, x: Floats, y: Labels, truth: Labels, scored: Flags) -> None:
        if not self._models:
            _count_mistakes(y, self._predictions, self._counts, self.mistakes)
        for model, mistakes in zip(self._models, self.mistakes, strict=False):
            wrong = (model.advance(x, y, _NO_STEPS).predictions != truth) & scored
            mistakes += np.count_nonzero(wrong) if len(wrong) == 1 else wrong.sum(axis=1)


@kernel.EntryPoint
def _count_mistakes(y: Labels, predictions: Integers, counts: Integers, mistakes: Integers) -> None:
    for repeat in range(len(y)):
        last, majority, seen = predictions[0, repeat], nonnegative(predictions[1, repeat]), counts[repeat]
        no_change_mistakes = majority_mistakes = 0
        for step in range(y.shape[1]):
            label = nonnegative(int(np.int64(y[repeat, step])))
            no_change_mistakes += label != last
            majority_mistakes += label != majority
            last = label
            seen[label] += 1
            # A tie goes to the first class.
            if seen[label] + (label < majority) > seen[majority]:
                majority = label
        predictions[0, repeat], predictions[1, repeat] = last, majority
        mistakes[0, repeat] += no_change_mistakes
        mistakes[1, repeat] += majority_mistakes
