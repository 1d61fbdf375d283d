import numpy as np

from driftlab.core.component import did_you_mean, parameter
from driftlab.core.errors import InputError
from driftlab.core.schema import Flags, Floats, Integers
from driftlab.learners.chunks.chunk import Chunk
from driftlab.learners.chunks.design_matrix import design
from driftlab.learners.chunks.ensemble import Ensemble
from driftlab.learners.chunks.ensemble_base import ChunkEnsemble, size_parameter
from driftlab.learners.core.protocol import BuildContext

# Added to each variance, in units of the chunk's own: a few rare examples have a singular covariance.
_SHRINKAGE = 0.1


class Sera(ChunkEnsemble):
    """For a rare class: tops up each chunk with the past rare examples that are most like its own, and refits.

    Likeness is the Mahalanobis distance to the chunk's rare examples; if it has none, the latest are taken. It
    finds more of the rare class at the price of more false alarms, so its plain error may well be higher.

    Several experts are bagged and vote equally. Beyond the paper: every bag has each of the chunk's own rare
    examples once, and the covariance is shrunk, so that a single rare example is enough.
    """

    title = "Selectively recursive (SERA)"
    plain_vote = False
    formula = (r"d(x)^2 = (x - \mu)^\top \Sigma^{-1} (x - \mu)",)
    citation = (
        "Chen and He (2009), SERA: selectively recursive approach towards nonstationary imbalanced stream data mining."
    )
    revision = 2

    kind: str = "sera"
    rare: str | None = parameter(None, "The name of the rare class.", unset="the rarest so far", max_length=1000)
    ratio: float = parameter(0.5, "How many rare examples it aims to have for each other one.", gt=0, le=10)
    memory: int = parameter(5000, "The most rare examples kept, the latest.", unit="examples", ge=0, le=10**6)
    size: int = size_parameter(10, "The experts fitted on each chunk. A single one gets the topped-up chunk as it is.")

    def check(self, context: BuildContext) -> None:
        super().check(context)
        if self.rare is not None and self.rare not in context.schema.classes:
            raise InputError(
                f"there is no class {self.rare!r}; {did_you_mean(self.rare, context.schema.classes)}", ("rare",)
            )

    def ensemble(self, context: BuildContext) -> Ensemble:
        return _ToppedUp(self, context)


class _ToppedUp(Ensemble):
    def __init__(self, rule: Sera, context: BuildContext) -> None:
        super().__init__(rule.bank(context), context)
        self._rule, self._schema = rule, context.schema
        self._random = np.random.default_rng([int(context.keys[0]), 1])
        self._counts = np.zeros(context.classes)
        x, y = context.empty_block()
        self._store = Chunk(x[0], y[0], np.empty(0), 0, 0)

    def learn(self, chunk: Chunk) -> None:
        self._counts += np.bincount(chunk.y, chunk.weights, self.classes)
        rare = self._rare_class()
        own = chunk.y == rare
        past = self._store.rows(self._store.y == rare)
        wanted = max(round(self._rule.ratio * np.count_nonzero(~own)) - np.count_nonzero(own), 0)
        recalled = past.rows(np.sort(self._by_likeness(past.x, chunk.x, chunk.x[own])[:wanted]))
        # In the order of the stream, for a base that cares.
        topped_up = recalled.followed_by(chunk)
        fixed = np.append(np.zeros(len(recalled.y), bool), own)

        self.seat([], np.empty(0))
        experts = [self.recruit(topped_up.rows(self._bag(fixed))) for _ in range(self._rule.size)]
        self.seat(experts, np.ones(len(experts)))
        store = self._store.followed_by(chunk.rows(own))
        self._store = store.rows(np.arange(max(len(store.y) - self._rule.memory, 0), len(store.y)))

    def memory_bytes(self) -> float:
        return super().memory_bytes() + self._store.nbytes

    def _rare_class(self) -> int:
        if self._rule.rare is not None:
            return self._schema.classes.index(self._rule.rare)
        return int(np.where(self._counts > 0, self._counts, np.inf).argmin())

    def _by_likeness(self, past: Floats, inputs: Floats, own: Floats) -> Integers:
        if not len(own) or not len(past):
            return np.arange(len(past))[::-1]
        scaling = design(inputs, self._schema)
        table = scaling.table(own)
        centre = table.mean(axis=0)
        covariance = (table - centre).T @ (table - centre) / len(table) + _SHRINKAGE * np.eye(len(centre))
        offsets = (scaling.table(past) - centre).T
        return np.argsort((offsets * np.linalg.solve(covariance, offsets)).sum(axis=0), kind="stable")

    def _bag(self, fixed: Flags) -> Integers:
        rows = np.arange(len(fixed))
        if self._rule.size > 1:
            rows[~fixed] = self._random.choice(rows[~fixed], np.count_nonzero(~fixed))
        return np.sort(rows)
