"""Learners ranked over the streams of a sweep."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from driftlab.charts.sweep.axes import Dimension
from driftlab.charts.sweep.chart import LearnerRank, RankDiagram, SweepChart
from driftlab.charts.sweep.slice import SweepSlice
from driftlab.core.schema import Floats
from driftlab.sweeps.comparison import Ranking, rank_learners

MOST_ENTRANTS = 100


class RankedLearner(NamedTuple):
    """A learner, with one value for each of its settings that vary."""

    name: str
    learner: int
    settings: dict[Dimension, int]


class RankTable(NamedTuple):
    entrants: list[RankedLearner]
    streams: list[str]
    """Those on which every entrant has a value."""
    cells: list[int]
    """The first entrant's on each of them."""
    values: Floats
    """[stream, entrant]"""
    ranking: Ranking
    verdict: str


def ranked_over(part: SweepSlice) -> list[Dimension]:
    """The paths that make streams and entrants. The others are held."""
    return [one for one in part.dimensions if one.is_of_stream or one.owner is not None]


def obstacle(part: SweepSlice) -> str:
    """Why this sweep can have no ranks, whatever it measures."""
    count = sum(math.prod(len(one.labels) for one in _own(part, learner)) for learner in range(len(part.names)))
    if not any(one.is_of_stream for one in part.dimensions):
        return "Ranks are taken over several streams. Vary the stream, or one of its parameters."
    if count > MOST_ENTRANTS:
        return f"At most {MOST_ENTRANTS} learners and settings are ranked, not {count:,}."
    return "Ranks take two learners. Add another." if count < 2 else ""


def contest(part: SweepSlice) -> RankTable | None:
    if obstacle(part):
        return None
    entrants = [
        RankedLearner(_name(part, learner, settings), learner, settings)
        for learner in range(len(part.names))
        for settings in _combinations(_own(part, learner))
    ]
    varied = [one for one in part.dimensions if one.is_of_stream]
    cells = [[part.cell(stream | one.settings) for one in entrants] for stream in _combinations(varied)]
    values = np.array(
        [
            [part.value(cell, one.learner, part.measure) for cell, one in zip(row, entrants, strict=True)]
            for row in cells
        ]
    )
    whole = np.isfinite(values).all(axis=1)
    if not whole.any():
        return None
    ranking, firsts = rank_learners(part.measure.sign * values[whole]), np.array(cells)[whole, 0].tolist()
    remarks = [ranking.verdict()]
    if not whole.all():
        remarks.append(f"Left out for want of a value: {(~whole).sum():,} of {len(whole):,} streams.")
    if any(one.axis.scope != ("stream",) and one.axis.place[-1] not in ("path", "name") for one in varied):
        remarks.append("The test takes the streams as independent, which variations of one stream are not.")
    streams = [part.settings(cell, varied) for cell in firsts]
    return RankTable(entrants, streams, firsts, values[whole], ranking, " ".join(remarks))


def ranks_chart(part: SweepSlice) -> SweepChart:
    title = f"Mean rank by {part.title(part.measure).lower()}{part.holding(ranked_over(part))}"
    if (found := contest(part)) is None:
        return SweepChart(title, note=obstacle(part) or "No stream has a value for every learner yet.")
    ranking, entrants, means = found.ranking, found.entrants, found.ranking.means.tolist()
    places = tuple(LearnerRank(entrants[index].name, entrants[index].learner, means[index]) for index in ranking.order)
    groups = tuple(ranking.groups())
    verdict = found.verdict + (" A bar joins learners that cannot be told apart." if groups else "")
    return SweepChart(title, x_range=(0, 1), diagram=RankDiagram(places, groups, ranking.critical_difference, verdict))


def _own(part: SweepSlice, learner: int) -> list[Dimension]:
    return [one for one in part.dimensions if one.owner == learner]


def _combinations(varied: list[Dimension]) -> list[dict[Dimension, int]]:
    return [dict(zip(varied, ats, strict=True)) for ats in itertools.product(*(one.order for one in varied))]


def _name(part: SweepSlice, learner: int, settings: dict[Dimension, int]) -> str:
    words = ", ".join(one.setting(at) for one, at in settings.items())
    return words if words and len(part.names) == 1 else ": ".join(filter(None, [part.names[learner], words]))
