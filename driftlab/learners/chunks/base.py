"""What every learner that works in chunks shares."""

from dataclasses import replace
from typing import ClassVar

from driftlab.core.component import parameter
from driftlab.core.errors import InputError, SuggestedFix
from driftlab.learners.basic.majority import Majority
from driftlab.learners.chunks.ensemble import Ensemble
from driftlab.learners.chunks.model import ChunkModel
from driftlab.learners.chunks.slots import ChunkSlots
from driftlab.learners.core.base import USUAL_CHUNK_HELP, Learner, LearnerFacts
from driftlab.learners.core.label_budget import LabelBudget
from driftlab.learners.core.protocol import BuildContext


class ChunkLearner(Learner):
    built_on = (Majority,)
    refits_at_once: ClassVar[bool] = False
    """Whether a wrapper's refit is one fit on all its examples, and not one for each chunk."""

    chunk: int | None = parameter(
        None,
        "How many examples it gathers before it learns. Left unset it is the run's batch, and when that is 1, "
        f"{USUAL_CHUNK_HELP}. The base of a chunk ensemble is fitted on that ensemble's chunk.",
        unit="examples",
        unset="automatic",
        ge=1,
        le=10**7,
    )

    def ensemble(self, setup: BuildContext) -> Ensemble:
        """Its state in the one slot of a setup."""
        raise NotImplementedError

    def facts(self) -> LearnerFacts:
        return LearnerFacts(chunked=True, chunk=self.chunk)

    def require_batch(self, setup: BuildContext, reason: str) -> None:
        """The ``check`` of a learner that looks ahead."""
        if setup.batch == 1:
            batch = self.facts().chunk_length(setup.batch, setup.length)
            batch = max(min(batch, (setup.length or 10 * batch) // 10), 2)
            remedy = SuggestedFix(f"Set the batch to {batch:,}", ("run", "batch"), batch)
            raise InputError(f"{reason}, so it needs a batch above 1", (), remedy)

    def build(self, setup: BuildContext) -> ChunkSlots:
        return ChunkSlots(self._assemble, setup, self.facts(), self.refits_at_once)

    def model(self, setup: BuildContext, purse: LabelBudget | None = None) -> ChunkModel:
        return ChunkModel([self._assemble(setup, slot) for slot in range(setup.slots)], setup, self.facts(), purse)

    def active_model(self, setup: BuildContext, purse: LabelBudget) -> ChunkModel:
        return self.model(setup, purse)

    def _assemble(self, setup: BuildContext, slot: int) -> Ensemble:
        return self.ensemble(replace(setup, keys=setup.keys[slot : slot + 1]))
