"""``python -m benchmarks.restarts``: the window's resident memory as one example is run again and again."""

import argparse
import gc
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from benchmarks.report import print_setting, print_table
from benchmarks.window import gaps_until
from driftlab.gui.window import Window

_COUNTS = 5, 25, 50, 100


def rest(seconds: float) -> None:
    end = time.perf_counter() + seconds
    gaps_until(lambda: time.perf_counter() > end)


def rows(window: Window, example: str) -> Iterator[list[str]]:
    runner, sizes = window.runner, list[float]()
    window.filing.open_example(example)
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
    print_setting(False, f"Qt platform: {os.environ.get('QT_QPA_PLATFORM', 'the default')}")
    application = QApplication(["driftlab"])
    gc.freeze()
    with tempfile.TemporaryDirectory() as folder:
        window = Window(QSettings(str(Path(folder) / "settings.ini"), QSettings.Format.IniFormat))
        window.show()
        print_table(["Restarts"], ["Resident memory, MB", "Over that after 5"], rows(window, example))
        window.close()
    application.quit()


if __name__ == "__main__":
    main()
