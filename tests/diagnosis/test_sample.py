from dataclasses import replace

import numpy as np
import pytest

from driftlab.core.errors import InputError
from driftlab.core.progress import no_progress
from driftlab.diagnosis import sample
from driftlab.diagnosis.diagnose import allows_skipping
from driftlab.diagnosis.sample import Period, Periods, draw_sample
from tests.experiments import experiment, steered


def drawn(session, periods, report=no_progress):
    source = session.open_stream()
    return draw_sample(source, periods, allows_skipping(session, source), report)


@pytest.mark.parametrize("kind", ["sea", "hyperplane", "rbf", "intervals", "black-and-white"])
def test_the_periods_hold_the_examples_that_a_run_sees(kind, monkeypatch):
    monkeypatch.setattr(sample, "_BLOCK_CELLS", 300)
    monkeypatch.setattr(sample, "_SKIP_CELLS", 900)
    session = experiment(stream={"kind": kind}, length=3000)
    if not session.stream.unsupported_reason("drift"):
        session = steered(session, (2000, "drift"))
    (x,), (y,) = session.open_stream().read(0, 3000)
    rows_drawn, rows = drawn(session, Periods(Period(1001, 1100), Period(2500, 3000))), np.r_[1001:1100, 2500:3000]
    assert (
        np.array_equal(rows_drawn.x, x[rows])
        and np.array_equal(rows_drawn.y, y[rows])
        and rows_drawn.sizes == (99, 500)
    )


def test_a_long_period_is_sampled_throughout_and_little_of_it_is_read():
    source, counts = experiment(length=2 * 10**9).open_stream(), []

    def read(start, count):
        counts.append(count)
        return np.broadcast_to(start + np.arange(count)[:, None], (1, count, 3)), np.zeros((1, count))

    rows_drawn = draw_sample(
        replace(source, read=read), Periods(Period(0, 100), Period(10**9, 2 * 10**9)), True, no_progress
    )
    assert rows_drawn.sizes == (100, 4000) and sum(counts) < 10**6
    assert np.array_equal((rows_drawn.x[rows_drawn.is_after, 0] - 10**9) // 250_000, np.arange(4000))


def test_a_wide_stream_gives_fewer_rows(monkeypatch):
    monkeypatch.setattr(sample, "MAX_CELLS", 300)
    assert drawn(experiment(), Periods(Period(0, 200), Period(200, 400))).sizes == (100, 100)


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ((0, 200), (200, 401), "after, 200 to 401, is not within the stream's 400"),
        ((0, 39), (200, 400), "at least 40"),
        ((200, 100), (200, 400), "at least 40"),
        ((0, 201), (200, 400), "must end by the start"),
    ],
)
def test_periods_that_cannot_be_compared_are_rejected(before, after, cause):
    with pytest.raises(InputError, match=cause):
        drawn(experiment(), Periods(Period(*before), Period(*after)))
