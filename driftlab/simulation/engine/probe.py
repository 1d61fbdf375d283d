"""Estimates of the true risk from a sample that no learner learns, and the Bayes error beside them.

They go to curves and tables only. A bound's evidence holds exact risks, or none.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from driftlab.bounds.monitor import Risks
from driftlab.core.errors import InputError, SuggestedFix
from driftlab.core.schema import Floats, Labels
from driftlab.numeric.running_sums import Grid
from driftlab.session.run import Run
from driftlab.simulation.metrics.risk import BayesCurve, RiskRecorder
from driftlab.simulation.result import LearnerResult
from driftlab.streams.base import Source, StreamFacts

_POINTS = 200
_PART_BYTES = 4 << 20
# A probe cannot be interrupted.
_MOST_EXAMPLES = 20_000_000


Predictor = Callable[[Floats], Labels | None]
"""What a learner would now say of inputs given as [repeat, input]; None if it failed, or its risk is known exactly."""


class Probe:
    """Taken just before the example of each of its steps is predicted, and of a step at which a run is to pause."""

    def __init__(self, source: Source, facts: StreamFacts, run: Run, learners: Sequence[Predictor]) -> None:
        assert source.oracle is not None
        size, repeats = run.probe, run.repeats
        if size * repeats > _MOST_EXAMPLES:
            most, place = _MOST_EXAMPLES // repeats, ("run", "probe")
            reason = f"must be at most {most:,} with {repeats:,} repeats, not {size:,}"
            raise InputError(reason, place, SuggestedFix(f"Probe with {most:,} examples", place, most))
        self._oracle, self._size, self._repeats, self._learners = source.oracle, size, repeats, learners
        self._part = max(1, _PART_BYTES // (8 * repeats * (len(source.schema.features) + 2)))
        around_changes = (facts.change_steps(_POINTS // 2)[:, None] + [0, 1]).ravel()
        steps = np.union1d(Grid.for_length(source.length, _POINTS).steps, around_changes)
        self._steps = self._planned = steps[(steps > 0) & (steps <= source.length)]
        self._foreseen = facts.change_steps(source.length + 1)
        self._bayes, self._estimated, self._done = np.empty(len(self._steps)), False, 0
        self._last_bayes: BayesCurve | None = None
        self._risks = [RiskRecorder(self._steps, probe=size) for _ in learners]

    def follow(self, source: Source, facts: StreamFacts) -> None:
        """Go on with a steered source, and probe just after the changes that it adds.

        Not just before them: a live run is past that step when it is steered.
        """
        assert source.oracle is not None
        added = np.setdiff1d(facts.change_steps(source.length + 1), self._foreseen)[: 2 * _POINTS] + 1
        self._oracle, self._steps = source.oracle, np.union1d(self._planned, added[added <= source.length])
        self._bayes = np.resize(self._bayes, len(self._steps))
        for recorder in self._risks:
            recorder.replan(self._steps)

    @property
    def next_step(self) -> int:
        return int(self._steps[self._done])

    def move_on(self) -> None:
        """Forget what was measured at a step that is not one of its own."""
        self._last_bayes = None
        for recorder in self._risks:
            recorder.last = None

    def bayes(self) -> BayesCurve:
        steps, values = self._steps[: self._done], self._bayes[: self._done]
        if last := self._last_bayes:
            steps, values = np.append(steps, last.steps), np.append(values, last.values)
        return BayesCurve(steps, values, self._estimated or bool(last and last.estimated))

    def with_estimates(self, learners: tuple[LearnerResult, ...]) -> tuple[LearnerResult, ...]:
        pairs = zip(learners, self._risks, strict=True)
        return tuple(trace if trace.risk.known else replace(trace, risk=own.curve()) for trace, own in pairs)

    def measure(self, step: int) -> None:
        mistakes = {index: np.zeros(self._repeats) for index in range(len(self._learners))}
        for start in range(0, self._size, self._part):
            x, y = self._oracle.sample(step, start, min(self._part, self._size - start))
            guesses = {index: self._learners[index](x) for index in mistakes}
            mistakes = {i: mistakes[i] + (own != y).sum(axis=1) for i, own in guesses.items() if own is not None}
            if not mistakes:
                break
        for index, recorder in enumerate(self._risks):
            risks = mistakes.get(index, np.full(self._repeats, np.nan))[:, None] / self._size
            recorder.record(Risks(np.array([step]), risks, np.full_like(risks, np.nan)))
        bayes, estimated = self._oracle.bayes_error(step)
        if step < self.next_step:
            self._last_bayes = BayesCurve(np.array([step]), np.array([bayes]), estimated)
            return
        self._bayes[self._done] = bayes
        self._estimated |= estimated
        self._done += 1


def probe_warnings(run: Run, source: Source) -> tuple[str, ...]:
    if run.probe and source.oracle is None:
        return ("The probe is left out, since only a generator can draw fresh examples.",)
    return ()
