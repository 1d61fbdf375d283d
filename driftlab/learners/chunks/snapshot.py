"""What an observer is shown of a chunk learner."""

from collections.abc import Callable
from typing import NamedTuple

from driftlab.core.schema import Floats, Labels
from driftlab.learners.chunks.chunk import Chunk
from driftlab.learners.chunks.ensemble import Ensemble, Expert


class Origin(NamedTuple):
    """The chunk at whose end an expert joined. Unlabelled rows are left out of the read-only ``x`` and ``y``.

    Where ``LearnerFacts.chunk_vote`` holds, it is all that the expert was fitted on.
    """

    start: int
    stop: int
    x: Floats
    y: Labels
    training_error: float


class EnsembleSnapshot:
    """One repeat's living experts, oldest first. It holds only until the observer returns."""

    def __init__(self, ensemble: Ensemble, origins: dict[Expert, Origin]) -> None:
        self._ensemble = ensemble
        self.numbers = tuple(expert.number for expert in ensemble.experts)
        self.weights: Floats = ensemble.weights.copy()
        """As they vote: signed, and not normalised."""
        self.origins = tuple(origins[expert] for expert in ensemble.experts)

    def predictions(self, x: Floats) -> Labels:
        """As [expert, input]."""
        return self._ensemble.opinions(self._ensemble.experts, x)

    def breakpoints(self, seat: int) -> Floats | None:
        """On a stream of one feature, every input at which one expert's prediction may change; None if unknown."""
        return self._ensemble.bank.breakpoints(self._ensemble.experts[seat].place)


class Period(NamedTuple):
    """A stretch that one repeat has just predicted with unchanged weights. Unlabelled rows are left out."""

    repeat: int
    start: int
    stop: int
    x: Floats
    y: Labels
    vote: Labels
    roster: EnsembleSnapshot


Observer = Callable[[Period], None]


def traced(ensemble: Ensemble, chunk: Chunk, origins: dict[Expert, Origin]) -> dict[Expert, Origin]:
    """The origins of an ensemble's experts, now that it has learned another chunk."""
    x, y = chunk.x.view(), chunk.y.view()
    x.flags.writeable = y.flags.writeable = False
    return {
        expert: origins.get(expert)
        or Origin(chunk.start, chunk.stop, x, y, float(chunk.errors(ensemble.opinions([expert], chunk.x))[0]))
        for expert in ensemble.experts
    }
