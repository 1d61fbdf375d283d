from typing import NamedTuple

from driftlab.core.component import parameter
from driftlab.jit import kernel
from driftlab.learners.core.protocol import BuildContext
from driftlab.learners.core.ring_buffer import MAX_BUFFER_SIZE
from driftlab.learners.forgetting.base import ForgettingLearner, ForgettingState


class PeriodicRetrain(ForgettingLearner):
    """Replaces its model on a schedule, as a nightly job would, and leaves it unchanged in between.

    Until the first period is over there is no such model, so the base learns each example as it arrives.
    """

    title = "Periodic retraining"
    formula = (r"h_t = \operatorname{fit}(z_{s-k+1}, \ldots, z_s), \quad s = p \lfloor (t - 1) / p \rfloor",)
    revision = 2

    kind: str = "periodic-retrain"
    period: int = parameter(1000, "p: how often the base is refitted.", unit="examples", ge=1, le=MAX_BUFFER_SIZE)
    size: int | None = parameter(
        None,
        "k: how many of the latest it is fitted on.",
        unit="examples",
        unset="the period",
        ge=1,
        le=MAX_BUFFER_SIZE,
    )

    def build(self, context: BuildContext) -> ForgettingState:
        base, size = self.base.build(context), self.size or self.period
        return self.create_state(context, base, RetrainPolicy(self.period), size, learns_until=self.period)


@kernel.state
class RetrainPolicy(NamedTuple):
    period: int

    def after_example(self, state: ForgettingState, slot: int, wrong: bool) -> None:
        if state.buffer.arrived[slot] % self.period == 0:
            state.refit_base(slot, 1.0)
