"""Making a scene of a simulation, which it leaves as it was."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from driftlab.core.component import did_you_mean
from driftlab.core.errors import format_exception
from driftlab.core.schema import Floats, Labels, Schema
from driftlab.learners.core.protocol import BlockLearner, stored_examples
from driftlab.numeric.distributions import DistributionsAt
from driftlab.session.model import Session
from driftlab.simulation.engine.inspection import SimulationView
from driftlab.simulation.space.contours import area, boundary, regions
from driftlab.simulation.space.decision_grid import Effort, map_classes
from driftlab.simulation.space.disagreement import TestSet, disagreement, make_test_set
from driftlab.simulation.space.feature_ranges import FeatureRanges, Range
from driftlab.simulation.space.scene import Density, LearnerScene, Points, Scene, Target
from driftlab.streams.base import Oracle

USUAL_LEARNERS = 3
MOST_REMEMBERED = 1500
_MOST_VALUES = 250_000
_BINS = 40


class SceneRequest(NamedTuple):
    """What the user has chosen to see."""

    features: tuple[str, str] | None
    learners: tuple[int, ...]
    zoom: tuple[Range, ...] | None
    examples: int

    @classmethod
    def of(cls, session: Session) -> "SceneRequest":
        view, names = session.view, session.names
        chosen = [index for index, name in enumerate(names) if name in (view.space_learners or ())]
        learners = tuple(chosen or range(min(len(names), USUAL_LEARNERS)))
        return cls(view.space_features, learners, view.space_zoom, view.space_examples)


@dataclass(frozen=True, eq=False)
class _Slice:
    """A line or a plane through the space of the inputs."""

    schema: Schema
    features: tuple[int, ...]
    held: Floats
    extent: tuple[Range, ...]

    def parts(self, places: Floats) -> list[Floats]:
        """Few enough places at a time for their inputs to be small."""
        return np.array_split(places, -(-len(places) * len(self.held) // _MOST_VALUES))

    def inputs(self, places: Floats) -> Floats:
        x = np.tile(self.held, (len(places), 1))
        for feature, values in zip(self.features, places.T, strict=True):
            categories = len(self.schema.features[feature].categories)
            x[:, feature] = np.rint(values).clip(0, categories - 1) if categories else values
        return x


def compose(inside: SimulationView, stage: FeatureRanges, aim: SceneRequest, effort: Effort) -> Scene:
    schema, step = inside.source.schema, max(inside.position, 1)
    features, warning = _features(schema, aim.features, stage.pair)
    x, y, span = inside.recent.latest(aim.examples)
    whole = tuple(stage.range_for(feature, x[:, feature]) for feature in features)
    extent = aim.zoom if aim.zoom and len(aim.zoom) == len(whole) and not warning else whole
    plane = _Slice(schema, features, stage.usual, extent)

    ages = np.arange(len(y))[::-1]
    lasting = np.zeros(len(y), bool)
    examples = Points(x[:, features], y.astype(np.int64), inside.position - ages, 1 - ages / span, lasting, len(y))
    density = None
    if len(features) == 1:
        truth = inside.source.truth
        density = _exact_density(truth, step) if truth else _histogram(examples, plane)
    on_points = density is not None and density.exact and bool((density.starts == density.ends).all())
    target = _target(stage.oracle, step, plane, effort) if stage.oracle and not on_points else None
    tests = make_test_set(stage.oracle, step, len(schema.features), density, effort) if stage.oracle else None
    shown = [index for index in aim.learners if index < len(inside.models)]
    sights = tuple(_sight(index, inside.models[index], plane, effort, target, tests) for index in shown)
    coarse = effort.patient and any(sight.regions and not sight.regions.grid.complete for sight in sights)
    view = features, extent, whole, stage.usual
    return Scene(inside.position, schema, *view, examples, span, sights, target, density, warning, coarse)


def warm_up(inside: SimulationView, aim: SceneRequest) -> None:
    """Compile what a scene needs, which must not count as the time that one takes."""
    for model in (inside.models[index] for index in aim.learners if index < len(inside.models)):
        if model and model.compiled:
            try:
                model.predict(np.empty((1, 0, len(inside.source.schema.features))))
            except Exception:
                continue


def _features(schema: Schema, wanted: tuple[str, str] | None, usual: tuple[int, ...]) -> tuple[tuple[int, ...], str]:
    names = [feature.name for feature in schema.features]
    if wanted is None or len(names) < 2:
        return usual, ""
    for name in wanted:
        if name not in names:
            return usual, f"The stream has no feature {name!r}; {did_you_mean(name, names)}"
    return tuple(map(names.index, wanted)), ""


def _target(oracle: Oracle, step: int, plane: _Slice, effort: Effort) -> Target:
    doubts = [0.0]

    def classify(places: Floats) -> Labels:
        chances = np.hstack([oracle.probabilities(step, plane.inputs(part)) for part in plane.parts(places)])
        doubts.append(1 - chances.max(axis=0).min())
        return chances.argmax(axis=0).astype(np.int16)

    found = map_classes(classify, plane.extent, effort, compiled=True)
    return Target(regions(found), boundary(found), deterministic=max(doubts) < 1e-9)


def _sight(
    index: int, model: BlockLearner | None, plane: _Slice, effort: Effort, target: Target | None, tests: TestSet | None
) -> LearnerScene:
    if model is None:
        return LearnerScene(index, note="It has failed.")

    def predict(x: Floats) -> Labels:
        return model.predict(x[None])[0]

    def classify(places: Floats) -> Labels:
        return np.concatenate([predict(plane.inputs(part)) for part in plane.parts(places)])

    try:
        found = map_classes(classify, plane.extent, effort, model.compiled)
        share = disagreement(predict, tests, effort, model.compiled) if tests else None
    except (Exception, SystemExit) as error:
        # These are inputs that the run never gave it, so the run must not suffer for them.
        return LearnerScene(index, note=f"It cannot be mapped. {format_exception(error)}")
    memory = None
    if stored := stored_examples(model, 0, MOST_REMEMBERED):
        places = stored.x[:, plane.features]
        memory = Points(places, stored.y, stored.updates + 1, stored.weights, stored.long_term, stored.total)
    if target is None:
        return LearnerScene(index, regions(found), memory, wrong_share=share)
    finer = max(found, target.regions.grid, key=lambda one: len(one.labels))
    wrong = found.refined(len(finer.labels)) != target.regions.grid.refined(len(finer.labels))
    return LearnerScene(index, regions(found), memory, area(finer, wrong), share)


def _exact_density(truth: DistributionsAt, step: int) -> Density:
    laws = truth(np.array([step]))
    if len(laws.points):
        return Density(laws.points, laws.points, laws.point_masses[0], laws.point_ones[0].astype(np.int64), True)
    starts, ends = laws.edges[0, :-1], laws.edges[0, 1:]
    wide = ends - starts > 1e-12
    return Density(starts[wide], ends[wide], laws.masses[0, wide], laws.ones[0, wide].astype(np.int64), True)


def _histogram(examples: Points, line: _Slice) -> Density:
    categories = len(line.schema.features[line.features[0]].categories)
    edges = np.arange(categories + 1) - 0.5 if categories else np.linspace(*line.extent[0], _BINS + 1)
    values = examples.positions[:, 0]
    inside = (values >= edges[0]) & (values <= edges[-1])
    bins = (np.searchsorted(edges, values[inside], side="right") - 1).clip(max=len(edges) - 2)
    parts, counts = np.unique(np.column_stack([bins, examples.labels[inside]]), axis=0, return_counts=True)
    return Density(edges[parts[:, 0]], edges[parts[:, 0] + 1], counts / max(len(values), 1), parts[:, 1], False)
