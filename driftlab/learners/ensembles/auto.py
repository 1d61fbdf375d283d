from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers, Labels
from driftlab.jit import kernel
from driftlab.learners.basic.no_change import NoChange
from driftlab.learners.core.arrays import argmax, fill, zeros
from driftlab.learners.core.base import Learner, LearnerFacts, Learners
from driftlab.learners.core.event_clock import PHASE, PREDICTING, STEP
from driftlab.learners.core.exact_risk import RiskRequest
from driftlab.learners.core.label_budget import LabelBudget
from driftlab.learners.core.prequential import PrequentialLoop
from driftlab.learners.core.protocol import BlockLearner, BlockOutput, BuildContext, note
from driftlab.learners.experts.advice_log import AdviceLog, advice_log
from driftlab.learners.experts.base import ExpertList, ExpertListEnd
from driftlab.learners.forests.arf import Arf
from driftlab.learners.forests.leveraging_bagging import LeveragingBagging
from driftlab.learners.forests.srp import Srp
from driftlab.learners.forgetting.fading import Fading
from driftlab.learners.gradient.linear import Logistic
from driftlab.learners.neighbours.sam_knn import SamKnn

_POOL = (
    Arf(name="random forest"),
    Srp(name="random patches"),
    LeveragingBagging(name="bagged trees"),
    SamKnn(name="neighbours"),
    Logistic(name="linear model"),
    Fading(name="slow Bayes", half_life=512),
    Fading(name="medium Bayes", half_life=64),
    Fading(name="fast Bayes", half_life=8),
    NoChange(name="no change"),
)
_HALF_LIVES, _LAST_HALF_LIFE = (8, 64, 512, 4096), 512
_MOST_LOGGED_BYTES = 16 << 20


class Auto(Learner):
    """Runs a pool of very different learners and blends their probabilities, by what has lately worked best.

    It needs no settings, and its weights show which kind of learner suits each period. A blend is the weighted
    average that would have had the least squared error on past examples, counted less with age. So two experts that
    err in different places share the weight, and one that adds nothing gets none. There is a blend for each of the
    half-lives 8, 64, 512 and 4,096, and these four are blended in the same way, with a half-life of 512.

    When labels come late, an expert or blend is judged by what it said when the example arrived.

    Beyond the paper: the forecasts are of classes, no weight is negative, and the least is approached by a few steps
    after each example. It has no regret bound.
    """

    title = "Automatic"
    group = "Ensembles"
    formula = (
        r"p = \sum_i w_i p_i, \quad w_i \geq 0, \quad \sum_i w_i = 1",
        r"w = \operatorname{argmin} \; \|w\|^2 + \sum_{s < t} 2^{-(t - s) / h} \, \|p(x_s) - e_{y_s}\|^2",
    )
    citation = "Bates and Granger (1969), The combination of forecasts, Operational Research Quarterly 20."
    revision = 2

    kind: str = "auto"
    experts: Learners = parameter(_POOL, "The learners that it blends.", min_length=2, max_length=20)

    def facts(self) -> LearnerFacts:
        names = tuple(expert.label for expert in self.experts)
        return LearnerFacts(
            max_members=len(names), experts=names, detects=any(one.facts().detects for one in self.experts)
        )

    def build(self, context: BuildContext) -> "AutoState":
        count = len(self.experts)
        keys = context.for_members(count).keys
        chain: ExpertList | ExpertListEnd = ExpertListEnd(0)
        for index in reversed(range(count)):
            chain = ExpertList(self.experts[index].build(replace(context, keys=keys[index::count].copy())), chain)
        return AutoState(
            chain,
            first_blends=blends(context.slots, count, _HALF_LIVES),
            last_blend=blends(context.slots, len(_HALF_LIVES), [_LAST_HALF_LIFE]),
            forecasts=zeros(count + len(_HALF_LIVES), context.classes),
            votes=zeros(context.classes),
            advice_log=advice_log(context, (count + len(_HALF_LIVES)) * context.classes, _MOST_LOGGED_BYTES),
            advised=zeros(count, context.slots, 0, dtype=np.int16),
            block_start=0,
        )

    def model(self, context: BuildContext) -> BlockLearner:
        return _WithAdvice(self.build(context), context, len(self.experts))

    def active_model(self, context: BuildContext, purse: LabelBudget) -> BlockLearner:
        return _WithAdvice(self.build(context), context, len(self.experts), purse)


class _WithAdvice(PrequentialLoop):
    """Also reports what each expert predicted."""

    state: "AutoState"

    def advance(self, x: Floats, y: Labels, record_at: Integers, exam: RiskRequest | None = None) -> BlockOutput:
        advice = np.empty((self._max_members, *y.shape), np.int16)
        self.state = self.state._replace(advised=advice, block_start=self._position)
        return super().advance(x, y, record_at, exam)._replace(advice=advice)


@kernel.state
class AutoState(NamedTuple):
    experts: ExpertList | ExpertListEnd
    first_blends: "Blends"
    last_blend: "Blends"
    forecasts: Floats
    """[each expert and then each first blend, class]"""
    votes: Floats
    advice_log: AdviceLog
    advised: Labels
    """[expert, slot, step]: what each predicted in the present block. It has no steps inside another learner."""
    block_start: int

    def predict(self, slot: int, x: Floats) -> int:
        return self.step(slot, x, 0, 0.0)

    def probabilities(self, slot: int, x: Floats, out: Floats) -> bool:
        self.step(slot, x, 0, 0.0)
        for label in range(len(out)):
            out[label] = self.votes[label]
        return True

    def step(self, slot: int, x: Floats, y: int, weight: float) -> int:
        _deliberate(self, slot, x, y, weight)
        return argmax(self.votes)

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self.step(slot, x, y, weight)

    def reset(self, slot: int) -> None:
        self.experts.reset(slot)
        self.first_blends.reset(slot)
        self.last_blend.reset(slot)
        self.advice_log.reset(slot)

    def finish(self, slot: int) -> None:
        self.experts.finish(slot)

    def signal(self, slot: int) -> int:
        return self.experts.signal(slot)

    def list_members(self, slot: int, numbers: Integers, weights: Floats) -> None:
        for expert in range(len(self.advised)):
            numbers[expert] = expert + 1
            for blend in range(len(self.first_blends.fades)):
                weights[expert] += (
                    self.last_blend.weights[slot, 0, blend] * self.first_blends.weights[slot, blend, expert]
                )

    def free_capacity(self) -> int:
        return self.experts.free_capacity()

    def note(self) -> str:
        return note(self.experts)

    def memory_bytes(self, slot: int) -> float:
        return sum(part.memory_bytes(slot) for part in self[:3]) + self.advice_log.memory_bytes(slot)


@kernel.noinline
def _deliberate(auto: AutoState, slot: int, x: Floats, y: int, weight: float) -> None:
    """Leave the blend in ``votes``, then learn unless the weight is 0."""
    log, count = auto.advice_log, len(auto.advised)
    advice, mixtures = auto.forecasts[:count], auto.forecasts[count:]
    predicting = log.clock[PHASE] == PREDICTING
    # A label budget asks about the same example a second time.
    if not (predicting and log.read_advice(slot, auto.forecasts)):
        auto.experts.canvass(slot, x, y, weight, advice)
        for blend in range(len(mixtures)):
            auto.first_blends.mix_forecasts(slot, blend, advice, mixtures[blend])
        log.write_advice(slot, auto.forecasts)
    judged = weight > 0 and log.advice_to_judge(slot, auto.forecasts)
    auto.last_blend.mix_forecasts(slot, 0, mixtures, auto.votes)
    if auto.advised.shape[2] and (predicting or (weight > 0 and not log.entries.shape[1])):
        for expert in range(count):
            auto.advised[expert, slot, log.clock[STEP] - auto.block_start] = argmax(advice[expert])
    if judged:
        auto.first_blends.judge_forecasts(slot, advice, y, weight)
        auto.last_blend.judge_forecasts(slot, mixtures, y, weight)


# MERGED: The weights under which an average of forecasts would lately have had the least squared error.

# One example's worth of errors that have nothing in common. It keeps the weights equal until there is evidence.
_RIDGE = 1.0
# The optimum moves little with one example, so a few steps from the last keep up with it.
_STEPS = 3


@kernel.state
class Blends(NamedTuple):
    """One blend of the same forecasts for each half-life."""

    products: Floats
    """[slot, blend, forecast, forecast]: the faded sums of the products of two forecasts' errors."""
    weights: Floats
    """[slot, blend, forecast]"""
    fades: Floats
    slopes: Floats

    def mix_forecasts(self, slot: int, blend: int, forecasts: Floats, out: Floats) -> None:
        """``forecasts`` are probabilities, as [forecast, class]."""
        fill(out, 0.0)
        for one in range(len(forecasts)):
            for label in range(len(out)):
                out[label] += self.weights[slot, blend, one] * forecasts[one, label]

    def judge_forecasts(self, slot: int, forecasts: Floats, y: int, weight: float) -> None:
        products = self.products[slot]
        for one in range(len(forecasts)):
            for other in range(one + 1):
                product = 1 - forecasts[one, y] - forecasts[other, y]
                for label in range(forecasts.shape[1]):
                    product += forecasts[one, label] * forecasts[other, label]
                for blend in range(len(self.fades)):
                    faded = self.fades[blend] * products[blend, one, other] + weight * product
                    products[blend, one, other] = products[blend, other, one] = faded
        for blend in range(len(self.fades)):
            for _ in range(_STEPS):
                _improve(products[blend], self.weights[slot, blend], self.slopes)

    def reset(self, slot: int) -> None:
        for blend in range(len(self.fades)):
            for one in range(len(self.slopes)):
                fill(self.products[slot, blend, one], 0.0)
            fill(self.weights[slot, blend], 1 / len(self.slopes))

    def memory_bytes(self, slot: int) -> float:
        return self.products[slot].nbytes + self.weights[slot].nbytes


@kernel.noinline
def _improve(products: Floats, weights: Floats, slopes: Floats) -> None:
    """Move the best amount of weight from the forecast that adds most to the loss to the one that adds least."""
    taker, giver = 0, -1
    for one in range(len(weights)):
        slope = _RIDGE * weights[one]
        for other in range(len(weights)):
            slope += products[one, other] * weights[other]
        slopes[one] = slope
        if slope < slopes[taker]:
            taker = one
        if weights[one] > 0 and (giver < 0 or slope > slopes[giver]):
            giver = one
    distance = max(products[taker, taker] + products[giver, giver] - 2 * products[taker, giver], 0.0)
    amount = min((slopes[giver] - slopes[taker]) / (distance + 2 * _RIDGE), weights[giver])
    weights[taker] += amount
    weights[giver] -= amount


def blends(slots: int, forecasts: int, half_lives: Sequence[float]) -> Blends:
    products = zeros(slots, len(half_lives), forecasts, forecasts)
    weights = np.full(products.shape[:3], 1 / forecasts)
    # The last bit of NumPy's power depends on the processor, and a blend's steps would magnify it.
    fades = np.array([0.5 ** (1 / half_life) for half_life in half_lives])
    return Blends(products, weights, fades, zeros(forecasts))
