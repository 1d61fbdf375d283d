"""The weights panel."""

import math

import numpy as np

from driftlab.charts.chart import Chart, MemberWeights, WeightLayers
from driftlab.core.schema import Floats
from driftlab.learners.core.base import LearnerFacts
from driftlab.learners.core.protocol import MemberRecords
from driftlab.session.model import Session
from driftlab.simulation.result import RunData

_MAX_LAYERS = 400
# Past these, the colours of a stack repeat, or its layers are too thin to follow.
_MAX_NAMED, _MAX_STACKED = 9, 40
# A dominant member's level equals the ensemble's size. The cap keeps its colour constant as the ensemble grows.
_MAX_LEVEL = 8.0
# A frame of a run shows members that come and go at every third recorded step, as there may be hundreds.
_DRAFT_STRIDE = 3


def ensemble_names(session: Session) -> list[str]:
    """The learners that have weights to show."""
    return [learner.label for learner in session.learners if learner.facts().max_members]


def weights_chart(result: RunData, draft: bool = False) -> Chart:
    session, view = result.session, result.session.view
    if not (names := ensemble_names(session)):
        return Chart("Weights", note="Add an ensemble to see its members' weights.")
    name = view.weights_of if view.weights_of in names else names[0]
    index = session.names.index(name)
    learner_result, facts = result.learners[index], session.learners[index].facts()
    facts = facts.wrapped or facts
    steps, members = learner_result.member_steps, learner_result.members
    if draft and len(steps) and not (facts.experts or view.weights_expert or view.zoom or view.log_time):
        kept = np.append(np.arange(0, len(steps) - 1, _DRAFT_STRIDE), len(steps) - 1)
        steps, members = steps[kept], MemberRecords._make(part[kept] for part in members)
    table = _MemberTable(members, facts)

    count, span = table.member_count, -(-table.member_count // _MAX_LAYERS)
    firsts, noun = range(1, count + 1, span), table.noun
    labels = tuple(table.name(n) if span == 1 else f"{noun}s {n}–{min(n + span - 1, count)}" for n in firsts)
    shares, levels = table.grouped(span)
    style = view.weights_style
    if style == "auto":
        style = "stacked" if _suits_stacking(table, facts, result) else "heat-map"
    layers = WeightLayers(
        labels,
        steps,
        shares,
        style,
        bool(facts.experts),
        span,
        levels,
        1.0 if facts.experts else _max_level(levels),
        table.member_count,
        table.member_weights,
        table.member_weights(view.weights_expert) if view.weights_expert else None,
    )
    repeat = ", first repeat" if session.run.repeats > 1 else ""
    share = "Share of the weight" if result.is_regression else "Share of the vote"
    y_label = share if style == "stacked" else noun.capitalize()
    return Chart(f"Weights in {name}{repeat}", y_label, layers=layers, is_rate=True, short_title=f"Weights{repeat}")


class _MemberTable:
    """Each existing member at each recorded step, as flat arrays, since most of a large ensemble's table is empty."""

    def __init__(self, members: MemberRecords, facts: LearnerFacts) -> None:
        numbers, weights, _ = members
        self._names, self._step_count = facts.experts, len(numbers)
        self.noun = "expert" if facts.experts or facts.chunked else "member"
        filled = np.flatnonzero(numbers != 0)
        self._step_index = filled // numbers.shape[1]
        self._numbers, weights = numbers.ravel()[filled], weights.ravel()[filled]
        self.member_count = max(int(self._numbers.max(initial=1)), len(self._names))
        counts = np.bincount(self._step_index, minlength=self._step_count)
        # A negative weight counts as much as a positive one, and a signed sum could be 0.
        totals = np.bincount(self._step_index, np.abs(weights), self._step_count)
        self.shares = weights / np.where(totals > 0, totals, 1)[self._step_index]
        # Every share falls as an ensemble grows, which would hide an old member's return.
        self._levels = self.shares if self._names else self.shares * counts[self._step_index]

    def name(self, number: int) -> str:
        return self._names[number - 1] if number <= len(self._names) else f"{self.noun} {number}"

    def max_effective_size(self) -> float:
        """The largest effective size so far: 1 over the sum of squared shares, to which small weights add little."""
        squares = np.bincount(self._step_index, self.shares**2)
        return float(1 / squares[squares > 0].min(initial=1))

    def grouped(self, span: int) -> tuple[Floats, Floats]:
        """The total share and the mean level of every ``span`` members, as [layer, step]."""
        shape = -(-self.member_count // span), self._step_count
        cells = (self._numbers - 1) // span * self._step_count + self._step_index

        def summed(values: Floats) -> Floats:
            totals = np.full(math.prod(shape), np.nan)
            totals[cells] = 0
            np.add.at(totals, cells, values)
            return totals

        shares = summed(self.shares)
        # Weights of opposite signs must not cancel and pass for none.
        levels = summed(np.copysign(self._levels / np.bincount(cells)[cells], shares[cells]))
        return shares.reshape(shape), levels.reshape(shape)

    def member_weights(self, number: int) -> MemberWeights:
        rows = np.flatnonzero(self._numbers == number)
        shares, levels = np.full((2, self._step_count), np.nan)
        shares[self._step_index[rows]], levels[self._step_index[rows]] = self.shares[rows], self._levels[rows]
        return MemberWeights(number, self.name(number), shares, levels)


def _suits_stacking(table: _MemberTable, facts: LearnerFacts, result: RunData) -> bool:
    # A chunk ensemble's experts can be counted in advance, so its picture need not change style on the way.
    chunks = result.length // facts.chunk_length(result.session.run.batch, result.length)
    most = chunks if facts.chunked else table.max_effective_size()
    return len(facts.experts) <= _MAX_NAMED and most <= _MAX_STACKED and not (table.shares < 0).any()


def _max_level(levels: Floats) -> float:
    """A round level that few weights exceed. A new member, scored on its own training data, must not dim the rest."""
    sizes = np.abs(levels[:, :: max(levels.shape[1] // 200, 1)])
    sizes = sizes[sizes > 0]
    level = float(np.quantile(sizes, 0.97)) if len(sizes) else 1.0
    return min(max(math.ceil(2 * level - 1e-9) / 2, 1.5), _MAX_LEVEL)
