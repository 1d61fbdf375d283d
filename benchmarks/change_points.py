"""Whether "What changed?" tells a change inside a period from dependence: ``python -m benchmarks.change_points``."""

import argparse
from collections.abc import Callable

import numpy as np
from scipy.signal import lfilter

from driftlab.core.progress import no_progress
from driftlab.core.schema import Feature, Floats, Schema
from driftlab.diagnosis.diagnose import compare
from driftlab.diagnosis.findings import Findings
from driftlab.diagnosis.sample import Period, Periods, draw_sample
from driftlab.streams.base import Source
from driftlab.streams.generators.concepts import numbered_names, numeric_features

FIRST_SEED = 1001
"""The thresholds were worked out on seeds below 700."""
PLACES = (0.95, 1), (0.9, 1), (0.8, 1), (0.65, 1), (0, 0.1), (0.7, 0.8)
"""The stretches of the stream that are changed, a seed each in turn."""
CHANGES = {
    "jump": ("A feature jumps by 5 standard deviations", "inputs", {"x1"}),
    "two": ("Two features jump, at different places", "inputs", {"x3", "x4"}),
    "spread": ("A feature's spread grows fourfold", "inputs", {"x3"}),
    "nominal": ("A nominal feature sticks at one of 4 values", "inputs", {"x3"}),
    "reversal": ("The rule is reversed", "rule", set()),
    "threshold": ("The rule's threshold moves", "rule", set()),
    "balance": ("One class goes from 50% to 93%", "balance", {"x1"}),
}

Process = Callable[[np.random.Generator, int], Floats]


def autoregression(coefficient: float) -> Process:
    def series(generator: np.random.Generator, length: int) -> Floats:
        noise = generator.normal(size=length)
        noise[1:] *= np.sqrt(1 - coefficient**2)
        return lfilter([1], [1, -coefficient], noise)

    return series


def regimes(stay: int) -> Process:
    """Two means, two standard deviations apart, each kept for so many rows on average."""

    def series(generator: np.random.Generator, length: int) -> Floats:
        state = (generator.integers(2) + np.cumsum(generator.random(length) < 1 / stay)) % 2
        return 2 * state - 1 + generator.normal(size=length)

    return series


def seasonal(cycle: int) -> Process:
    def series(generator: np.random.Generator, length: int) -> Floats:
        return np.sin(2 * np.pi * (np.arange(length) / cycle + generator.random())) + generator.normal(size=length)

    return series


def halves_compared(
    process: Process, length: int, seed: int, change: str = "", place: tuple[float, float] = (0, 0)
) -> Findings:
    """Four features that each follow the process, of which the first two and some noise decide the label."""
    generator, time = np.random.default_rng(seed), np.arange(length) / length
    x, features = np.column_stack([process(generator, length) for _ in range(4)]), list(numeric_features(4))
    changed = (time >= place[0]) & (time < place[1])
    if change == "jump":
        x[changed, 0] += 5
    elif change == "two":
        x[changed, 2] += 5
        x[(time > 0.2) & (time < 0.3), 3] -= 5
    elif change == "spread":
        x[changed, 2] *= 4
    elif change == "nominal":
        x[:, 2], features[2] = (
            np.where(changed, 3, np.digitize(x[:, 2], [-0.7, 0, 0.7])),
            Feature("x3", numbered_names(4)),
        )
    score = x[:, 0] + x[:, 1] + generator.normal(size=length) / 2
    y = (score > 2 * changed * (change == "threshold")) ^ (changed & (change == "reversal"))
    if change == "balance":
        y = process(generator, length) > -1.5 * changed
        x[:, 0] += 2 * y
    source = Source(
        Schema(tuple(features), numbered_names(2)),
        length,
        lambda at, n: (x[None, at : at + n], y[None, at : at + n].astype(np.int16)),
    )
    periods = Periods(Period(0, length // 2), Period(length // 2, length))
    return compare(draw_sample(source, periods, True, no_progress), no_progress)


STATIONARY = {
    "Independent": autoregression(0),
    "Autocorrelation 0.9": autoregression(0.9),
    "Autocorrelation 0.99": autoregression(0.99),
    "Regimes of 50 rows": regimes(50),
    "Regimes of 200 rows": regimes(200),
    "A cycle of 24 rows": seasonal(24),
    "A cycle of 700 rows": seasonal(700),
}


def false_alarms(seeds: range) -> None:
    print("| Stationary stream | 2,000 rows | 20,000 rows |\n|---|---|---|")
    for name, process in STATIONARY.items():
        counts = (sum(halves_compared(process, n, seed).verdict != "nothing" for seed in seeds) for n in (2000, 20_000))
        print(f"| {name} | {' | '.join(map(str, counts))} |", flush=True)


def detections(seeds: range) -> None:
    settings = [(length, coefficient) for length in (2000, 20_000) for coefficient in (0, 0.9)]
    heads = " | ".join(f"{length:,} rows, {coefficient:g}" for length, coefficient in settings)
    print(f"| Change | {heads} | Unchanged feature named |\n|{'---|' * (len(settings) + 2)}")
    for change, (name, truth, moved) in CHANGES.items():
        counts, blamed = [], 0
        for length, coefficient in settings:
            process = autoregression(coefficient)
            found = [halves_compared(process, length, seed, change, PLACES[seed % len(PLACES)]) for seed in seeds]
            counts.append(sum(one.verdict == truth for one in found))
            blamed += sum(any(shift.moved and shift.name not in moved for shift in one.features) for one in found)
        print(f"| {name} | {' | '.join(map(str, counts))} | {blamed} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stationary", type=int, default=30, help="seeds for each stationary stream")
    parser.add_argument("--changing", type=int, default=12, help="seeds for each change")
    options = parser.parse_args()
    if options.stationary:
        false_alarms(range(FIRST_SEED, FIRST_SEED + options.stationary))
    if options.changing:
        detections(range(FIRST_SEED, FIRST_SEED + options.changing))


if __name__ == "__main__":
    main()
