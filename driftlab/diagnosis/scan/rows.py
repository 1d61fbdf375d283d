"""The rows that a scan works on: the whole first repeat of a stream, or an even sample of a very long one."""

from dataclasses import dataclass, field, replace

import numpy as np

from driftlab.core.errors import InputError
from driftlab.core.progress import ProgressCallback
from driftlab.core.schema import Floats, Integers, Labels, Schema
from driftlab.diagnosis.diagnose import allows_skipping
from driftlab.diagnosis.sample import Period, read_examples, stratified_rows
from driftlab.learners.adapters.logged import Logged
from driftlab.session.checksums import ChecksumRecord, Checksums, references
from driftlab.session.defaults import logged_columns
from driftlab.session.model import Session
from driftlab.streams.base import Source
from driftlab.streams.table_stream import TableStream
from driftlab.tables.predictions import LoggedPredictions, read_predictions
from driftlab.tables.table import NO_FEATURES
from driftlab.tables.time_axis import TimeAxis

MAX_ROWS, MAX_VALUES, _MIN_SAMPLE = 1_000_000, 20_000_000, 4000


@dataclass(frozen=True, eq=False)
class ScanRows:
    session: Session
    schema: Schema
    """Without the time, and without any column of predictions."""
    length: int
    """That of the stream, which is more than the number of rows if they are a sample."""
    positions: Integers
    """How many examples of the stream precede each row."""
    x: Floats
    y: Labels
    logged: LoggedPredictions | None = None
    """A deployed model's output for each row."""
    logged_name: str | None = None
    time_axis: TimeAxis | None = None
    """That of the whole stream, so it takes steps and not rows."""
    class_counts: Integers | None = None
    warnings: tuple[str, ...] = ()
    checksums: Checksums = field(default_factory=dict)
    other_logged: dict[str, LoggedPredictions] = field(default_factory=dict)
    """The outputs of the session's further logged models, by name. Only their performance is measured."""

    @property
    def clock(self) -> Integers | None:
        """Each row's time in microseconds, if the stream has dates in order."""
        clock = self.time_axis.clock if self.time_axis else None
        return None if clock is None else clock[self.positions]

    def step(self, row: int) -> int:
        """The number of examples before a row, which may be the one after the last."""
        return self.length if row >= len(self.positions) else int(self.positions[row]) if row > 0 else 0


def read_rows(session: Session, report: ProgressCallback) -> ScanRows:
    record = ChecksumRecord(references(session.stream, ("stream",)), session.require_checksums, report)
    source = session.open_stream(report, repeats=1)
    schema, axis, warnings = source.schema, source.time_axis, list(source.warnings)
    limit = max(min(MAX_ROWS, MAX_VALUES // max(len(schema.features), 1)), _MIN_SAMPLE)
    positions = stratified_rows(Period(0, source.length), limit, np.random.default_rng(0))
    x, y = read_examples(source, positions, allows_skipping(session, source), report)
    if len(positions) < source.length:
        warnings.append(f"The scan uses an even sample of {len(positions):,} of the {source.length:,} examples.")
    omitted = NO_FEATURES.name, axis and axis.name
    kept = [index for index, feature in enumerate(schema.features) if feature.name not in omitted]
    if len(kept) < len(schema.features):
        schema, x = replace(schema, features=tuple(schema.features[index] for index in kept)), x[:, kept]
    models = _read_models(session, source, positions, warnings)
    name = next(iter(models), None)
    logged, counts, checksums = models.pop(name or "", None), source.class_counts, record.checksums()
    return ScanRows(
        session, schema, source.length, positions, x, y, logged, name, axis, counts, tuple(warnings), checksums, models
    )


def _read_models(
    session: Session, source: Source, positions: Integers, warnings: list[str]
) -> dict[str, LoggedPredictions]:
    """The columns that the session's ``logged`` learners replay, or else those that a new session would, by name."""
    rows, models = source.table_rows, dict[str, LoggedPredictions]()
    if rows is None or not rows.table.predictions or source.schema.task == "unlabelled":
        return models
    learners = session.logged_learners
    if not learners and isinstance(session.stream, TableStream):
        learners = [Logged(column=name) for name in logged_columns(session.stream, rows.table)]
    for learner in learners:
        name = learner.column_in(rows.table)
        score_of = None if learner.score_of is None else str(learner.score_of)
        try:
            if name not in rows.table.predictions:
                raise InputError(f"there is no prediction column {name!r}")
            logged = read_predictions(rows.table, name, learner.threshold, score_of, rows.positive)
            models.setdefault(name, logged.of_rows(rows.indices[0, positions]))
        except InputError as error:
            warnings.append(f"The logged predictions are not used: {error}.")
    return models
