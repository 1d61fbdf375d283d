"""How often "What changed?" gives each verdict where the truth is known: ``python -m benchmarks.what_changed``."""

import argparse
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import numpy as np

from driftlab.core.progress import no_progress
from driftlab.core.schema import Floats, Schema
from driftlab.diagnosis.diagnose import compare, diagnose
from driftlab.diagnosis.findings import Findings, Verdict
from driftlab.diagnosis.sample import Period, Periods, Sample
from driftlab.session.model import Session
from driftlab.streams.generators.concepts import numbered_names, numeric_features

ROWS = 1000
FIRST_SEED = 1001
"""The method was worked out on seeds below 10."""

Case = Callable[[int], Findings]


def generated(kind: str, what: str | None, **options: Any) -> Case:
    drift = {"kind": "abrupt", "at": [ROWS], "what": what} if what else {"kind": "none"}
    raw = {"stream": {"kind": kind, "drift": drift, **options}, "learners": [{"kind": "majority"}]}
    periods = Periods(Period(0, ROWS), Period(ROWS, 2 * ROWS))
    return lambda seed: diagnose(
        Session.from_dict(raw | {"run": {"length": 2 * ROWS, "seed": seed}}), periods, no_progress
    )


def made(case: str, seed: int) -> Findings:
    """Five normal features and a curved rule without noise, which is where a poor model would show most."""
    generator, late = np.random.default_rng(seed), np.arange(2 * ROWS) >= ROWS
    x, hidden = generator.normal(size=(2 * ROWS, 5)), np.zeros(2 * ROWS)
    if case == "dependent":
        x, hidden = _smoothed(x), _smoothed(generator.normal(size=2 * ROWS))
    elif case == "correlated":
        x[late, 1] = 0.8 * x[late, 0] + 0.6 * x[late, 1]
    else:
        x[late] += 3 if case == "apart" else 0.5
    y = x[:, 0] + np.sin(2 * x[:, 1]) + x[:, 2] * x[:, 3] / 2 + hidden > (late & (case == "both")) * x[:, 4]
    return compare(Sample(Schema(numeric_features(5), numbered_names(2)), x, y.astype(np.int16), late), no_progress)


def _smoothed(noise: Floats) -> Floats:
    """An autoregression with coefficient 0.9 and variance 1."""
    for step in range(1, len(noise)):
        noise[step] = 0.9 * noise[step - 1] + np.sqrt(0.19) * noise[step]
    return noise


CASES: dict[str, tuple[Verdict, Case]] = {
    "`sea`, no drift": ("nothing", generated("sea", None)),
    "`agrawal`, no drift": ("nothing", generated("agrawal", None)),
    "`sea` with 100 irrelevant features, no drift": ("nothing", generated("sea", None, irrelevant=100)),
    "Normal, autocorrelation 0.9, no drift": ("nothing", partial(made, "dependent")),
    "`sea`, threshold 8 to 9": ("rule", generated("sea", "rule")),
    "`agrawal`, next function": ("rule", generated("agrawal", "rule")),
    "`sea`, `inputs`": ("inputs", generated("sea", "inputs")),
    "`checkerboard`, `inputs`": ("inputs", generated("checkerboard", "inputs")),
    "`covariate-shift`": ("inputs", generated("covariate-shift", "rule")),
    "Normal, all means up by 0.5": ("inputs", partial(made, "shifted")),
    "Normal, two features become correlated": ("inputs", partial(made, "correlated")),
    "Normal, all means up by 0.5, and a new rule": ("both", partial(made, "both")),
    "`gaussians`, turned by 45°": ("both", generated("gaussians", "rule")),
    "`waveform`, `balance`": ("balance", generated("waveform", "balance")),
    "Normal, all means up by 3": ("cannot-tell", partial(made, "apart")),
}


def main() -> None:
    parser, verdicts = argparse.ArgumentParser(description=__doc__), get_args(Verdict)
    parser.add_argument("--seeds", type=int, default=40)
    seeds = range(FIRST_SEED, FIRST_SEED + parser.parse_args().seeds)
    print(f"| Stream | Truth | {' | '.join(verdicts)} |\n|{'---|' * (len(verdicts) + 2)}")
    for name, (truth, case) in CASES.items():
        counts = Counter(case(seed).verdict for seed in seeds)
        cells = (f"**{counts[one]}**" if one == truth else str(counts[one] or "") for one in verdicts)
        print(f"| {name} | {truth} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
