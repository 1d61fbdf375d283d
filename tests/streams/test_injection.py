import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from driftlab import InputError
from tests.experiments import experiment, labels_file, summary
from tests.streams.reading import examples, in_blocks, opened


@pytest.fixture
def table(tmp_path):
    """Twelve rows of two numeric features round a nominal one, and three classes. The last row has no label."""
    lines = [f"{row * row / 4},{'pq'[row % 2]},{100.5 - row % 5},{'abc'[row % 3] * (row < 11)}\n" for row in range(12)]
    (path := tmp_path / "table.csv").write_text("u,c,v,y\n" + "".join(lines))
    return {"kind": "file", "path": str(path)}


def changed(table, **drift):
    """The first repeat without the changes, and with them."""
    return [part[0] for stream in (table, table | {"drift": {"at": [4, 8], **drift}}) for part in examples(stream)]


def test_each_swap_moves_the_labels_on_and_leaves_missing_ones(table):
    x, y, same_x, swapped = changed(table)
    assert np.array_equal(x, same_x)
    assert swapped.tolist() == [*(y[:11] + np.arange(11) // 4) % 3, -1]
    assert np.array_equal(examples(table)[1][0], y), "the table that was read is shared, and must stay as it was"


def test_features_are_permuted_among_their_own_type(table):
    x, y, moved, same_y = changed(table, what="permute-features")
    assert np.array_equal(moved, np.vstack([x[:4], x[4:8, ::-1], x[8:]])) and np.array_equal(y, same_y)


@pytest.mark.parametrize(
    ("drift", "shifts"),
    [
        ({}, [0] * 4 + [2] * 4 + [4] * 4),
        ({"recurring": True}, [0] * 4 + [2] * 4 + [0] * 4),
        ({"kind": "incremental", "width": 2}, [0] * 4 + [0.5, 1.5, 2, 2, 2.5, 3.5, 4, 4]),
    ],
)
def test_numeric_features_are_shifted_in_standard_deviations(table, drift, shifts):
    x, _, shifted, _ = changed(table, what="shift-features", shift=2, **drift)
    assert (shifted - x) / x.std(axis=0) == pytest.approx(np.outer(shifts, [1, 0, 1]))


def test_a_gradual_injection_mixes_at_random(table):
    _, y = examples(table | {"drift": {"kind": "gradual", "at": [4], "width": 4}}, repeats=3000)
    fractions = (y != examples(table)[1]).mean(axis=0)[:11]
    assert fractions == pytest.approx([0] * 4 + [1 / 8, 3 / 8, 5 / 8, 7 / 8] + [1] * 3, abs=0.03)


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    order=st.sampled_from(["as-is", "shuffled", "by-class", "easy-first"]),
    what=st.sampled_from(["swap-labels", "permute-features", "shift-features"]),
    width=st.integers(0, 6),
    cuts=st.sets(st.integers(0, 12), max_size=4),
)
def test_rows_depend_on_neither_the_blocks_nor_the_number_of_repeats(table, order, what, width, cuts):
    stream = table | {"order": order, "drift": {"kind": "gradual", "what": what, "width": width}}
    for parts, whole in zip(in_blocks(opened(stream), cuts), examples(stream, repeats=3), strict=True):
        assert np.array_equal(parts, whole[:1])


def test_the_changes_are_reported_once_the_length_is_known(table):
    assert summary(experiment(stream=table))["stream"]["drifts"] == []
    assert summary(experiment(stream=table | {"drift": {"kind": "abrupt"}}))["stream"]["drifts"] == [3, 6, 9]


def test_they_join_a_data_sets_own(public_data):
    stream = {"kind": "dataset", "name": "sea-50k", "drift": {"at": [20_000]}}
    assert summary(experiment(stream=stream, length=30_000))["stream"]["drifts"] == [12_500, 20_000, 25_000]


@pytest.mark.parametrize(
    ("drift", "message"),
    [
        ({"kind": "incremental"}, "a swap of labels has none to move"),
        ({"what": "permute-features"}, "no two are of one type"),
    ],
)
def test_an_injection_that_cannot_be_made_is_rejected_with_a_suggested_fix(tmp_path, drift, message):
    with pytest.raises(InputError, match=message) as caught:
        opened(labels_file(tmp_path, "abab") | {"drift": drift})
    _, place, value = caught.value.fix
    assert opened(labels_file(tmp_path, "abab") | {"drift": drift | {place[-1]: value}}).injected
