"""Testing the bounds on random experiments in which they apply, with the same checks as in any run.

Beside every bound runs a control that claims ten times as much. That the controls are caught shows that the check
can fail.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from driftlab.bounds.base import Bound, GuaranteeType
from driftlab.bounds.monitor import BoundValue
from driftlab.core.progress import ProgressCallback
from driftlab.session.model import Session
from driftlab.simulation.engine.loop import run
from driftlab.theory.drift import adversary_m

EXAGGERATION = 10


@dataclass
class Findings:
    """The outcome of the audit for one kind of bound."""

    applied: int = 0
    informative: int = 0
    """How many times it was not vacuous at the last step."""
    controls_caught: int = 0
    tightest: float | None = None
    """The ratio of bound to measured, the larger over the smaller for a lower bound, that came closest to failing."""
    violations: list[dict[str, Any]] = field(default_factory=list)
    """The sessions in which it was violated."""

    def add(self, session: Session, bound: Bound, value: BoundValue, control: BoundValue) -> None:
        self.applied += 1
        self.informative += value.vacuous is False
        self.controls_caught += bool(control.violated)
        if ratio := value.ratio_to_measured:
            slack = 1 / ratio if bound.guarantee is GuaranteeType.FINALLY_EXPECTED else ratio
            self.tightest = min(slack, self.tightest or slack)
        if value.violated:
            self.violations.append(session.model_copy(update={"bounds": (bound,)}).to_dict())


def audit(settings: int, seed: int, report: ProgressCallback, repeats: int = 400) -> dict[str, Findings]:
    """Run this many random experiments, in each of which at least one proved bound applies."""
    random = np.random.default_rng(seed)
    findings = {kind: Findings() for kind in Bound.kinds}
    for done in range(settings):
        report("Auditing", done / settings)
        session = _with_applicable_bounds(_random_session(random, repeats), random)
        controls = tuple(_control_class(type(bound))(**dict(bound)) for bound in session.bounds)
        result = run(session.model_copy(update={"bounds": session.bounds + controls}), workers=1)
        if failure := result.learners[0].failure:
            raise RuntimeError(f"{failure}, in {session.to_dict()}")
        values = [value for _, value in result.bounds]
        for bound, value, control in zip(session.bounds, values, values[len(controls) :], strict=False):
            findings[bound.kind].add(session, bound, value, control)
    return findings


@functools.cache
def _control_class(kind: type[Bound]) -> type[Bound]:
    namespace = {"exaggeration": EXAGGERATION, "__annotations__": {"exaggeration": ClassVar[float]}}
    return type(f"Exaggerated{kind.__name__}", (kind,), {**namespace, "__module__": __name__})


def _with_applicable_bounds(session: Session, random: np.random.Generator) -> Session:
    context, bounds = session.bound_context(0), []
    choices = {"delta": _pick(random, (0.01, 0.05, 0.3)), "m": int(random.integers(1, (context.length or 1) + 1))}
    choices["s"] = _pick(random, (None, None, 0, 1, int(random.integers(2, 30))))
    for kind in Bound.kinds.values():
        options = {name: value for name, value in choices.items() if name in kind.model_fields}
        bound = kind.model_validate({"learner": session.names[0], **options})
        if bound.applicability(context).status == "proved":
            bounds.append(bound)
    return session.model_copy(update={"bounds": tuple(bounds)})


def _random_session(random: np.random.Generator, repeats: int) -> Session:
    def log_uniform(low: float, high: float) -> float:
        return float(np.exp(random.uniform(np.log(low), np.log(high))))

    length, gamma = round(log_uniform(10, 400)), _pick(random, (0.0, *(log_uniform(1e-7, 0.3) for _ in range(5))))
    size = round(log_uniform(2, 2 * length))
    stream = {"kind": "intervals", "d": _pick(random, (1, 1, 2, 4, 6)), "motion": _pick(random, ("morph", "slide"))}
    learner: dict[str, Any] = _pick(
        random,
        (
            {"kind": "one-inclusion"},
            {"kind": "one-inclusion", "size": size},
            {"kind": "one-inclusion", "method": "graph", "size": min(size, 7)},
            {"kind": "consistent", "size": size},
            {"kind": "window-erm", "size": size},
            {"kind": "weighted-erm", "half_life": log_uniform(0.5, 30)},
            {"kind": "weighted-majority", "experts": [{"kind": "consistent"}, {"kind": "one-inclusion", "size": 5}]},
        ),
    )
    scenario = random.random()
    if scenario < 0.3:
        d = int(random.integers(3, 9))
        stream, gamma = {"kind": "bartlett-adversary", "d": d}, gamma and log_uniform(1e-4, 1)
        length += adversary_m(d, gamma) - 10 if gamma else -9
    elif scenario < 0.5:
        learner = {"kind": "window-erm", "size": size}
        stream |= {"noise": random.uniform(0, 0.3), "target_speed": _pick(random, (0.0, log_uniform(1e-5, 0.01)))}
        if scenario < 0.38:
            # Theorem 20 wants a long window and next to no drift.
            learner["size"], gamma = length + 300, log_uniform(1e-10, 1e-8)
            stream |= {"d": 1, "noise": _pick(random, (0.0, random.uniform(0, 0.1))), "target_speed": gamma}
            length += 330
    elif scenario < 0.7:
        learner = _expert_learner(random, log_uniform(1e-3, 30), log_uniform(1e-6, 0.5))
        if scenario < 0.6:
            changes = sorted({int(step) for step in random.integers(1, length, size=random.integers(6))})
            stream = {"kind": "sea", "noise": random.uniform(0, 0.5), "drift": {"at": changes}}
    elif scenario < 0.76:
        rule, chunk = _pick(random, ("ftl", "smv", "wmv", "learn-nse")), max(length // int(random.integers(3, 9)), 1)
        learner = {"kind": rule, "chunk": chunk, "base": {"kind": "erm"}}
        stream |= {"noise": _pick(random, (0.0, random.uniform(0, 0.3))), "target_speed": log_uniform(1e-6, 0.02)}
        # Its bound holds in every single repeat, and they are slow.
        repeats = min(repeats, 3)
    settings = {"length": length, "repeats": repeats, "seed": int(random.integers(2**32))}
    stream |= {} if stream["kind"] == "sea" else {"gamma": gamma}
    return Session.from_dict({"stream": stream, "learners": [learner], "run": settings})


def _expert_learner(random: np.random.Generator, eta: float, alpha: float) -> dict[str, Any]:
    kinds = random.choice(["naive-bayes", "perceptron", "majority", "no-change"], size=random.integers(2, 7))
    rules = (
        {"kind": "weighted-majority", "beta": float(np.exp(-eta))},
        {"kind": "hedge", "eta": eta},
        {"kind": "fixed-share", "eta": eta, "alpha": 0},
        *[{"kind": "fixed-share", "eta": eta, "alpha": alpha}] * 2,
    )
    return {**_pick(random, rules), "experts": [{"kind": str(kind)} for kind in kinds]}


def _pick(random: np.random.Generator, options: Sequence[Any]) -> Any:
    return options[int(random.integers(len(options)))]
