from typing import NamedTuple

from driftlab.core.component import parameter
from driftlab.jit import kernel
from driftlab.learners.core.protocol import BuildContext, finish
from driftlab.learners.forgetting.base import ForgettingLearner, ForgettingState


class Frozen(ForgettingLearner):
    """Learns its first examples and then never changes, as a model that is deployed and left alone.

    Its error over time shows what drift costs when nothing is done about it.
    """

    title = "Frozen model"
    formula = (r"h_t = \operatorname{fit}(z_1, \ldots, z_{\min(t - 1, n)})",)
    shows_shelf = False
    revision = 2

    kind: str = "frozen"
    after: int = parameter(1000, "n: how many it learns.", unit="examples", ge=1, le=10**9)

    def build(self, context: BuildContext) -> ForgettingState:
        policy, size = (
            (FittingOnce(self.after), self.after) if self.base.is_batch_learner else (FrozenPolicy(self.after), 0)
        )
        return self.wrap(context, self.base.build(context), policy, size, learns_until=self.after)


@kernel.state
class FrozenPolicy(NamedTuple):
    last_lesson: int

    def revise_memory(self, memory: ForgettingState, slot: int, wrong: bool) -> None:
        if memory.shelf.arrived[slot] == self.last_lesson:
            finish(memory.base, slot)


class FittingOnce(NamedTuple):
    """For a batch learner, which is never compiled."""

    last_lesson: int

    def revise_memory(self, memory: ForgettingState, slot: int, wrong: bool) -> None:
        if memory.shelf.arrived[slot] == self.last_lesson:
            memory.refit_base(slot, 1.0)
        if memory.shelf.arrived[slot] >= self.last_lesson:
            memory.shelf.oldest[slot] = memory.shelf.arrived[slot]
