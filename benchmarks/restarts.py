"""``python -m benchmarks.restarts``: the window's resident memory as one example is run again and again."""

import argparse
import time
from collections.abc import Iterator

import psutil

from benchmarks.report import print_table
from benchmarks.window import gaps_until, shown_window
from driftlab.gui.app.main_window import MainWindow

_COUNTS = 5, 25, 50, 100


def rest(seconds: float) -> None:
    end = time.perf_counter() + seconds
    gaps_until(lambda: time.perf_counter() > end)


def rows(window: MainWindow, example: str) -> Iterator[list[str]]:
    runner, sizes = window.runner, list[float]()
    window.file_actions.open_example(example)
    runner.set_duration(None)
    for count in range(_COUNTS[-1] + 1):
        gaps_until(lambda: not runner.status.active)
        if runner.status.phase != "finished":
            raise RuntimeError(f"the run did not finish: {runner.status.error}")
        if count in _COUNTS:
            rest(0.5)
            sizes.append(psutil.Process().memory_info().rss / 1e6)
            yield [str(count), f"{sizes[-1]:,.0f}", f"{sizes[-1] / sizes[0]:.2f}"]
        window.commands["restart"].trigger()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("example", nargs="?", default="sea-forgetting")
    example = parser.parse_args().example
    with shown_window() as window:
        print_table(["Restarts"], ["Resident memory, MB", "Ratio to 5 restarts"], rows(window, example))


if __name__ == "__main__":
    main()
