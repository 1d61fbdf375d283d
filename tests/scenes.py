"""Short ways to look into a run in a test."""

import numpy as np

from driftlab.simulation.engine.loop import Simulation
from driftlab.simulation.space.build_scene import SceneRequest
from driftlab.simulation.space.observer import SceneObserver


def stopped_at(session, step=None):
    simulation = Simulation(session)
    while simulation.position < (step or simulation.length):
        simulation.advance(step)
    return simulation


def scene_of(simulation, pace="unhurried"):
    return SceneObserver(SceneRequest.of(simulation.session), pace)(simulation)


def inputs_at(scene, points):
    """Whole inputs, with the features out of view where the scene says that they are held."""
    x = np.tile(scene.fixed_values, (len(points), 1))
    x[:, scene.features] = points
    return x


def table_file(folder, text):
    (folder / "table.csv").write_text(text, encoding="utf-8")
    return {"kind": "file", "path": str(folder / "table.csv")}
