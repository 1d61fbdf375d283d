"""The curves of pinned runs, behind those of the present one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from driftlab.charts.chart import Chart, Line, ViewState
from driftlab.core.errors import InputError
from driftlab.session.model import Session
from driftlab.simulation.result import RunData
from driftlab.streams.file import CHECKSUMS

MAX_PINNED_RUNS = 4
_MOST_DIFFERENCES, _LONGEST_VALUE = 2, 24


def check_pinned_runs(session: Session, others: Sequence[Session]) -> None:
    if len(others) > MAX_PINNED_RUNS:
        raise InputError(f"at most {MAX_PINNED_RUNS} runs can be drawn as ghosts, not {len(others)}")
    if others and any(one.study for one in (session, *others)):
        raise InputError("a study has no ghost curves")


def with_pinned_runs(draw: Callable[[RunData, ViewState], Chart], result: RunData, state: ViewState) -> Chart:
    """A result's chart, with the measured curves of its ghosts wherever they measure the same thing."""
    contents, lines = draw(result, state), list[Line]()
    if not any(line.style == "measured" for line in contents.lines):
        return contents
    present = result.session
    for number, ghost in enumerate(state.pinned_runs, 1):
        run = ghost.session.run.model_copy(update={"window": present.run.window})
        theirs = draw(
            ghost.with_session(ghost.session.model_copy(update={"view": present.view, "run": run})), ViewState()
        )
        pin = "pinned" if len(state.pinned_runs) == 1 else f"pin {number}"
        for line in theirs.lines:
            if line.style == "measured" and theirs.y_label == contents.y_label:
                # A long run is recorded more coarsely, and may not be able to use the same window.
                changes = ["outdated"] if ghost.outdated(ghost.session.learners[line.colour]) else []
                changes += [*_differences(ghost.session, present, line.colour), *_window(ghost, result)]
                told = ", ".join(changes[:_MOST_DIFFERENCES] + ["…"] * (len(changes) > _MOST_DIFFERENCES))
                label = f"{line.label} ({pin}: {told})" if told else f"{line.label} ({pin})"
                colour = _colour(ghost.session.names[line.colour], line.colour, present)
                lines.append(
                    Line(f"ghost.{number}.{line.key}", label, colour, line.steps, line.values, pinned_run=number)
                )
    return replace(contents, lines=(*contents.lines, *lines))


def _colour(name: str, position: int, present: Session) -> int:
    """That of its namesake, or else one that no present learner has."""
    return present.names.index(name) if name in present.names else len(present.names) + position


def _window(ghost: RunData, result: RunData) -> list[str]:
    smoothed = result.session.view.average != "cumulative"
    theirs, ours = (one.grid.window(result.session.run.window) for one in (ghost, result))
    return [f"smoothed over {theirs:,}"] if smoothed and theirs != ours else []


def _differences(then: Session, now: Session, learner: int) -> Iterator[str]:
    """The settings that a pinned learner ran with, where they are not today's."""
    name = then.names[learner]
    if name in now.names:
        twin = now.learners[now.names.index(name)]
        yield from _unlike("", then.learners[learner].model_dump(mode="json"), twin.model_dump(mode="json"))
    yield from _unlike("", then.stream.model_dump(mode="json"), now.stream.model_dump(mode="json"))
    if then.interventions != now.interventions:
        yield "steered otherwise" if then.interventions else "unsteered"
    yield from _unlike("", *(one.run.model_dump(mode="json", exclude={"window"}) for one in (then, now)))


def _unlike(key: str, then: Any, now: Any) -> Iterator[str]:
    if then == now:
        return
    if key in CHECKSUMS.values():
        return
    if isinstance(then, str) and PurePath(then).is_absolute():
        # A figure gets passed around, and folders often name people.
        then = PurePath(then).name
    if not isinstance(then, dict):
        value = "other" if isinstance(then, list) else "unset" if then is None else str(then)[-_LONGEST_VALUE:]
        yield f"{key.replace('_', ' ')} {value}"
    elif not isinstance(now, dict) or then.get("kind") != now.get("kind"):
        yield f"{key} {then.get('kind', 'other')}".strip()
    else:
        for part, value in then.items():
            yield from _unlike(part, value, now.get(part))
