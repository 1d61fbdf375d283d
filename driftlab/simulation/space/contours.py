"""From a map's grid to shapes that can be drawn at any size."""

from itertools import pairwise
from typing import Any

import numpy as np

from driftlab.core.schema import Flags, Floats
from driftlab.simulation.space.decision_grid import DecisionGrid
from driftlab.simulation.space.scene import Regions, Shape

# A coarser grid would lose whole features if its steps were smoothed away.
_SMOOTHED_FROM, _EASING = 128, 8


def regions(found: DecisionGrid) -> Regions:
    first, *others = _classes(found)
    whole = np.array(found.extent).T
    ground = whole if len(found.extent) == 1 else np.array([whole[[0, 1, 1, 0], 0], whole[[0, 0, 1, 1], 1]]).T
    return Regions(found, {first: (ground,)} | {label: area(found, found.labels == label) for label in others})


def area(grid: DecisionGrid, inside: Flags) -> Shape:
    """The shape of some of the corners of a map."""
    if inside.ndim == 1:
        nodes = grid.coordinates(0)
        edges = np.concatenate([nodes[:1], (nodes[1:] + nodes[:-1]) / 2, nodes[-1:]])
        return tuple(edges[np.flatnonzero(np.diff(inside, prepend=False, append=False))].reshape(-1, 2, 1))
    return _paths(_contours(grid, inside).filled(0.5, 2)) if inside.any() else ()


def boundary(found: DecisionGrid) -> Shape:
    """Where the class changes: curves in a plane, or single points on a line."""
    if found.labels.ndim == 1:
        nodes = found.coordinates(0)
        return tuple(((nodes[1:] + nodes[:-1]) / 2)[np.diff(found.labels) != 0].reshape(-1, 1, 1))
    # The last class borders only on the others.
    curves = (_paths(_contours(found, found.labels == label).lines(0.5)) for label in _classes(found)[:-1])
    return tuple(_eased(path) if len(found.labels) > _SMOOTHED_FROM else path for paths in curves for path in paths)


def _eased(path: Floats) -> Floats:
    """Without the ripple that a grid leaves on a slope, which a dark line would show. The ends stay put."""
    path = path.copy()
    for _ in range(_EASING):
        path[1:-1] = (path[:-2] + path[1:-1] + path[2:]) / 3
    return path


def _classes(found: DecisionGrid) -> list[int]:
    return np.flatnonzero(np.bincount(found.labels.ravel())).tolist()


def _contours(grid: DecisionGrid, inside: Flags) -> Any:
    """Only the box round the corners is searched, which matters with many classes."""
    from contourpy import contour_generator

    across, up = (np.flatnonzero(inside.any(axis=axis)) for axis in (1, 0))
    box = tuple(slice(max(used[0] - 3, 0), used[-1] + 4) for used in (across, up))
    heights = inside[box].astype(np.uint16)
    passes = 4 if len(inside) > _SMOOTHED_FROM else 0
    for _ in range(2):
        heights = np.pad(heights, ((passes // 2,) * 2, (0, 0)), mode="edge")
        for _ in range(passes):
            heights = heights[1:] + heights[:-1]
        heights = heights.T
    places = grid.coordinates(0)[box[0]], grid.coordinates(1)[box[1]]
    kind = "ChunkCombinedOffset"
    return contour_generator(*places, heights.T / 4.0**passes, line_type=kind, fill_type=kind)


def _paths(contours: Any) -> Shape:
    (points,), (offsets,) = contours
    return () if points is None else tuple(points[first:end] for first, end in pairwise(offsets.tolist()))
