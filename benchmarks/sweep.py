"""A sweep on two workers beside one, and beside what the machine gives two copies of the same work."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import click
import numpy as np

import driftlab
from benchmarks import report
from driftlab.core.schema import Floats, Schema

_CELLS = 40
_TRIAL_LENGTH = 20_000


class _Means:
    def __init__(self, schema: Schema) -> None:
        self._means = np.zeros((len(schema.classes), len(schema.features)))

    def predict(self, x: Floats) -> int:
        return int(((self._means - x) ** 2).sum(axis=1).argmin())

    def learn(self, x: Floats, y: int, weight: float) -> None:
        self._means[y] += 0.02 * (x - self._means[y])


class _RecentMean(driftlab.PythonLearner):
    kind: str = "recent-mean"

    def create(self, schema: Schema, random: np.random.Generator) -> _Means:
        return _Means(schema)


_LEARNERS = {"Compiled": "dwm", "Plain Python": "recent-mean"}


@click.command(help=__doc__)
@click.option("--seconds", type=click.FloatRange(0.1), default=60, show_default=True, help="Of a sweep on one worker.")
@click.option("--learner", "only", type=click.Choice(list(_LEARNERS.values())), help="Leave out the other.")
def main(seconds: float, only: str | None) -> None:
    driftlab.register(_RecentMean)
    report.print_setting(False)
    print(
        f"{_CELLS} seeds of SEA with a warm compile cache, by the clock, the start of the workers included. The "
        "ceiling is what two independent sweeps of half the cells achieve at once, each on one worker, and the "
        "last column is the same cells on two threads of one process.\n"
    )
    figures = ["Examples a cell", "1 worker, s", "2 workers, s", "Speed-up", "Ceiling", "2 threads"]
    report.print_table(["Learner"], figures, _rows(seconds, only))


def _rows(seconds: float, only: str | None) -> Iterator[list[str]]:
    for name, kind in _LEARNERS.items():
        if only in (None, kind):
            yield [name, *_figures(kind, seconds)]


def _figures(kind: str, seconds: float) -> list[str]:
    def session(length: int, seed: int = 0) -> driftlab.Session:
        run = {"length": length, "seed": seed}
        return driftlab.Session.from_dict({"stream": {"kind": "sea"}, "learners": [{"kind": kind}], "run": run})

    def swept(seeds: range, workers: int = 1) -> list[str]:
        cells = driftlab.sweep(session(length), workers, vary={"run.seed": list(seeds)}).to_dict()["cells"]
        return [_digest(cell["result"]) for cell in cells]

    def alone(seed: int) -> str:
        return _digest(driftlab.run(session(length, seed)).to_dict())

    driftlab.run(session(_TRIAL_LENGTH))
    length = _TRIAL_LENGTH
    for _ in range(2):
        length = math.ceil(length * seconds / _CELLS / _timed(lambda: [alone(0)])[0])

    seeds = range(_CELLS)
    halves = seeds[: _CELLS // 2], seeds[_CELLS // 2 :]
    with ThreadPoolExecutor(2) as pool:
        one, two, copies, threads = passes = (
            _timed(lambda: swept(seeds)),
            _timed(lambda: swept(seeds, 2)),
            _timed(lambda: [digest for half in pool.map(swept, halves) for digest in half]),
            _timed(lambda: list(pool.map(alone, seeds))),
        )
    if any(digests != one[1] for _, digests in passes):
        raise RuntimeError(f"the digests of {kind} depend on how the sweep is run")
    ratios = (f"{one[0] / other[0]:.2f}" for other in (two, copies, threads))
    return [f"{length:,}", f"{one[0]:.1f}", f"{two[0]:.1f}", *ratios]


def _digest(result: dict[str, Any]) -> str:
    [learner] = result["learners"]
    if learner["failure"]:
        raise RuntimeError(learner["failure"])
    return learner["digest"]


def _timed(work: Callable[[], list[str]]) -> tuple[float, list[str]]:
    began = time.perf_counter()
    digests = work()
    return time.perf_counter() - began, digests


if __name__ == "__main__":
    main()
