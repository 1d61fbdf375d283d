"""What a backtest of retraining policies found."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from driftlab.core.schema import Floats, Integers, Task
from driftlab.session.checksums import Checksums
from driftlab.session.model import Session
from driftlab.session.retraining import NEVER, Retraining
from driftlab.simulation.metrics.classification import finite_or_none
from driftlab.tables.time_axis import TimeAxis

Interval = tuple[float, float]


class Policy(NamedTuple):
    every: int | str
    """A number of examples, a duration, "alarm" or "never"."""
    history: int | str
    """A number of examples, a duration or "all"."""


@dataclass(frozen=True, eq=False)
class PolicyScore:
    policy: Policy
    retrained_at: tuple[int, ...]
    """The number of examples before each retraining. The initial fit is not one."""
    score: float
    interval: Interval
    """The 95% interval of the score."""
    curve: Floats
    """The score of each period that ends at one of the backtest's ``curve_steps``."""
    net_score: float = math.nan
    """The score, made worse by the cost of the retrainings."""
    shortfall: float = math.nan
    """How much worse its net score is than the best."""
    shortfall_interval: Interval = math.nan, math.nan
    """Lower and upper 95% limits of its shortfall from whichever policy is truly the best."""

    @property
    def is_worse(self) -> bool:
        """Whether it can be told from the best."""
        return self.shortfall_interval[0] > 0

    @property
    def retrains(self) -> int:
        return len(self.retrained_at)


class LoggedScore(NamedTuple):
    """A deployed model's score on the same span."""

    name: str
    column: str
    score: float
    curve: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """The scores of retraining policies. ``to_dict`` gives them as ``driftlab retrain --json`` does."""

    session: Session
    """Its ``retraining`` has every value that was chosen for the data, so it reproduces this backtest."""
    metric: str
    scored: tuple[int, int]
    """The numbers of examples before the scored span and at its end."""
    policies: tuple[PolicyScore, ...]
    margins: Floats
    """[policy, other]: the lead of the other beyond which a policy is called worse."""
    curve_steps: Integers
    length: int
    examples: int
    """How many labelled examples were scored."""
    blocks: int
    """How many blocks of them the intervals treat as independent."""
    fits: int
    """How many models were fitted for all policies together."""
    is_steady: bool
    """Whether never retraining was tried, and there is no evidence that its score changed within the span."""
    recommended: int = 0
    best: int = 0
    """The policy with the best net score."""
    label: str = ""
    task: Task = "classification"
    positives: int | None = None
    """How many of the scored examples are of the positive class, if there is one."""
    logged: tuple[LoggedScore, ...] = ()
    time_axis: TimeAxis | None = None
    warnings: tuple[str, ...] = ()
    checksums: Checksums = field(default_factory=dict)
    alarms_on_positives: bool = False
    """Whether the detector was given the ranks of the examples of a rare positive class, and not the mistakes."""

    @property
    def settings(self) -> Retraining:
        assert self.session.retraining
        return self.session.retraining

    @property
    def never(self) -> int | None:
        """The index of the policy that never retrains, if it was tried."""
        return next((index for index, entry in enumerate(self.policies) if entry.policy.every == NEVER), None)

    def to_dict(self) -> dict[str, Any]:
        return {
            "metric": self.metric,
            "scored": list(self.scored),
            "recommended": self.recommended,
            "best": self.best,
            "policies": [_policy_dict(entry) for entry in self.policies],
            "logged": [
                {"name": entry.name, "column": entry.column, "score": finite_or_none(entry.score)}
                for entry in self.logged
            ],
            "examples": self.examples,
            "positives": self.positives,
            "steady": self.is_steady,
            "blocks": self.blocks,
            "fits": self.fits,
            "settings": self.settings.model_dump(mode="json"),
            "warnings": list(self.warnings),
        }


def _policy_dict(entry: PolicyScore) -> dict[str, Any]:
    return {
        **entry.policy._asdict(),
        "retrains": entry.retrains,
        "score": finite_or_none(entry.score),
        "interval": list(map(finite_or_none, entry.interval)),
        "net_score": finite_or_none(entry.net_score),
        "shortfall": finite_or_none(entry.shortfall),
        "shortfall_interval": list(map(finite_or_none, entry.shortfall_interval)),
        "worse": entry.is_worse,
        "retrained_at": list(entry.retrained_at),
    }
