"""The weights panel."""

import math

import numpy as np

from driftlab.charts.chart import Chart, MemberWeights, WeightLayers
from driftlab.core.schema import Floats
from driftlab.learners.core.base import LearnerFacts
from driftlab.learners.core.protocol import MemberRecords
from driftlab.numeric.running_sums import divide_or_nan
from driftlab.session.model import Session
from driftlab.simulation.result import RunData

_MOST_LAYERS = 400
# Past these, the colours of a stack repeat, or its layers are too thin to follow.
_MOST_NAMED, _MOST_STACKED = 9, 40
# A lone leader weighs as many times the mean as there are members, and is to look the same throughout.
_HOTTEST = 8.0


def ensemble_names(session: Session) -> list[str]:
    """The learners that have weights to show."""
    return [learner.label for learner in session.learners if learner.facts().max_members]


def weights_chart(result: RunData) -> Chart:
    session, view = result.session, result.session.view
    if not (names := ensemble_names(session)):
        return Chart("Weights", note="Add an ensemble to see its members' weights.")
    name = view.weights_of if view.weights_of in names else names[0]
    index = session.names.index(name)
    trace, facts = result.learners[index], session.learners[index].facts()
    facts = facts.wrapped or facts
    ballot = _Ballot(trace.members, facts)

    span = -(-ballot.born // _MOST_LAYERS)
    firsts, noun = range(1, ballot.born + 1, span), ballot.noun
    labels = tuple(ballot.name(n) if span == 1 else f"{noun}s {n}–{min(n + span - 1, ballot.born)}" for n in firsts)
    shares, levels = ballot.tables(span)
    style = view.weights_style
    if style == "auto":
        style = "stacked" if _suits_a_stack(ballot, facts, result) else "heat-map"
    layers = WeightLayers(
        labels,
        trace.member_steps,
        shares,
        style,
        bool(facts.experts),
        span,
        levels,
        1.0 if facts.experts else _hottest(levels),
        ballot.born,
        ballot.history,
        ballot.history(view.weights_expert) if view.weights_expert else None,
    )
    title = f"Weights in {name}" + (", first repeat" if session.run.repeats > 1 else "")
    return Chart(title, "Share of the vote" if style == "stacked" else noun.capitalize(), layers=layers, is_rate=True)


class _Ballot:
    """Each living member at each moment, as flat arrays: most seats of a large ensemble are empty."""

    def __init__(self, members: MemberRecords, facts: LearnerFacts) -> None:
        numbers, weights, _ = members
        self._names, self._moments = facts.experts, len(numbers)
        self.noun = "expert" if facts.experts or facts.chunked else "member"
        filled = np.flatnonzero(numbers != 0)
        self._moment = filled // numbers.shape[1]
        self._numbers, weights = numbers.ravel()[filled], weights.ravel()[filled]
        self.born = max(int(self._numbers.max(initial=1)), len(self._names))
        living = np.bincount(self._moment, minlength=self._moments)
        # A negative weight has as much say as a positive one, and a signed sum could be 0.
        whole = np.bincount(self._moment, np.abs(weights), self._moments)
        self.shares = weights / np.where(whole > 0, whole, 1)[self._moment]
        # Every share falls as an ensemble grows, which would hide an old member's return.
        self._levels = self.shares if self._names else self.shares * living[self._moment]

    def name(self, number: int) -> str:
        return self._names[number - 1] if number <= len(self._names) else f"{self.noun} {number}"

    def most_voices(self) -> float:
        """The largest effective size so far: 1 over the sum of squared shares, to which the faded add little."""
        squares = np.bincount(self._moment, self.shares**2)
        return float(1 / squares[squares > 0].min(initial=1))

    def tables(self, span: int) -> tuple[Floats, Floats]:
        """The total share and the mean level of every ``span`` members, as [layer, moment]."""
        shape = -(-self.born // span), self._moments
        cells = (self._numbers - 1) // span * self._moments + self._moment

        def added(values: Floats | None) -> Floats:
            return np.bincount(cells, values, math.prod(shape)).reshape(shape).astype(float, copy=False)

        counts = added(None)
        shares = np.where(counts > 0, added(self.shares), np.nan)
        # Weights of opposite signs must not cancel and pass for none.
        return shares, np.copysign(divide_or_nan(added(np.abs(self._levels)), counts), shares)

    def history(self, number: int) -> MemberWeights:
        own = np.flatnonzero(self._numbers == number)
        shares, levels = np.full((2, self._moments), np.nan)
        shares[self._moment[own]], levels[self._moment[own]] = self.shares[own], self._levels[own]
        return MemberWeights(number, self.name(number), shares, levels)


def _suits_a_stack(ballot: _Ballot, facts: LearnerFacts, result: RunData) -> bool:
    # A chunk ensemble's experts can be counted in advance, so its picture need not change style on the way.
    chunks = result.length // facts.chunk_length(result.session.run.batch, result.length)
    most = chunks if facts.chunked else ballot.most_voices()
    return len(facts.experts) <= _MOST_NAMED and most <= _MOST_STACKED and not (ballot.shares < 0).any()


def _hottest(levels: Floats) -> float:
    """A round level that few weights exceed. A newcomer, judged on what it was fitted to, must not dim the rest."""
    sizes = np.abs(levels[:, :: max(levels.shape[1] // 200, 1)])
    sizes = sizes[sizes > 0]
    level = float(np.quantile(sizes, 0.97)) if len(sizes) else 1.0
    return min(max(math.ceil(2 * level - 1e-9) / 2, 1.5), _HOTTEST)
