"""A chunk learner inside another learner, which hands it one labelled example at a time.

It follows the event clock, so its chunks end, and it sees each batch ahead, just as when it stands alone.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from driftlab.core.schema import Floats, Integers
from driftlab.learners.basic.majority import Majority
from driftlab.learners.chunks.chunk import Chunk, untrained_remark
from driftlab.learners.chunks.ensemble import Ensemble
from driftlab.learners.core.arrays import append
from driftlab.learners.core.base import LearnerFacts
from driftlab.learners.core.event_clock import LEARNING, PREDICTING, STEP, UNTIMED, WAITING, labels_due
from driftlab.learners.core.protocol import BuildContext


@dataclass
class _Occupant:
    ensemble: Ensemble
    updates: list[tuple[Floats, int, float]] = field(default_factory=list)
    start: int | None = None
    """The step at which its present chunk begins, or None if its next example begins one."""
    stop: int = 0
    """The step after that of its latest example."""
    fits_each_chunk: bool = True
    seen_batch: int | None = None
    """The first step of the latest batch that it has looked at."""


class ChunkSlots:
    """A state with a chunk ensemble in each slot in use. One that has no expert yet predicts the majority class."""

    def __init__(
        self,
        assemble: Callable[[BuildContext, int], Ensemble],
        context: BuildContext,
        facts: LearnerFacts,
        refits_at_once: bool,
    ) -> None:
        self._assemble, self._context, self._facts, self._refits_at_once = assemble, context, facts, refits_at_once
        self._chunk = facts.chunk_length(context.batch, context.length)
        self._novices = Majority().build(context)
        self._occupants: dict[int, _Occupant] = {}
        self._batches: dict[int, Floats] = {}
        """The inputs of the batches that are not over, as [repeat, step], by their first step."""
        self._previewed = 0
        self._ever_finished = False
        assemble(context, 0).rehearse(np.empty((0, len(context.schema.features))))

    def preview(self, x: Floats) -> None:
        if self._facts.looks_ahead:
            batch, now = self._context.batch, self._context.clock[STEP]
            self._batches = {start: inputs for start, inputs in self._batches.items() if start + batch > now}
            self._batches |= {self._previewed + at: x[:, at : at + batch] for at in range(0, x.shape[1], batch)}
            self._previewed += x.shape[1]

    def predict(self, slot: int, x: Floats) -> int:
        if self._context.clock.tolist() == [PREDICTING, 0]:
            # The first chunk begins with the stream, even if the first examples have no label.
            self._occupant(slot).start = 0
        ensemble = self._ready(slot)
        return int(ensemble.predict(x[None])[0]) if ensemble else self._novices.predict(slot, x)

    def margin(self, slot: int, x: Floats, scratch: Floats) -> float:
        ensemble = self._ready(slot)
        return ensemble.certainties(x[None])[0] if ensemble else math.nan

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self._novices.learn(slot, x, y, weight)
        occupant = self._occupant(slot)
        phase, step = self._context.clock.tolist()
        step = step if phase == LEARNING else occupant.stop
        if occupant.fits_each_chunk and step < occupant.stop:
            # These examples follow those of another stream.
            self.finish(slot)
        self._end_chunks(occupant, step)
        occupant.updates.append((x.copy(), y, weight))
        occupant.start, occupant.stop = step if occupant.start is None else occupant.start, step + 1
        self._end_chunks(occupant, step + 1)

    def finish(self, slot: int) -> None:
        if occupant := self._occupants.get(slot):
            self._ever_finished = True
            _fit(occupant, occupant.stop)
            occupant.start, occupant.stop = None, 0

    def reset(self, slot: int) -> None:
        self._novices.reset(slot)
        self._occupants.pop(slot, None)

    def reset_for_refit(self, slot: int) -> None:
        self.reset(slot)
        self._occupant(slot).fits_each_chunk = not self._refits_at_once

    def list_members(self, slot: int, numbers: Integers, weights: Floats) -> None:
        if self._facts.max_members and (ensemble := self._ready(slot)):
            ensemble.list_members(numbers, weights)

    def stored_count(self, slot: int) -> float:
        ensemble = self._ready(slot)
        return ensemble.stored_count() if ensemble and self._facts.stores else 0.0

    def list_breakpoints(self, slot: int, found: Floats, count: int) -> int:
        if ensemble := self._ready(slot):
            points = ensemble.breakpoints()
            for point in [math.nan] if points is None else points.tolist():
                count = append(found, count, point)
        return count

    def note(self) -> str:
        return "" if self._ever_finished else untrained_remark(self._chunk, self._context)

    def memory_bytes(self, slot: int) -> float:
        size = self._novices.memory_bytes(slot)
        if occupant := self._occupants.get(slot):
            size += occupant.ensemble.memory_bytes() + sum(x.nbytes + 10 for x, _, _ in occupant.updates)
        return size

    def _occupant(self, slot: int) -> _Occupant:
        if slot not in self._occupants:
            self._occupants[slot] = _Occupant(self._assemble(self._context, slot))
        return self._occupants[slot]

    def _end_chunks(self, occupant: _Occupant, arrived: int) -> None:
        """Fit the present chunk if it lies within the first so many steps, whose labels have all arrived."""
        if occupant.fits_each_chunk and occupant.start is not None and arrived >= occupant.start + self._chunk:
            _fit(occupant, occupant.start + self._chunk)
            occupant.start = arrived - (arrived - occupant.start) % self._chunk

    def _ready(self, slot: int) -> Ensemble | None:
        """A slot's ensemble as of now, if it has any expert. An example without a label passes unannounced."""
        if not (occupant := self._occupants.get(slot)):
            return None
        (phase, step), batch = self._context.clock.tolist(), self._context.batch
        if phase != UNTIMED:
            self._end_chunks(occupant, step if phase == LEARNING else labels_due(step, batch, self._context.delay))
        if not occupant.ensemble.experts:
            return None
        start = step - step % batch
        if phase in (WAITING, PREDICTING) and start in self._batches and start != occupant.seen_batch:
            occupant.seen_batch, inputs = start, self._batches[start]
            occupant.ensemble.foresee(inputs[slot * len(inputs) // self._context.slots].copy(), start)
        return occupant.ensemble


def _fit(occupant: _Occupant, stop: int) -> None:
    if occupant.updates and occupant.start is not None:
        x, y, weights = zip(*occupant.updates, strict=True)
        arrays = np.array(x), np.array(y, np.int16), np.array(weights, np.float64)
        occupant.ensemble.learn(Chunk(*arrays, occupant.start, stop))
        occupant.updates = []
