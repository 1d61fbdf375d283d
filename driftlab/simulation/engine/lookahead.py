"""Showing learners a whole batch before they predict its first example, wherever the blocks happen to end."""

from driftlab.core.schema import Floats, Labels
from driftlab.learners.core.prequential import ExampleQueue
from driftlab.simulation.engine.learner_run import LearnerRun
from driftlab.streams.base import Source


class Lookahead:
    """Stays ahead of the run as far as the end of the batch that holds the next example."""

    def __init__(self, source: Source, batch: int, lanes: list[LearnerRun]) -> None:
        self._source, self._batch, self._lanes = source, batch, lanes
        self._inputs, self._labels = ExampleQueue(), ExampleQueue()

    @property
    def ahead(self) -> int:
        """How many examples have been shown that the run has not reached."""
        return self._inputs.length

    def read(self, start: int, count: int) -> tuple[Floats, Labels]:
        reached = start + self._inputs.length
        wanted = min(((start + count) // self._batch + 1) * self._batch, self._source.length)
        if wanted > reached:
            x, y = self._source.read(reached, wanted - reached)
            self._inputs.put(x)
            self._labels.put(y)
            for lane in self._lanes:
                lane.preview(x)
        return self._inputs.take(count), self._labels.take(count)
