import numpy as np
import pytest

from driftlab.jit import kernel
from driftlab.jit.simd import LANES, any_lane, broadcast, frexp4, gather, load, sqrt4, store, where
from driftlab.learners.core.arrays import padded


def reckon(values, positions, out):
    for start in range(0, out.shape[1], LANES):
        vector = gather(values, positions, start)
        present = where(vector == vector, vector, 7)
        mantissa, exponent = frexp4(abs(present))
        store(vector, out, 0, start)
        store(sqrt4(abs(1 - present)) / 3 * load(out, 0, start) + broadcast(present[1]), out, 1, start)
        store(where((vector > 0) & (vector <= 1) | (vector != vector), mantissa, exponent), out, 2, start)
        out[3, start] = where(any_lane(vector < -100), start, -1)


COMPILED = kernel.EntryPoint(reckon)
VALUES = np.array([0.3, -2.5, np.nan, 1.0, 1e-300, -1e100, 0.1])


@pytest.mark.parametrize("positions", [range(7), [0, 2, 3, 5, 6], [1, 3, 4, 5], [6]])
def test_compiled_vectors_give_the_very_numbers_that_arrays_do(positions):
    positions = np.array(positions, np.uint32)
    compiled, interpreted = np.zeros((2, 4, padded(len(positions))))
    COMPILED(VALUES, positions, compiled)
    reckon(VALUES, positions, interpreted)
    assert np.array_equal(compiled, interpreted, equal_nan=True)
    assert np.array_equal(compiled[0, : len(positions)], VALUES[positions], equal_nan=True)
    assert np.isnan(compiled[0, len(positions) :]).all()
