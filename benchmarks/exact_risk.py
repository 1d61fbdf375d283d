"""What repeats cost beside one long run, and how a step of one-inclusion grows with what it has stored."""

import math
import time
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import click

import driftlab
from benchmarks import report, timing
from driftlab.simulation.engine.loop import Simulation

_TIMED_STEPS = 50_000


@click.command(help=__doc__)
@click.option("--passes", type=click.IntRange(1), default=7, show_default=True, help="The fastest one counts.")
def main(passes: int) -> None:
    report.print_setting(timing.pin_to_one_core())
    print("`naive-bayes` on `intervals`: the whole of `driftlab.run`, with the exact risk at every recorded step.\n")
    report.print_table(["Run"], ["Milliseconds", "Ratio"], _repeats(passes))
    print("`one-inclusion` on `intervals` with 10% noise and a full window, with the exact risk at every step.\n")
    report.print_table(["Stored examples"], ["Microseconds a step", "Over log₂ n"], _growth(passes))


def _session(learner: dict[str, Any], run: dict[str, int], noise: float = 0, *bounds: str) -> driftlab.Session:
    stream, checks = {"kind": "intervals", "noise": noise}, [{"kind": kind} for kind in bounds]
    return driftlab.Session.from_dict({"stream": stream, "learners": [learner], "bounds": checks, "run": run})


def _repeats(passes: int) -> Iterator[list[str]]:
    shapes = (1, 1_000_000), (2000, 500)
    sessions = [_session({"kind": "naive-bayes"}, {"repeats": repeats, "length": length}) for repeats, length in shapes]
    seconds = [math.inf] * len(sessions)
    for _ in range(passes + 1):
        for index, session in enumerate(sessions):
            began = time.perf_counter()
            driftlab.run(session, 1)
            seconds[index] = min(seconds[index], time.perf_counter() - began)
    for (repeats, length), taken in zip(shapes, seconds, strict=True):
        yield [f"{repeats:,} × {length:,} steps", f"{1000 * taken:.0f}", f"{taken / seconds[0]:.1f}"]


def _growth(passes: int) -> Iterator[list[str]]:
    for size in (10**2, 10**3, 10**4, 10**5, 10**6):
        # This bound is there because it asks for the risk at every step.
        learner, length = {"kind": "one-inclusion", "size": size}, size + passes * _TIMED_STEPS
        simulation = Simulation(_session(learner, {"length": length}, 0.1, "window-confidence"))
        spent = []
        for end in range(size, length + 1, _TIMED_STEPS):
            while simulation.position < end:
                simulation.advance(end)
            spent.append(simulation.result().learners[0].seconds)
        step = 1e6 * min(later - earlier for earlier, later in pairwise(spent)) / _TIMED_STEPS
        yield [f"{size:,}", f"{step:.2f}", f"{step / math.log2(size):.2f}"]


if __name__ == "__main__":
    main()
