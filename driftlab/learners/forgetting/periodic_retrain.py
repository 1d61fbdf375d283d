from typing import NamedTuple

from driftlab import kernel
from driftlab.component import parameter
from driftlab.learners.forgetting.wrapper import Forgetful, ForgettingLearner
from driftlab.learners.protocol import Setup
from driftlab.learners.shelf import LARGEST_SHELF


class PeriodicRetrain(ForgettingLearner):
    """Replaces its model on a schedule, as a nightly job would, and leaves it unchanged in between.

    Until the first period is over there is no such model, so the base learns each example as it arrives.
    """

    title = "Periodic retraining"
    formula = (r"h_t = \operatorname{fit}(z_{s-k+1}, \ldots, z_s), \quad s = p \lfloor (t - 1) / p \rfloor",)
    revision = 2

    kind: str = "periodic-retrain"
    period: int = parameter(1000, "p: how often the base is fitted afresh.", unit="examples", ge=1, le=LARGEST_SHELF)
    size: int | None = parameter(
        None, "k: how many of the latest it is fitted on.", unit="examples", unset="the period", ge=1, le=LARGEST_SHELF
    )

    def build(self, setup: Setup) -> Forgetful:
        base, size = self.base.build(setup), self.size or self.period
        return self.wrap(setup, base, Retraining(self.period), size, learns_until=self.period)


@kernel.state
class Retraining(NamedTuple):
    period: int

    def revise_memory(self, memory: Forgetful, slot: int, wrong: bool) -> None:
        if memory.shelf.arrived[slot] % self.period == 0:
            memory.refit_base(slot, 1.0)
