"""What every learner that works in chunks shares."""

from dataclasses import replace
from typing import ClassVar

from driftlab.core.component import parameter
from driftlab.core.errors import InputError, SuggestedFix
from driftlab.learners.basic.majority import Majority
from driftlab.learners.chunks.block_learner import ChunkBlockLearner
from driftlab.learners.chunks.ensemble import Ensemble
from driftlab.learners.chunks.state import ChunkSlots
from driftlab.learners.core.base import DEFAULT_CHUNK_HELP, Learner, LearnerFacts
from driftlab.learners.core.label_budget import LabelBudget
from driftlab.learners.core.protocol import BuildContext


class ChunkLearner(Learner):
    built_on = (Majority,)
    refits_at_once: ClassVar[bool] = False
    """Whether a wrapper's refit is one fit on all its examples, and not one for each chunk."""

    chunk: int | None = parameter(
        None,
        "How many examples it gathers before it learns. Left unset it is the run's batch, and when that is 1, "
        f"{DEFAULT_CHUNK_HELP}. The base of a chunk ensemble is fitted on that ensemble's chunk.",
        unit="examples",
        unset="automatic",
        ge=1,
        le=10**7,
    )

    def ensemble(self, context: BuildContext) -> Ensemble:
        """Its state in the one slot of a setup."""
        raise NotImplementedError

    def facts(self) -> LearnerFacts:
        return LearnerFacts(chunked=True, chunk=self.chunk)

    def require_batch(self, context: BuildContext, reason: str) -> None:
        """The ``check`` of a learner that looks ahead."""
        if context.batch == 1:
            batch = self.facts().chunk_length(context.batch, context.length)
            batch = max(min(batch, (context.length or 10 * batch) // 10), 2)
            fix = SuggestedFix(f"Set the batch to {batch:,}", ("run", "batch"), batch)
            raise InputError(f"{reason}, so it needs a batch above 1", (), fix)

    def build(self, context: BuildContext) -> ChunkSlots:
        return ChunkSlots(self._assemble, context, self.facts(), self.refits_at_once)

    def model(self, context: BuildContext, purse: LabelBudget | None = None) -> ChunkBlockLearner:
        return ChunkBlockLearner(
            [self._assemble(context, slot) for slot in range(context.slots)], context, self.facts(), purse
        )

    def active_model(self, context: BuildContext, purse: LabelBudget) -> ChunkBlockLearner:
        return self.model(context, purse)

    def _assemble(self, context: BuildContext, slot: int) -> Ensemble:
        return self.ensemble(replace(context, keys=context.keys[slot : slot + 1]))
