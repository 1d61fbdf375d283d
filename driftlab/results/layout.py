"""Every key of a stored result.

The keys and words here are a promise to all later releases. To store a new field, add a ``Key`` that is ``late``.
If a field is renamed, keep its key and give the ``attribute``.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np

from driftlab.bounds.base import Applicability, Assumption, GuaranteeType
from driftlab.bounds.monitor import BoundValue, Overlay, PeriodTerms
from driftlab.learners.core.protocol import MemberRecords
from driftlab.numeric.distributions import DriftMagnitude
from driftlab.numeric.running_sums import Grid
from driftlab.results.serialisers import (
    COUNT,
    FLAG,
    NUMBER,
    TEXT,
    ArrayWriter,
    Key,
    ReadContext,
    Serialiser,
    array,
    converted,
    keyed,
    many,
    maybe,
    one_of,
    record,
)
from driftlab.results.stored_types import Cells, Column, Surveyed
from driftlab.session.model import Session
from driftlab.simulation.metrics.classification import Scores
from driftlab.simulation.metrics.detection import Alarms, Detection
from driftlab.simulation.metrics.risk import BayesCurve, RiskCurve
from driftlab.simulation.metrics.tracking import Tracking
from driftlab.simulation.result import LearnerResult, RunData
from driftlab.streams.base import StreamFacts
from driftlab.streams.timeline import Span
from driftlab.tables.time_axis import TimeAxis

LEFT_OUT = {RunData: {"session", "revisions", "checksums"}}
"""The fields that have no key here. They are stored beside the result."""

_STEPS, _CURVE, _TOTALS = array("i", "points"), array("fi", "points"), array("fi", "totals", "repeats")
_FIGURE = maybe(NUMBER)
_RECENT = Key(maybe(array("b", "repeats", "recent")), late=True)

REVISIONS = keyed(
    Serialiser(lambda value, _: value, lambda raw, spot: (TEXT if type(raw) is str else COUNT).read(raw, spot))
)

_STREAM = record(
    StreamFacts,
    drifts=many(COUNT),
    spans=many(record(Span, start=COUNT, end=COUNT)),
    wanders=Key(FLAG, "random_walk"),
    gamma=_FIGURE,
    noise=_FIGURE,
    fixed_target=maybe(FLAG),
    dimension=maybe(COUNT),
    forces=maybe(one_of(("drift", "sampling"))),
    scheduled=FLAG,
    glides=Key(FLAG, "continuous_drift", late=True),
)
_SCORES = record(
    Scores,
    error=_FIGURE,
    error_ci=maybe(many(NUMBER, 2)),
    kappa=_FIGURE,
    kappa_t=_FIGURE,
    kappa_m=_FIGURE,
    macro_f1=_FIGURE,
)
_DETECTION = record(Detection, alarms=NUMBER, warnings=NUMBER, delay=_FIGURE, missed=_FIGURE, false_alarms=_FIGURE)
_SEATS = "moments", "seats"
_LEARNER = record(
    LearnerResult,
    scores=_SCORES,
    seconds=NUMBER,
    memory=_FIGURE,
    digest=Key(TEXT, "prediction_hash"),
    compiled=FLAG,
    failure=maybe(TEXT),
    remark=Key(TEXT, "note"),
    mistakes=_TOTALS,
    recent_mistakes=_RECENT,
    expert_mistakes=many(_TOTALS),
    regrets=keyed(_TOTALS, numbered=True),
    risk=record(RiskCurve, steps=_STEPS, mean=_CURVE, margin=_CURVE, estimated=FLAG, by_repeat=many(NUMBER)),
    member_steps=_STEPS,
    members=record(
        MemberRecords,
        numbers=array("i", *_SEATS),
        weights=array("f", *_SEATS),
        held=Key(array("f", "moments"), "stored_counts"),
    ),
    labels=Key(_FIGURE, "label_share"),
    tracking=maybe(record(Tracking, score=NUMBER, mistakes=NUMBER, change=NUMBER)),
    alarms=maybe(record(Alarms, alarms=array("i", "alarms"), warnings=array("i", "warnings"), detection=_DETECTION)),
)

_SENSES = {
    "expected": GuaranteeType.EXPECTED,
    "finally-expected": GuaranteeType.FINALLY_EXPECTED,
    "probable": GuaranteeType.PROBABLE,
    "sure": GuaranteeType.SURE,
}
_VERDICT = record(
    Applicability,
    status=one_of(("proved", "estimated", "not-applicable")),
    reason=TEXT,
    assumptions=many(record(Assumption, text=TEXT, holds=FLAG, otherwise=TEXT)),
    sense=Key(one_of(_SENSES), "guarantee"),
    until=Key(maybe(COUNT), late=True),
)
_ROUND = record(
    PeriodTerms,
    start=COUNT,
    stop=COUNT,
    terms=array("f", 4),
    origins=array("i", "experts", 2),
    shares=array("f", "experts", 4),
    clipped=FLAG,
    loss=NUMBER,
    vote_loss=NUMBER,
    risk=NUMBER,
    vote_risk=NUMBER,
)
_READING = record(
    BoundValue,
    value=_FIGURE,
    measured=_FIGURE,
    violated=maybe(FLAG),
    overlays=many(record(Overlay, plot=TEXT, label=TEXT, steps=_STEPS, upper=maybe(_CURVE), lower=maybe(_CURVE))),
    vacuous=maybe(FLAG),
    step=maybe(COUNT),
    terms=keyed(NUMBER),
    rounds=many(_ROUND),
)
_BOUND = converted(
    record(SimpleNamespace, verdict=_VERDICT, reading=_READING),
    lambda pair: SimpleNamespace(verdict=pair[0], reading=pair[1]),
    lambda bound: (bound.verdict, bound.reading),
)

_MOVEMENT = record(DriftMagnitude, steps=_STEPS, inputs=_CURVE, rule=_CURVE, joint=_CURVE)
_CELLS = record(Column, numbers=maybe(array("f", "rows")), utf8=maybe(array("u", "bytes")), ends=maybe(_STEPS))
_CLOCK = record(
    TimeAxis,
    name=TEXT,
    cells=converted(_CELLS, Column.of, Cells),
    moments=Key(maybe(array("fiM", "rows")), "sorted_values"),
)
_NUMBERS = array("fib", "rows")


def _write_column(values: Any, heap: ArrayWriter) -> Any:
    return values.tolist() if values.dtype.kind == "U" else _NUMBERS.write(values, heap)


def _read_column(raw: Any, spot: ReadContext) -> Any:
    if not isinstance(raw, list):
        return _NUMBERS.read(raw, spot._replace(axes={}))
    texts = many(TEXT).read(raw, spot)
    # NumPy pads every text to the length of the longest.
    spot.spend(4 * len(texts) * max(map(len, texts), default=0))
    return np.array(texts, str)


def result_of(session: Session) -> Serialiser:
    """The form of a result of this session."""
    return record(
        RunData,
        session,
        examples=COUNT,
        length=COUNT,
        chance=Key(NUMBER, "guessing_error"),
        warnings=many(TEXT),
        stream=Key(_STREAM, "facts"),
        grid=record(Grid, steps=_STEPS, stride=COUNT),
        scored=_TOTALS,
        last_scored=Key(maybe(COUNT), late=True),
        recent_scored=_RECENT,
        learners=many(_LEARNER),
        bounds=many(_BOUND),
        movement=Key(
            maybe(converted(_MOVEMENT, lambda work_out: work_out(), lambda movement: lambda: movement)),
            "drift_magnitude",
        ),
        survey=Key(
            maybe(converted(record(Surveyed, lag=COUNT, movement=_MOVEMENT), Surveyed.of, lambda survey: survey)),
            "drift_estimator",
        ),
        clock=maybe(_CLOCK),
        bayes=maybe(record(BayesCurve, steps=_STEPS, values=_CURVE, estimated=FLAG)),
        tables=keyed(keyed(Serialiser(_write_column, _read_column))),
    )
