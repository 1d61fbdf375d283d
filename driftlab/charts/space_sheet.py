"""The space panel as rows for a spreadsheet."""

import math
from collections.abc import Iterator

import numpy as np

from driftlab.charts.chart import Space
from driftlab.schema import UNLABELLED, Feature, Floats
from driftlab.simulation.space.mapping import Map
from driftlab.simulation.space.scene import Dots


def space_rows(space: Space) -> Iterator[list[str | float]]:
    """The headings, then a row for each example, stored example, and corner of a map that was asked about."""
    scene = space.scene
    features = [scene.schema.features[index] for index in scene.features]

    def rows(what: str, who: str, places: Floats, labels: list[int], numbers: list[int]) -> Iterator[list[str | float]]:
        for row, (place, label) in enumerate(zip(places.tolist(), labels, strict=True)):
            name = "" if label == UNLABELLED else scene.schema.classes[label]
            yield [what, who, numbers[row] if numbers else "", *map(_cell, features, place), name]

    def dots(what: str, who: str, found: Dots) -> Iterator[list[str | float]]:
        return rows(what, who, found.places, found.labels.tolist(), found.numbers.tolist())

    def corners(what: str, who: str, found: Map) -> Iterator[list[str | float]]:
        sides = [_asked(found, axis, feature) for axis, feature in enumerate(features)]
        places = np.stack(np.meshgrid(*sides, indexing="ij"), axis=-1).reshape(-1, len(sides))
        return rows(what, who, places, found.at(places).tolist(), [])

    yield ["what", "learner", "number", *(f"feature: {feature.name}" for feature in features), "class"]
    yield from dots("example", "", scene.examples)
    if scene.target:
        yield from corners("target", "", scene.target.regions.map)
    for sight in scene.sights:
        if sight.regions:
            yield from corners("prediction", space.names[sight.learner], sight.regions.map)
        if sight.memory:
            yield from dots("remembered", space.names[sight.learner], sight.memory)


def _asked(found: Map, axis: int, feature: Feature) -> Floats:
    nodes = found.nodes(axis)[:: (len(found.labels) - 1) // found.asked]
    return np.unique(np.rint(nodes).clip(0, len(feature.categories) - 1)) if feature.categories else nodes


def _cell(feature: Feature, value: float) -> str | float:
    return "" if math.isnan(value) else feature.categories[int(value)] if feature.categories else value
