"""A session's bounds, following one run."""

import math
from collections.abc import Sequence
from dataclasses import replace

from driftlab.bounds.base import Applicability
from driftlab.bounds.interventions import voided_value
from driftlab.bounds.monitor import BoundMonitor, BoundValue
from driftlab.core.schema import Integers
from driftlab.session.model import Session
from driftlab.simulation.result import LearnerResult
from driftlab.streams.base import StreamFacts


class Checks:
    def __init__(self, session: Session, facts: StreamFacts, length: int, classes: int, steps: Integers) -> None:
        """The ``facts`` are those of the unsteered stream."""
        self._checks: list[tuple[int, Applicability, BoundMonitor | None]] = []
        self._situations = []
        for bound in session.bounds:
            subject = session.learner_index(bound)
            situation = replace(session.bound_context(subject, length, classes), stream=facts)
            verdict = bound.applicability(situation)
            watch = None if verdict.status == "not-applicable" else bound.create_monitor(situation, steps)
            self._checks.append((subject, verdict, watch))
            self._situations.append(situation)
        self._outcomes = [verdict for _, verdict, _ in self._checks]

    def follow(self, session: Session) -> None:
        """End each watch where the session's interventions void its bound."""
        self._outcomes = list(map(session.applicability, session.bounds, self._situations))
        for (_, _, watch), outcome in zip(self._checks, self._outcomes, strict=True):
            if watch:
                watch.until = math.inf if outcome.until is None else outcome.until

    def ends(self, position: int) -> list[int]:
        """The steps still to come at which a watch ends."""
        return [one.until for one in self._outcomes if one.until is not None and one.until > position]

    def watches(self, learner: int) -> list[BoundMonitor]:
        return [watch for subject, _, watch in self._checks if watch and subject == learner]

    def readings(
        self, learners: Sequence[LearnerResult], position: int
    ) -> tuple[tuple[Applicability, BoundValue], ...]:
        found = []
        for (subject, verdict, watch), outcome in zip(self._checks, self._outcomes, strict=True):
            if learners[subject].failure:
                found.append((verdict._replace(status="not-applicable", reason="Its learner failed."), BoundValue()))
            elif watch and position > watch.until:
                found.append((outcome, voided_value(watch.current_value())))
            else:
                found.append((verdict, watch.current_value() if watch else BoundValue()))
        return tuple(found)
