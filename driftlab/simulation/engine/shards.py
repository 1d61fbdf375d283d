"""One learner's models. Each has some of the repeats, so that they can run on as many cores."""

import functools
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from driftlab.bounds.monitor import Risks
from driftlab.core.schema import Floats, Integers, Labels
from driftlab.learners.core.base import Learner
from driftlab.learners.core.event_clock import event_clock
from driftlab.learners.core.protocol import BlockLearner, BlockOutput, BuildContext, note
from driftlab.numeric.distributions import DistributionsAt
from driftlab.numeric.running_sums import Grid
from driftlab.simulation.engine.block_size import work_clock
from driftlab.simulation.engine.thread_pool import ThreadPool
from driftlab.simulation.metrics.exact_risk import ExactRiskMeter
from driftlab.streams.base import Stream


def divisible(learner: Learner) -> bool:
    """Not if it works on chunks or batches in Python, or has a stream of its own, which it opens for all repeats."""
    parts = [part for _, part in learner.tree()]
    borrows = any(isinstance(value, Stream) for part in parts for _, value in part)
    return not (borrows or any(part.facts().chunked or part.facts().looks_ahead for part in parts))


class RepeatShards:
    """A repeat's chance comes from its own key, so the result does not depend on how they are shared out."""

    def __init__(self, build: Callable[[BuildContext], BlockLearner], context: BuildContext, size: int) -> None:
        size = min(size, context.slots)
        self._shares = [slice(*ends) for ends in pairwise(context.slots * index // size for index in range(size + 1))]
        self.models = [build(replace(context, keys=context.keys[share], clock=event_clock())) for share in self._shares]
        self.seconds = 0.0
        self._examiners: list[ExactRiskMeter] = []
        self._position = 0

    def examine(self, truth: DistributionsAt, grid: Grid, every_step: bool) -> Integers:
        """Measure the exact risk from now on, and return the steps at which it is recorded."""
        pairs = zip(self.models, self._shares, strict=True)
        self._examiners = [ExactRiskMeter(truth, model, share, grid, every_step) for model, share in pairs]
        return self._examiners[0].steps

    def advance(self, x: Floats, y: Labels, record_at: Integers, crew: ThreadPool) -> tuple[BlockOutput, Risks | None]:
        tasks = [functools.partial(self._advance, index, x, y, record_at) for index in range(len(self.models))]
        outcomes, risks, seconds = zip(*crew.do(tasks), strict=True)
        self._position += y.shape[1]
        # An empty block only compiles.
        self.seconds += sum(seconds) if y.shape[1] else 0
        if len(tasks) == 1:
            return outcomes[0], risks[0]
        return _stacked(outcomes, "members"), risks[0] and _stacked(risks, "steps")

    def predict(self, x: Floats) -> Labels:
        return np.concatenate([model.predict(x[share]) for model, share in zip(self.models, self._shares, strict=True)])

    def note(self) -> str:
        return next(filter(None, map(note, self.models)), "")

    def _advance(
        self, index: int, x: Floats, y: Labels, record_at: Integers
    ) -> tuple[BlockOutput, Risks | None, float]:
        model, share = self.models[index], self._shares[index]
        clock = work_clock(model.compiled)
        began = clock()
        if self._examiners:
            return *self._examiners[index].advance(self._position, x[share], y[share], record_at), clock() - began
        return model.advance(x[share], y[share], record_at), None, clock() - began


def _stacked(parts: tuple[Any, ...], common: str) -> Any:
    """One record of all repeats. Every field but the one in common has them as its last axis but one."""
    first = parts[0]
    names = [name for name in first._fields if name != common and getattr(first, name) is not None]
    return first._replace(**{name: np.concatenate([getattr(part, name) for part in parts], -2) for name in names})
