"""The alarms and known changes of a run, and the periods to compare around each."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from driftlab.core.errors import InputError
from driftlab.core.schema import Floats
from driftlab.diagnosis.sample import MIN_PERIOD_LENGTH, Period, Periods
from driftlab.simulation.result import RunData
from driftlab.streams.base import StreamFacts

USUAL = 2000
"""The length of a period, where there is room."""
MOST_LISTED = 500

_ENOUGH = 300
"""A period reaches past a neighbouring alarm rather than be shorter."""
_NEIGHBOURS = 20
_CLEAR = 10.0
"""A gain in log likelihood that chance seldom gives, wherever the cut is put."""
_LONGEST_DELAY = 10_000


class ChangePoint(NamedTuple):
    step: int
    learner: int | None = None
    """Whose alarm it is. None for a change that the stream is known to make."""


def list_alarms(result: RunData) -> list[ChangePoint]:
    """Those of the first repeat, of all learners, in order of time."""
    learners = enumerate(result.learners)
    return sorted(
        ChangePoint(step, index) for index, one in learners if one.alarms for step in one.alarms.alarms.tolist()
    )


def list_change_points(result: RunData) -> list[ChangePoint]:
    """The first known changes, and then the first alarms."""
    return [*map(ChangePoint, result.facts.drifts[:MOST_LISTED]), *list_alarms(result)[:MOST_LISTED]]


def periods_around(result: RunData, occasion: ChangePoint) -> Periods:
    if occasion.learner is None:
        return periods_around_drift(result.facts, occasion.step, result.length)
    # An alarm speaks of the latest label that had arrived.
    trace, delay = result.learners[occasion.learner], result.session.run.delay
    alarm = max(occasion.step - delay, 0)
    raised = (trace.alarms.alarms - delay if trace.alarms else np.empty(0, np.int64)).clip(0)
    rise = partial(_rise, result, occasion.learner)
    # Many alarms are false, so a neighbour bounds a period only if the mistakes clearly rose before it.
    earlier = pairwise([0, *raised[raised < alarm][-_NEIGHBOURS:].tolist()])
    previous = max((step for first, step in earlier if rise(first, step).clear), default=0)
    later = (rise(alarm, step) for step in raised[raised > alarm][:_NEIGHBOURS].tolist())
    stop = min((one.onset for one in later if one.clear), default=result.length)
    end = max(alarm - 2 * (alarm - rise(previous, alarm).onset), (previous + alarm) // 2)
    before = Period(min(max(previous, end - USUAL), end - _ENOUGH), end)
    return _fitted(before, Period(alarm, max(min(stop, alarm + USUAL), alarm + _ENOUGH)), result.length)


def periods_around_drift(facts: StreamFacts, start: int, length: int) -> Periods:
    """The still stretches on either side. Where there is none, the nearest quarter of the change stands in."""
    ends = dict(facts.spans)
    end = ends.get(start, start)
    previous = max((ends.get(other, other) for other in facts.drifts if other < start), default=0)
    following = min((other for other in facts.drifts if other > start), default=length)
    part = min((end - start) // 4, USUAL)
    before, after = Period(max(previous, start - USUAL), start), Period(end, min(following, end + USUAL))
    if before.length < min(part, _ENOUGH):
        before = Period(start, start + part)
    if after.length < min(part, _ENOUGH):
        after = Period(end - part, end)
    return _fitted(before, after, length)


def periods_around_step(step: int, length: int) -> Periods:
    return _fitted(Period(step - USUAL, step), Period(step, step + USUAL), length)


def split_in_half(length: int) -> Periods:
    return _fitted(Period(0, length // 2), Period(length // 2, length), length)


class _Rise(NamedTuple):
    onset: int
    clear: bool


def _rise(result: RunData, learner: int, first: int, alarm: int) -> _Rise:
    """Where the rate of mistakes most clearly rose between a step and an alarm."""
    mistakes = result.learners[learner].mistakes
    steps = result.grid.steps[: len(mistakes)]
    low, high = np.searchsorted(steps, (max(first, alarm - _LONGEST_DELAY), alarm)).tolist()
    # The points of a very long run lie far apart, and it takes three to see a rise.
    points = slice(max(min(low, high - 2), 0), high + 1)
    steps, counts = steps[points].astype(float), mistakes[points, 0].astype(float)
    if len(steps) < 3:
        return _Rise((first + alarm) // 2, False)
    steps, counts, origin = steps - steps[0], counts - counts[0], steps[0]
    early, late = (counts[1:-1], steps[1:-1]), (counts[-1] - counts[1:-1], steps[-1] - steps[1:-1])
    gains = _likelihood(*early) + _likelihood(*late) - _likelihood(counts[-1], steps[-1])
    gains *= np.sign(late[0] / late[1] - early[0] / early[1])
    return _Rise(min(int(origin + steps[1 + gains.argmax()]), alarm), gains.max() > _CLEAR)


def _likelihood(mistakes: Floats, examples: Floats) -> Floats:
    """Its logarithm, under the rate that fits best."""
    right = examples - mistakes
    return mistakes * np.log(np.maximum(mistakes, 1) / examples) + right * np.log(np.maximum(right, 1) / examples)


def _fitted(before: Period, after: Period, length: int) -> Periods:
    """Moved and stretched as little as it takes to be valid."""
    if length < 2 * MIN_PERIOD_LENGTH:
        raise InputError(f"two periods take at least {2 * MIN_PERIOD_LENGTH} examples, and the stream has {length:,}")
    end = min(max(before.end, MIN_PERIOD_LENGTH), length - MIN_PERIOD_LENGTH)
    start = min(max(after.start, end), length - MIN_PERIOD_LENGTH)
    return Periods(
        Period(max(min(before.start, end - MIN_PERIOD_LENGTH), 0), end),
        Period(start, min(max(after.end, start + MIN_PERIOD_LENGTH), length)),
    )
