"""Looking at a run again and again, without holding it up."""

import threading
import time
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from driftlab.core.errors import format_exception
from driftlab.core.progress import ProgressCallback, no_progress
from driftlab.session.model import Session
from driftlab.simulation.engine.inspection import SimulationView
from driftlab.simulation.engine.loop import Simulation, run_until
from driftlab.simulation.result import RunData
from driftlab.simulation.space.build_scene import SceneRequest, compose, warm_up
from driftlab.simulation.space.decision_grid import Effort
from driftlab.simulation.space.feature_ranges import FeatureRanges, set_stage
from driftlab.simulation.space.scene import Scene

Pace = Literal["moving", "still", "unhurried"]
"""A run that is playing; one that somebody is waiting to see; or one with no limit on the time."""

_EFFORTS: dict[Pace, Effort] = {
    "moving": Effort(even=32, finest=256, seconds=0.04, patient=False),
    "still": Effort(even=128, finest=512, seconds=2.0),
    "unhurried": Effort(even=128, finest=512),
}
# A run with no time to spare works this many times as long as a scene took, before the next is made.
_WORK_A_LOOK = 6
# Painting costs too, however quickly the scene was made.
_SHORTEST_FRAME = 0.04


class _Look(NamedTuple):
    aim: SceneRequest
    scene: Scene
    seconds: float
    ended: float
    worked: float


@dataclass
class SceneCache:
    """What successive lenses share. A worker that is being retired may still be using it."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    staged: tuple[Session, FeatureRanges] | None = None
    last: _Look | None = None


@dataclass(frozen=True)
class SceneObserver:
    aim: SceneRequest
    pace: Pace = "unhurried"
    studio: SceneCache = field(default_factory=SceneCache)

    def __call__(self, simulation: Simulation) -> Scene | str:
        """The scene, or why there is none. While the run moves, it may be that of a little earlier."""
        inside, studio = simulation.view(), self.studio
        if not inside.source.schema.features:
            return "The stream has no features."
        pace = "still" if self.pace == "moving" and simulation.finished else self.pace
        with studio.lock:
            try:
                if studio.staged is None or studio.staged[0] is not inside.session:
                    studio.staged, studio.last = (inside.session, set_stage(inside.session, inside.source)), None
                if pace == "moving" and studio.last and self._too_soon(studio.last, inside):
                    return studio.last.scene
                warm_up(inside, self.aim)
                began = time.perf_counter()
                scene = compose(inside, studio.staged[1], self.aim, _EFFORTS[pace])
            except Exception as error:
                # A plug-in stream can fail in any way, and a picture is not worth the run.
                return f"The space cannot be drawn. {format_exception(error)}"
            now = time.perf_counter()
            look = _Look(self.aim, scene, now - began, now, inside.seconds)
            studio.last = look if pace == "moving" else None
            return scene

    def _too_soon(self, last: _Look, inside: SimulationView) -> bool:
        if last.aim != self.aim or last.scene.step > inside.position:
            return False
        worked = inside.seconds - last.worked
        rested = time.perf_counter() - last.ended - worked
        if worked + rested < _SHORTEST_FRAME:
            return True
        return rested < max(last.seconds, worked) and worked + rested < _WORK_A_LOOK * last.seconds


def run_with_scene(
    session: Session, workers: int | None = None, *, report: ProgressCallback = no_progress, until: int | None = None
) -> tuple[RunData, Scene | str | None]:
    """As ``run``, with the scene of the last step."""
    simulation = run_until(session, workers, report, until)
    if not isinstance(simulation, Simulation):
        return simulation.result(), None
    report("Mapping the space", None)
    result, scene = simulation.result(), SceneObserver(SceneRequest.of(session))(simulation)
    warnings = (scene.warning,) if isinstance(scene, Scene) and scene.warning else ()
    return replace(result, warnings=result.warnings + warnings), scene
