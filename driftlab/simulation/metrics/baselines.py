"""The two baselines that kappa-T and kappa-M measure against."""

import numpy as np

from driftlab.core.schema import Flags, Floats, Integers, Labels
from driftlab.jit import kernel
from driftlab.learners.basic.majority import Majority
from driftlab.learners.basic.no_change import NoChange
from driftlab.learners.core.arrays import nonnegative
from driftlab.learners.core.protocol import BuildContext

_NO_MARKS = np.empty(0, np.int64)


class KappaBaselines:
    """They run as learners only if labels come late or not at all. Otherwise one pass over the labels does for both."""

    def __init__(self, context: BuildContext) -> None:
        self._models = () if context.immediate else (NoChange().model(context), Majority().model(context))
        self._guesses = np.zeros((2, context.slots), np.int64)
        self._counts = np.zeros((context.slots, context.classes), np.int64)
        self.mistakes = np.zeros((2, context.slots), np.int64)
        x, y = context.empty_block()
        self.advance(x, y, y, y.astype(bool))

    def advance(self, x: Floats, y: Labels, truth: Labels, scored: Flags) -> None:
        if not self._models:
            _follow(y, self._guesses, self._counts, self.mistakes)
        for model, mistakes in zip(self._models, self.mistakes, strict=False):
            wrong = (model.advance(x, y, _NO_MARKS).predictions != truth) & scored
            mistakes += np.count_nonzero(wrong) if len(wrong) == 1 else wrong.sum(axis=1)


@kernel.EntryPoint
def _follow(y: Labels, guesses: Integers, counts: Integers, mistakes: Integers) -> None:
    for repeat in range(len(y)):
        last, leader, seen = guesses[0, repeat], nonnegative(guesses[1, repeat]), counts[repeat]
        changes = upsets = 0
        for step in range(y.shape[1]):
            label = nonnegative(int(np.int64(y[repeat, step])))
            changes, upsets, last = changes + (label != last), upsets + (label != leader), label
            seen[label] += 1
            # Of classes that are level, the first leads.
            if seen[label] + (label < leader) > seen[leader]:
                leader = label
        guesses[0, repeat], guesses[1, repeat] = last, leader
        mistakes[0, repeat] += changes
        mistakes[1, repeat] += upsets
