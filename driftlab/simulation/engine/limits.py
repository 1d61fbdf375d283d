"""Refusing a run that is too large, before anything is built for it."""

import math
from collections.abc import Sequence

from driftlab.core.errors import InputError, SuggestedFix
from driftlab.learners.core.arrays import MAX_ARRAY_BYTES
from driftlab.learners.core.base import Learner
from driftlab.learners.core.protocol import BuildContext
from driftlab.simulation.engine import memory_estimate
from driftlab.simulation.engine.memory_estimate import Estimate, Part
from driftlab.studies.base import Study
from driftlab.studies.order_effects import OrderEffects

MAX_MEMBERS = 100_000_000
# Any machine has this much, so most runs need not ask.
_SURELY_THERE = 256 << 20


def require_room(learners: Sequence[Learner], context: BuildContext, budget: float) -> None:
    """Raise ``InputError`` if these learners, in as many repeats as the setup has slots, could not finish the run."""
    length, repeats, features = context.length or 1, context.slots, len(context.schema.features)
    seen = budget * max(length - context.delay, 0)
    tops = (Part(learner, ("learners", index), seen) for index, learner in enumerate(learners))
    every = [part for top in tops for part in memory_estimate.parts(top, length, context.batch, features)]
    _require_few_members(every, repeats)

    memory = [memory_estimate.recorded_curves(learners, context), memory_estimate.pending_examples(every, context)]
    for part in every:
        (in_use, widest), (stored, size) = memory_estimate.initial_state(part, context), part.stored
        models = Estimate(
            part.initial_copies * in_use, f"the models of {part.learner.label}", part.largest_factor[1] or part.path
        )
        store = Estimate(
            part.initial_copies * stored * 8 * (features + 2), f"the examples that {part.learner.label} stores", size
        )
        memory += models, store
        if part.shared_arrays:
            _require_one_array(models._replace(amount=part.copies * widest), repeats)
            _require_one_array(store._replace(amount=part.copies * stored * 8 * features), repeats)

    total = repeats * int(sum(need.amount for need in memory))
    if total > _SURELY_THERE and total > (there := machine_memory()):
        reason = f"the run would need at least {_gib(total)} of memory, the largest part for {max(memory).what}"
        # The figure is a least one, so the remedy leaves room to spare.
        raise _refusal(f"{reason}, and this machine has {_gib(there)}", memory, repeats, there / total / 2)


def require_room_for_study(study: Study) -> None:
    """A study of real learners builds one of them at a time."""
    if isinstance(study, OrderEffects):
        for index, learner in enumerate(study.learners):
            top = Part(learner, ("study", "learners", index), study.examples)
            _require_few_members(list(memory_estimate.parts(top, study.examples, batch=1, features=1)), 1)


def machine_memory() -> int:
    """With its swap space, and whatever other programs now take."""
    import psutil

    return psutil.virtual_memory().total + psutil.swap_memory().total


def _require_few_members(every: list[Part], repeats: int) -> None:
    members = memory_estimate.members(every)
    if (total := repeats * int(sum(need.amount for need in members))) > MAX_MEMBERS:
        reason = f"the run would have {total:,} ensemble members in all, and the limit is {MAX_MEMBERS:,}"
        raise _refusal(reason, members, repeats, MAX_MEMBERS / total)


def _require_one_array(need: Estimate, repeats: int) -> None:
    if (total := repeats * int(need.amount)) > MAX_ARRAY_BYTES:
        reason = f"{need.what} would need {_gib(total)} in one array, and the limit is {_gib(MAX_ARRAY_BYTES)}"
        raise _refusal(reason, [need], repeats, MAX_ARRAY_BYTES / total)


def _refusal(reason: str, among: list[Estimate], repeats: int, share: float) -> InputError:
    """``share`` of the run would fit."""
    place = max(among).path
    if fewer := int(repeats * share):
        fix = SuggestedFix(f"Run {fewer:,} repeat{'s' * (fewer > 1)}", ("run", "repeats"), fewer)
        return InputError(reason, place, fix)
    return InputError(f"{reason}. Even one repeat is too much, so make this smaller", place)


def _gib(size: float) -> str:
    return f"{math.ceil(100 * size / 2**30) / 100:,.2f}".rstrip("0").removesuffix(".") + " GiB"
