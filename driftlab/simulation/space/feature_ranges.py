"""What holds still while a run is watched: each feature's range, its usual value, and the pair that matters."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from driftlab.core.schema import Feature, Floats, Labels
from driftlab.session.model import Session
from driftlab.simulation.space.feature_pair import telling_pair
from driftlab.streams.base import Oracle, Source
from driftlab.streams.table_stream import TableStream

Range = tuple[float, float]

_STRETCHES, _STRETCH = 12, 400
_MOST_VALUES = 1_000_000
# A law that wanders is reached only by walking there.
_FURTHEST_WALK = 200_000
_TAIL, _LONGEST_TAIL = 0.005, 0.08
_FEW_VALUES = 12
_MOST_STRAYS = 0.05


@dataclass(frozen=True, eq=False)
class FeatureRanges:
    """It comes from a sample of the whole run, so it is the same at every step, however that was reached."""

    ranges: tuple[Range, ...]
    usual: Floats
    """Each feature's median, or its commonest category."""
    pair: tuple[int, ...]
    oracle: Oracle | None
    """Of the first repeat alone, and not the run's own."""
    partial: bool
    """Whether the sample is only of the start, since the stream can be read only in order."""

    def range_for(self, feature: int, recent: Floats) -> Range:
        """Its usual range, unless the stream has since gone where the sample could not follow."""
        (low, high), values = self.ranges[feature], recent[~np.isnan(recent)]
        if not self.partial or np.count_nonzero((values < low) | (values > high)) <= _MOST_STRAYS * len(values):
            return low, high
        least, most = _range(values, Feature(""))
        return min(low, least), max(high, most)


def set_stage(session: Session, source: Source) -> FeatureRanges:
    # A table can be read anywhere without harm. Any other stream may have a state, and is opened again.
    tabular = isinstance(session.stream, TableStream)
    own = source if tabular else session.open_stream(repeats=1)
    features = source.schema.features
    parts = list(_sample(session, own, session.run.repeats if tabular else 1))
    x, y = (np.concatenate(column) for column in zip(*parts, strict=True))
    stretches = np.arange(len(parts)).repeat([len(labels) for _, labels in parts])
    columns = [column[~np.isnan(column)] for column in x.T]
    ranges = ((0.0, 1.0),) if source.truth else tuple(map(_range, columns, features))
    usual = np.array(list(map(_usual, columns, features, ranges)))
    return FeatureRanges(
        ranges, usual, telling_pair(x, y, stretches, features), own.oracle, not (tabular or own.oracle)
    )


def _sample(session: Session, source: Source, repeats: int) -> Iterator[tuple[Floats, Labels]]:
    width = max(len(source.schema.features), 1)
    size = max(min(_STRETCH, _MOST_VALUES // (_STRETCHES * width)), 1)
    if source.oracle:
        last = min(source.length, _FURTHEST_WALK) if session.stream_facts().random_walk else source.length
        for index, step in enumerate(np.linspace(1, last, _STRETCHES).astype(int).tolist()):
            x, y = source.oracle.sample(step, index * size, size)
            yield x[0], y[0]
        return
    reach = source.length if isinstance(session.stream, TableStream) else min(source.length, _STRETCHES * size)
    stride, part = max(reach // _STRETCHES, size), max(_MOST_VALUES // (repeats * width), 1)
    for start in range(0, reach, stride):
        end = min(start + size, reach)
        blocks = (source.read(first, min(part, end - first)) for first in range(start, end, part))
        inputs, labels = zip(*((x[0].copy(), y[0].copy()) for x, y in blocks), strict=True)
        yield np.concatenate(inputs), np.concatenate(labels)


def _range(values: Floats, feature: Feature) -> Range:
    """A long tail is left out, since it would squeeze the rest into a corner."""
    if feature.categories:
        return -0.5, len(feature.categories) - 0.5
    least, most = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    if most - least <= 1e-9 * abs(most) + 1e-200:
        return least - max(abs(least) / 2, 1), most + max(abs(most) / 2, 1)
    low, high = np.quantile(values, (_TAIL, 1 - _TAIL)).tolist()
    if len(np.unique(values)) <= _FEW_VALUES or high - low <= 1e-9 * abs(high):
        low, high = least - 0.08 * (most - least), most + 0.08 * (most - least)
    else:
        reach = _LONGEST_TAIL * (high - low)
        low, high = max(least, low - reach), min(most, high + reach)
    unit = 10.0 ** math.floor(math.log10(high - low)) / 10
    return math.floor(low / unit) * unit, math.ceil(high / unit) * unit


def _usual(values: Floats, feature: Feature, extent: Range) -> float:
    if not len(values):
        return math.nan
    if feature.categories:
        return float(np.bincount(values.astype(np.int64)).argmax())
    # Rounded, so that a caption can give the very value.
    return round(float(np.median(values)), 2 - math.floor(math.log10(extent[1] - extent[0])))
