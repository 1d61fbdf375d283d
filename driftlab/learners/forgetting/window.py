from typing import NamedTuple

from driftlab.core.component import parameter
from driftlab.jit import kernel
from driftlab.learners.core.base import MemoryNeed
from driftlab.learners.core.protocol import BuildContext, unlearn
from driftlab.learners.core.ring_buffer import MAX_BUFFER_SIZE
from driftlab.learners.forgetting.base import ForgettingLearner, ForgettingState

PERIOD_HELP = "How often a base that cannot forget by itself is refitted."
_MIN_PERIOD = 10


class Window(ForgettingLearner):
    """Keeps its base fitted on the latest examples only.

    A base that can unlearn (naive Bayes, majority class) unlearns each example as it leaves the window. Any
    other is refitted on the window once a period and goes on learning in between, so it knows up to a
    period more than the window.
    """

    title = "Sliding window"
    formula = (r"h_t = \operatorname{fit}(z_{t-k}, \ldots, z_{t-1})",)
    revision = 2

    kind: str = "window"
    size: int = parameter(1000, "k: the length of the window.", unit="examples", ge=1, le=MAX_BUFFER_SIZE)
    period: int | None = parameter(None, PERIOD_HELP, unit="examples", unset="a tenth of the size", ge=1, le=10**9)

    def memory_need(self, length: int, batch: int, features: int) -> MemoryNeed:
        return MemoryNeed(examples=self.size)

    def build(self, context: BuildContext) -> ForgettingState:
        base = self.base.build(context)
        policy = WindowPolicy(self.size, self.period or max(self.size // 10, 1), kernel.overrides(base, "unlearn"))
        return self.create_state(context, base, policy, self.size + 1)


@kernel.state
class WindowPolicy(NamedTuple):
    size: int
    period: int
    """0 for a tenth of the window's current length."""
    unlearns: bool

    def after_example(self, state: ForgettingState, slot: int, wrong: bool) -> None:
        self.slide_to(state, slot, self.size)

    def slide_to(self, state: ForgettingState, slot: int, length: int) -> None:
        """Forget all but the latest ``length`` examples."""
        buffer, intact = state.buffer, self.unlearns
        while buffer.length(slot) > length:
            position = buffer.position_of(buffer.oldest[slot])
            buffer.oldest[slot] += 1
            if intact:
                x, y = buffer.inputs[slot, position], buffer.labels[slot, position]
                intact = unlearn(state.base, slot, x, y, buffer.weights[slot, position], buffer)
        if self.unlearns:
            # A refit each time the window has been wholly replaced keeps rounding errors from accumulating.
            due = not intact or buffer.oldest[slot] > state.fitted_at[slot]
        else:
            period = self.period or max(buffer.length(slot) // 10, _MIN_PERIOD)
            elapsed = buffer.arrived[slot] - state.fitted_at[slot]
            due = elapsed >= period and (state.batch_base or buffer.oldest[slot] > 0)
        if due:
            state.refit_base(slot, 1.0)

    def note(self) -> str:
        return "" if self.unlearns else refit_note("unlearn", self.period)


def refit_note(ability: str, period: int) -> str:
    interval = {0: "tenth of the window", 1: "example"}.get(period, f"{period:,} examples")
    return f"Its base cannot {ability}, so it is refitted every {interval}"
