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
    counts_buffer = False
    revision = 2

    kind: str = "frozen"
    after: int = parameter(1000, "n: how many it learns.", unit="examples", ge=1, le=10**9)

    def build(self, context: BuildContext) -> ForgettingState:
        policy = FrozenBatchPolicy(self.after) if self.base.is_batch_learner else FrozenPolicy(self.after)
        size = self.after if self.base.is_batch_learner else 0
        return self.create_state(context, self.base.build(context), policy, size, learns_until=self.after)


@kernel.state
class FrozenPolicy(NamedTuple):
    limit: int

    def after_example(self, state: ForgettingState, slot: int, wrong: bool) -> None:
        if state.buffer.arrived[slot] == self.limit:
            finish(state.base, slot)


class FrozenBatchPolicy(NamedTuple):
    """Fits a batch learner once, on all its examples. Never compiled."""

    limit: int

    def after_example(self, state: ForgettingState, slot: int, wrong: bool) -> None:
        if state.buffer.arrived[slot] == self.limit:
            state.refit_base(slot, 1.0)
        if state.buffer.arrived[slot] >= self.limit:
            state.buffer.oldest[slot] = state.buffer.arrived[slot]
