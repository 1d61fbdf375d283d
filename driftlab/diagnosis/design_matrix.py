"""The columns that the models see."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Flags, Floats, Integers
from driftlab.diagnosis.bins import BINS, MISSING, Codes
from driftlab.diagnosis.sample import Sample

MOST_FEATURES = 64
_MOST_COLUMNS = 128
_CLEAR = 2.0


class Design(NamedTuple):
    x: Floats
    """Between 0 and 1: ranks of numbers, and indicators of categories and of missing values."""
    owners: Integers
    """The feature behind each column."""
    confounded: bool
    """Whether the features that were left out tell both the period and the class, and so could feign a new rule."""


def design(sample: Sample, codes: Codes, classes: Codes, training: Flags, pulse: Callable[[], None]) -> Design:
    """For all rows. Only the training rows have a say in which features are kept."""
    columns, owners = list[Floats](), list[int]()
    left_out = np.ones(len(codes), bool)
    for feature in _screened(_pulsing(codes[:, training], pulse), classes[training], sample.late[training]):
        own = _encoded(sample.x[:, feature], codes[feature], bool(sample.schema.features[feature].categories))
        if len(columns) + len(own) <= _MOST_COLUMNS:
            columns += own
            owners += [feature] * len(own)
            left_out[feature] = False
    if not columns:
        return Design(np.zeros((len(sample.y), 1)), np.array([-1]), False)
    groupings = sample.late.astype(np.int8), classes
    confounded = all(_tells(_pulsing(codes[left_out], pulse), groups, training) for groups in groupings)
    return Design(np.column_stack(columns), np.array(owners), confounded)


def _pulsing(codes: Codes, pulse: Callable[[], None]) -> Iterator[Codes]:
    """Column by column, with a chance to cancel at each."""
    for column in codes:
        pulse()
        yield column


def _tells(codes: Iterable[Codes], groups: Codes, training: Flags) -> bool:
    """Whether these columns' votes, summed, favour the true group on the other rows. Weak voters add up."""
    members = np.eye(groups.max() + 1)[groups]
    taught, judged = (members[rows] - members[rows].mean(axis=0) for rows in (training, ~training))
    votes = np.zeros(judged.shape)
    for column in codes:
        # A trend pools the evidence of all bins, and a table finds what is no trend.
        trend = (column - column[training].mean()) / max(column[training].std(), 1)
        table = np.eye(BINS + 1)[column[training]].T @ taught
        votes += np.outer(trend[~training], trend[training] @ taught) + 2 * table[column[~training]]
    terms = ((votes - votes.mean(axis=0)) * judged).sum(axis=1)
    return bool(terms.sum() > _CLEAR * np.sqrt(terms @ terms) + 1e-9)


def _encoded(values: Floats, codes: Codes, nominal: bool) -> list[Floats]:
    if nominal:
        used = np.unique(codes)
        return [(codes == code).astype(float) for code in used[len(used) <= 2 :]]
    present, ranks = codes != MISSING, np.full(len(values), 0.5)
    _, inverse, counts = np.unique(values[present], return_inverse=True, return_counts=True)
    ranks[present] = (counts.cumsum() - counts / 2)[inverse] / max(len(inverse), 1)
    return [column for column in (ranks, 1.0 - present) if np.ptp(column)]


def _screened(codes: Iterable[Codes], classes: Codes, late: Flags) -> list[int]:
    """In turn, the features that say most of the period, of the class, and of both together."""
    groups = late.astype(np.int64), classes.astype(np.int64), 2 * classes.astype(np.int64) + late
    scores = np.array([[_association(column, group) for group in groups] for column in codes]).reshape(-1, len(groups))
    in_turn = np.argsort(-scores, axis=0, kind="stable").ravel().tolist()
    return list(dict.fromkeys(in_turn))[:MOST_FEATURES]


def _association(column: Codes, groups: Integers) -> float:
    """Pearson's statistic, in standard deviations above what chance gives."""
    table = np.bincount(groups * (BINS + 1) + column, minlength=(groups.max() + 1) * (BINS + 1)).reshape(-1, BINS + 1)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(column)
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    return float((((table - expected) ** 2 / expected).sum() - freedom) / np.sqrt(2 * freedom)) if freedom else -np.inf
