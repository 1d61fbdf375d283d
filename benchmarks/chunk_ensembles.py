"""learn-nse on noaa, beside a plain loop over scikit-learn's fit and predict, in one run."""

import time
from collections.abc import Callable
from importlib.metadata import version

import click
import numpy as np
from sklearn.tree import DecisionTreeClassifier

from benchmarks import report, timing
from benchmarks.rows import on_this_computer
from benchmarks.timing import Measurement
from driftlab import InputError, Session
from driftlab.core.schema import Floats, Labels
from driftlab.streams.base import Request

_DATASET, _BATCH = "noaa", 120
_SLOPE, _CUTOFF = 0.5, 10


@click.command(help=__doc__)
@click.option("--passes", type=click.IntRange(1), default=5, show_default=True, help="The fastest one counts.")
@click.option("--download", is_flag=True, help="Fetch the data set if it is absent.")
def main(passes: int, download: bool) -> None:
    if not download and not on_this_computer(_DATASET):
        print(f"Skipped {_DATASET}: pass --download, or name its folder in DRIFTLAB_DATA.")
        return
    report.print_setting(timing.pin_to_one_core(), f"scikit-learn {version('scikit-learn')}")
    stream = {"kind": "dataset", "name": _DATASET}
    session = Session.from_dict({"stream": stream, "learners": [{"kind": "learn-nse"}], "run": {"batch": _BATCH}})
    try:
        source = session.stream.open(Request(1, 1, None, lambda activity, share: None))
    except InputError as error:
        raise click.ClickException(str(error)) from None
    x, y = source.read(0, source.length)
    programs: dict[str, Callable[[], Measurement]] = {
        "driftlab": lambda: timing.one_pass(session),
        "plain loop": lambda: plain_loop(x[0], y[0]),
    }
    # The two take turns, so that a busy moment costs both alike.
    turns = [[program() for program in programs.values()] for _ in range(passes)]
    best = [min(own, key=lambda each: each.seconds) for own in zip(*turns, strict=True)]
    print(f"`learn-nse` over CART on {_DATASET}, in batches of {_BATCH}: the fastest of {passes} passes.\n")
    rows = [
        [name, f"{own.seconds:.2f}", f"{own.rate:,.0f}", f"{own.rate / best[-1].rate:.1f}", f"{100 * own.error:.2f}"]
        for name, own in zip(programs, best, strict=True)
    ]
    report.print_table(["Program"], ["Seconds", "Examples a second", "Ratio", "Error in percent"], rows)


def plain_loop(x: Floats, y: Labels) -> Measurement:
    """For two classes. It asks each tree about each batch only once, for both the vote and the tree's own error."""
    began = time.perf_counter()
    trees: list[DecisionTreeClassifier] = []
    histories: list[list[float]] = []
    weights, mistakes = np.empty(0), 0
    for start in range(0, len(y), _BATCH):
        inputs, labels = x[start : start + _BATCH], y[start : start + _BATCH]
        predictions = [tree.predict(inputs) for tree in trees]
        mass = np.ones(len(labels))
        if trees:
            wrong = (weights @ (2 * np.array(predictions) - 1) > 0) != labels
            mistakes += int(wrong.sum())
            if 0 < wrong.mean() < 1:
                mass[~wrong] = wrong.mean() / (1 - wrong.mean())
        trees.append(DecisionTreeClassifier(min_samples_split=10, random_state=start).fit(inputs, labels))
        histories.append([])
        errors = np.minimum((np.array([*predictions, trees[-1].predict(inputs)]) != labels) @ mass / mass.sum(), 0.5)
        sigmoid = 1 / (1 + np.exp(_SLOPE * (np.arange(len(trees))[::-1] - 1 - _CUTOFF)))
        weights = np.empty(len(trees))
        for index, (history, error) in enumerate(zip(histories, errors.tolist(), strict=True)):
            history.append(error / (1 - error))
            weights[index] = -np.log(max(sigmoid[index:] @ history / sigmoid[index:].sum(), 0.01))
    return Measurement(len(y), time.perf_counter() - began, mistakes / (len(y) - _BATCH))


if __name__ == "__main__":
    main()
