import tracemalloc

import numpy as np
import pytest

from driftlab import run
from driftlab.charts.panels import build_chart
from driftlab.numeric import rng
from driftlab.streams import orders
from tests.experiments import experiment, labels_file
from tests.streams.reading import examples


def rows(stream, order):
    """The order of the rows of a ``labels_file``, whose feature identifies the row."""
    return (2 * examples(stream | {"order": order})[0][0, :, 0]).tolist()


def test_by_class_keeps_the_order_within_a_class_and_puts_unlabelled_rows_last(tmp_path):
    assert rows(labels_file(tmp_path, "ba baab"), "by-class") == [1, 4, 5, 0, 3, 6, 2]


def test_easy_first_starts_far_from_the_other_class_and_interleaves_the_classes_in_proportion(tmp_path):
    assert rows(labels_file(tmp_path, "aaaa bb"), "easy-first") == [0, 6, 1, 2, 5, 3, 4]


def test_easy_first_weighs_categories_and_skips_missing_values(tmp_path):
    (path := tmp_path / "mixed.csv").write_text("c,v,y\nred,,b\nred,1.5,a\nblue,1.5,a\nblue,1.5,b\nred,,a\nblue,,b\n")
    x, y = examples({"kind": "file", "path": str(path), "order": "easy-first"})
    typical = {label: x[0, :4, 0][y[0, :4] == label][0] for label in (0, 1)}
    assert [value == typical[label] for value, label in zip(x[0, :, 0], y[0], strict=True)] == [True] * 4 + [False] * 2


@pytest.mark.parametrize("order", ["as-is", "by-class", "easy-first", "shuffled"])
def test_there_is_a_band_only_where_the_repeats_differ(tmp_path, order):
    stream = labels_file(tmp_path, "aababbbaabababbbabaabbab") | {"order": order}
    result = run(experiment("naive-bayes", stream=stream, repeats=4))
    assert (build_chart(result, "error").lines[0].low is not None) == (order == "shuffled")
    assert (result.learners[0].scores.error_ci is not None) == (order == "shuffled")


def test_thousands_of_shuffles_take_bounded_memory_and_do_not_depend_on_their_number(monkeypatch):
    monkeypatch.setattr(orders, "_MAX_STORED_INDICES", 100_000)
    keys = rng.keys(1, 5000, "test")
    few = orders.shuffled(keys[:4], 50_000)(0, 50_000)
    tracemalloc.start()
    many = orders.shuffled(keys, 50_000)(49_990, 10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000
    assert np.array_equal(many[:4], few[:, -10:]) and (np.sort(few) == np.arange(50_000)).all()
    assert len(np.unique(many, axis=0)) == 5000
