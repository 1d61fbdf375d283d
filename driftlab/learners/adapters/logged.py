"""Replaying the predictions that a deployed model left in a data file."""

import copy
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import PrivateAttr

from driftlab.core.component import did_you_mean, parameter
from driftlab.core.errors import InputError
from driftlab.core.schema import Floats, Integers, Label, Labels
from driftlab.jit import kernel
from driftlab.learners.core.arrays import fill
from driftlab.learners.core.base import BOTH_TASKS, Learner, LearnerFacts, ScoreKind
from driftlab.learners.core.event_clock import STEP
from driftlab.learners.core.label_budget import LabelBudget
from driftlab.learners.core.labels import as_label
from driftlab.learners.core.prequential import PrequentialLoop
from driftlab.learners.core.protocol import BlockLearner, BuildContext
from driftlab.learners.ensembles.auto import Auto
from driftlab.learners.experts.base import ExpertLearner
from driftlab.learners.forgetting.reset_on_drift import ResetOnDrift
from driftlab.streams.base import OptionalClassName
from driftlab.tables.corrections import Name
from driftlab.tables.predictions import LoggedPredictions, read_predictions
from driftlab.tables.table import Table


class Logged(Learner):
    """Replays a column of the data file that holds a deployed model's predictions or scores. It learns nothing.

    A column of classes gives predictions and no scores. With two classes, numbers from 0 to 1 and percentages are
    probabilities, and other numbers only rank. With more classes, name any one of a set such as p_cat, p_dog and p_fox.
    A missing score counts as the mean of the earlier ones, and a missing class as the commonest of them.

    In regression the column holds predictions of the target, and a missing one counts as the last known target.

    The column is not a feature of any learner.
    """

    title = "Logged predictions"
    group = "Baselines"
    tasks = BOTH_TASKS
    knows_classes = True

    kind: str = "logged"
    column: Name | None = parameter(
        None, "The column to replay.", unset="the first prediction column", shape="column", max_length=200
    )
    threshold: float | None = parameter(
        None,
        "The lowest score at which its class is predicted. Automatic is 0.5 for probabilities, 0 for scores of both "
        "signs, and otherwise the middle of their range.",
        unset="automatic",
    )
    score_of: OptionalClassName = parameter(
        None,
        "The class that a high score stands for. Automatic is the one in the column's name, or else 1, true or yes, or "
        "else the positive class.",
        unset="automatic",
    )
    _scores: ScoreKind | None = PrivateAttr("probabilities")

    @property
    def default_name(self) -> str:
        return self.column or self.kind

    def facts(self) -> LearnerFacts:
        return LearnerFacts(scores=self._scores, column=self.column or "")

    def for_data(self, context: BuildContext) -> Self:
        learner = self.model_copy()
        learner._scores = self.read(context).kind
        return learner

    def check(self, context: BuildContext) -> None:
        self.read(context)

    def check_inside(self, outer: Learner) -> None:
        # The others show their members stored examples, whose steps the event clock does not always tell.
        if not isinstance(outer, ExpertLearner | Auto | ResetOnDrift):
            allowed = "It can be an expert of weighted-majority, hedge, fixed-share or auto, or inside reset-on-drift"
            raise InputError(f"logged predictions cannot be trained, so they cannot be inside {outer.kind}. {allowed}")

    def build(self, context: BuildContext) -> "LoggedState":
        assert context.table_rows is not None
        logged, rows = self.read(context), context.table_rows.indices
        orders = np.arange(context.slots) * len(rows) // context.slots
        return LoggedState(logged.predicted, logged.scores, logged.kind == "probabilities", rows, orders, context.clock)

    def model(self, context: BuildContext, budget: LabelBudget | None = None) -> BlockLearner:
        logged = self.read(context)
        wants_scores = context.wants_scores and logged.kind is not None
        loop = _NotingLoop(self.build(context), replace(context, wants_scores=wants_scores), 0, budget)
        loop.text = " ".join(logged.notes)
        return loop

    def column_in(self, table: Table) -> str:
        """The column that it replays, which is empty if none is set and the table has no predictions."""
        return self.column or next(iter(table.predictions), "")

    def read(self, context: BuildContext) -> LoggedPredictions:
        if context.table_rows is None:
            reason = "logged replays a column of a data file, so it cannot run on a generated stream or in a study"
            raise InputError(reason, ("kind",))
        table = context.table_rows.table
        if not (name := self.column_in(table)):
            raise InputError("choose the column that holds the predictions", ("column",))
        if name == table.roles.label:
            raise InputError(f"{name!r} is the label; choose the column that predicts it", ("column",))
        if name in table.ignored and name not in table.predictions:
            reason = f"the column {name!r} is ignored; list it among the stream's predictions"
            raise InputError(reason, ("column",), context.table_rows.prediction_fix(name))
        if name not in table.predictions:
            hint = did_you_mean(name, [*table.ignored, *(feature.name for feature in table.schema.features)])
            raise InputError(f"there is no column {name!r}; {hint}", ("column",))
        score_of = None if self.score_of is None else str(self.score_of)
        return read_predictions(table, name, self.threshold, score_of, context.table_rows.positive)


class _NotingLoop(PrequentialLoop):
    text = ""

    def note(self) -> str:
        return self.text


@kernel.state
class LoggedState(NamedTuple):
    predicted: Labels
    scores: Floats
    """[row, class], with no rows if the column holds classes."""
    are_probabilities: bool
    rows: Integers
    """[order, step]"""
    orders: Integers
    """The order that each slot's repeat has."""
    clock: Integers

    def row(self, slot: int) -> int:
        # After the last example, the clock waits for one that never comes.
        return self.rows[self.orders[slot], min(self.clock[STEP], self.rows.shape[1] - 1)]

    def predict(self, slot: int, x: Floats) -> Label:
        return as_label(self.predicted[self.row(slot)])

    def predict_scores(self, slot: int, x: Floats, out: Floats) -> int:
        for label in range(len(out)):
            out[label] = self.scores[self.row(slot), label] if len(self.scores) else 0.0
        return self.predict(slot, x)

    def probabilities(self, slot: int, x: Floats, out: Floats) -> bool:
        if self.are_probabilities:
            self.predict_scores(slot, x, out)
        else:
            fill(out, 0.0)
            out[self.predict(slot, x)] = 1.0
        return self.are_probabilities

    def learn(self, slot: int, x: Floats, y: Label, weight: float) -> None:
        pass

    def reset(self, slot: int) -> None:
        pass

    def memory_bytes(self, slot: int) -> float:
        return np.nan

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # Only the clock changes, and the rest is as long as the file.
        return self._replace(clock=copy.deepcopy(self.clock, memo))
