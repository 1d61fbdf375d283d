import numpy as np
import pytest

from driftlab.core.schema import Feature
from driftlab.diagnosis.bins import histogram
from driftlab.diagnosis.marginals import shift_size
from driftlab.diagnosis.rounding import without_rounding_errors
from tests.diagnosis.samples import IS_AFTER, ROWS, compare_arrays, moved_features, normal_inputs

DOSES = np.random.default_rng(0).choice([0.1, 0.2, 0.3, 1 / 3, -0.7, 0.0], ROWS)
NOISE, COUNTS = np.random.default_rng(1).normal(size=ROWS), np.arange(ROWS) % 3.0


def as_float32(values):
    return values.astype(np.float32).astype(float)


STORED = {
    "float32": as_float32,
    "float32, shortest text": lambda values: values.astype(np.float32).astype(str).astype(float),
    "float32, 11 digits": lambda values: np.char.mod("%.11g", as_float32(values)).astype(float),
    "float32, the last rows": lambda values: np.where(np.arange(ROWS) > 0.7 * ROWS, as_float32(values), values),
    "float64, 15 digits": lambda values: np.char.mod("%.15g", values).astype(float),
}


def shift_between(before, after):
    return shift_size(without_rounding_errors(np.concatenate([before, after])), False, IS_AFTER)


@pytest.mark.parametrize("stored", STORED)
@pytest.mark.parametrize("scale", [1e-30, 1e-9, 1, 1234.5, 1e7, 1e12, 1e30])
def test_the_same_values_stored_otherwise_have_not_shifted_at_any_scale(stored, scale):
    assert shift_between(DOSES * scale, STORED[stored](DOSES * scale)) < 1e-9


@pytest.mark.parametrize("stored", list(STORED)[:4])
@pytest.mark.parametrize("values", [np.full(ROWS, 0.1), 1.7e9 + np.rint(300 * NOISE), 40.7 + 1e-5 * NOISE])
def test_nor_have_a_constant_and_values_that_float32_can_hardly_tell_apart(stored, values):
    assert shift_between(STORED[stored](values), values) < 1e-9


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_nor_have_values_that_were_computed_another_way(kind):
    tenths = np.arange(ROWS) % 7
    computed = tenths.astype(kind) * kind(0.1) + kind(0.1) - kind(0.4)
    assert shift_between((tenths - 3) / 10, computed.astype(float)) < 1e-9


@pytest.mark.parametrize(
    ("values", "step"),
    [
        (DOSES, 1e-5),
        (1e-20 * DOSES, 1e-25),
        (2.0**-40 * COUNTS, 2.0**-40),
        (1 + 1e-9 * NOISE, 1e-9),
        (1 + 1e-9 * COUNTS, 1e-9),
        (1.7e9 + 10 * NOISE, 10),
        (1.7e9 + np.rint(10 * NOISE), 10),
        (1.7e9 + COUNTS / 1000, 0.001),
        (1.7e18 + 1e6 * NOISE, 1e6),
        (np.full(ROWS, 1.7e9), 1),
        (np.full(ROWS, 20240103.0), 1),
        (np.full(ROWS, 1000000.1), 0.1),
        (1e15 + COUNTS, 1),
        (1e9 * COUNTS, 1),
    ],
)
def test_small_shifts_and_those_on_a_large_offset_stay(values, step):
    real = shift_size(np.round((np.concatenate([values, values + step]) - values[0]) / step, 2), False, IS_AFTER)
    assert real > 0.15 and shift_between(values, values + step) == pytest.approx(real, abs=0.01)


def test_neither_the_histogram_nor_the_models_see_rounding():
    x = normal_inputs(1)
    x[:, 0] = np.concatenate([DOSES, as_float32(DOSES)])
    findings = compare_arrays(x, np.tile(DOSES, 2) > 0.1)
    assert (findings.verdict, moved_features(findings)) == ("nothing", []) and findings.inputs.accuracy < 0.55
    assert next(feature for feature in findings.features if feature.name == "x1").histogram.names == (
        "-0.7",
        "0",
        "0.1",
        "0.2",
        "0.3",
        "0.333333",
    )


def test_large_ids_have_bars_with_names_of_their_own():
    assert histogram(1.7e9 + IS_AFTER, Feature("id"), IS_AFTER).names == ("1700000000", "1700000001")
