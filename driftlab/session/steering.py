"""Adding interventions to a session, and what they leave in force."""

from driftlab.session import edits
from driftlab.session.model import Session
from driftlab.streams.steering import InterventionKind, Steering


def intervene(session: Session, at: int, kind: InterventionKind, value: float | None = None) -> Session:
    """With an intervention in place of any of its kind at that step. One that sets what already holds is left out."""
    others = [one for one in session.interventions if (one.at, one.kind) != (at, kind)]
    raw = [one.model_dump() for one in others]
    if kind == "drift" or value != in_force(session, Steering(others), at)[kind]:
        raw.append({"at": at, "kind": kind, "value": value})
    return edits.assign(session, ("interventions",), raw)


def in_force(session: Session, steering: Steering, elapsed: int) -> dict[InterventionKind, float]:
    """The noise and the speed of the example that follows so many."""
    return {"noise": float(steering.noise(elapsed, session.stream.initial_noise)), "speed": steering.speed(elapsed)}
