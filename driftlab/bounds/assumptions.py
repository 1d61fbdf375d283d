"""The assumptions that several bounds make."""

from driftlab.bounds.base import Assumption, BoundContext

_UNKNOWN = "This stream's drift rate and target class are not known."


def prompt_labels(situation: BoundContext) -> Assumption:
    instead = f"Labels come {situation.delay:,} late." if situation.delay else "Labels come in batches."
    if situation.budget < 1:
        instead = f"Only {100 * situation.budget:.3g}% of the labels are bought."
    holds = situation.batch == 1 and situation.delay == 0 and situation.budget == 1
    return Assumption("Each label arrives right after its prediction", holds, instead)


def known_drift(situation: BoundContext) -> Assumption:
    gamma = situation.stream.gamma
    rate = "a known γ" if gamma is None else f"γ = {gamma:.4g}"
    return Assumption(
        f"Examples are independent, and their law moves at most {rate} a step", gamma is not None, _UNKNOWN
    )


def realisable(situation: BoundContext) -> list[Assumption]:
    """One target, in the learner's class, labels every example."""
    stream, own = situation.stream, situation.dimension
    noisy = _UNKNOWN if stream.noise is None else f"{100 * stream.noise:.3g}% of the labels are noise."
    moving = _UNKNOWN if stream.fixed_target is None else "The target moves."
    narrow = f"The learner's class has d = {own}, but the target needs {stream.dimension}."
    return [
        Assumption("No label is noise", stream.noise == 0, noisy),
        Assumption("The target never changes", bool(stream.fixed_target), moving),
        Assumption(
            "The target is in the learner's class" + (f", of VC dimension d = {own}" if own else ""),
            stream.dimension is not None and stream.dimension <= own,
            _UNKNOWN if stream.dimension is None else narrow,
        ),
    ]


def window_minimiser(situation: BoundContext) -> Assumption:
    return Assumption(
        "The learner picks from a class of known VC dimension by its error on a window of fixed length",
        situation.learner.minimises_error and situation.dimension > 0,
        _UNKNOWN if situation.learner.minimises_error else "This learner is not one like window-erm.",
    )
