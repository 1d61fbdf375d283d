"""Counter-based random numbers: the draw for (seed, repeat, role, counter) never depends on what came before.

That makes a result independent of pacing and block size, and a repeat costs one key instead of a generator.
"""

import hashlib

import numpy as np

from driftlab.core.schema import Flags, Floats, Integers, Keys
from driftlab.jit import kernel

# The increment and the finaliser of SplitMix64 (Steele, Lea and Flood 2014).
_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)
_FEISTEL_ROUNDS = 6


def keys(seed: int, repeats: int, role: str) -> Keys:
    """One key for each repeat, for the use that ``role`` names. More repeats leave the earlier keys as they were."""
    digest = hashlib.shake_128(f"{seed} {role}".encode()).digest(8 * repeats)
    return np.frombuffer(digest, dtype="<u8").astype(np.uint64)


@kernel.inlined
def uniform(key: np.uint64, counter: int) -> float:
    """The key's draw number ``counter``, in [0, 1)."""
    # The ufuncs wrap around silently, where the operators would warn when interpreted.
    bits = np.add(key, np.multiply(np.uint64(counter), _STRIDE))
    bits = np.multiply(bits ^ (bits >> np.uint64(30)), _FIRST_MULTIPLIER)
    bits = np.multiply(bits ^ (bits >> np.uint64(27)), _SECOND_MULTIPLIER)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


def uniforms(keys: Keys, start: int, count: int, width: int) -> Floats:
    """``width`` draws for each of ``count`` steps from ``start`` on, as [repeat, step, draw]."""
    draws = np.empty((len(keys), count * width))
    _fill(keys, start * width, draws)
    return draws.reshape(len(keys), count, width)


def events(keys: Keys, start: int, count: int, probability: float | Floats) -> Flags:
    """Whether something with this probability happens at each step, as [repeat, step]."""
    return uniforms(keys, start, count, 1)[..., 0] < probability


def uniforms_at(keys: Keys, steps: Integers, width: int) -> Floats:
    """The same draws for one step of each key's own, as [key, draw]."""
    return uniforms(keys + (steps * width).astype(np.uint64) * _STRIDE, 0, 1, width)[:, 0]


def normals(draws: Floats) -> Floats:
    """A standard normal for each uniform draw."""
    from scipy.special import ndtri

    return ndtri(np.maximum(draws, 2.0**-54))


def permutation(keys: Keys, size: int, start: int, count: int) -> Integers:
    """Part of each key's permutation of ``range(size)``, as [key, position]. The rest is never computed or stored."""
    order = np.empty((len(keys), count), np.int64)
    _permute(keys, size, ((size - 1).bit_length() + 1) // 2, start, order)
    return order


@kernel.EntryPoint
def _permute(keys: Keys, size: int, half: int, start: int, order: Integers) -> None:
    """A Feistel network permutes the numbers of 2 × ``half`` bits, and is applied until one is below the size."""
    span = 1 << half
    for repeat in range(order.shape[0]):
        for position in range(order.shape[1]):
            value = start + position
            while True:
                left, right = value >> half, value & (span - 1)
                for round_ in range(_FEISTEL_ROUNDS):
                    left, right = right, left ^ int(uniform(keys[repeat], round_ * span + right) * span)
                value = left << half | right
                if value < size:
                    break
            order[repeat, position] = value


@kernel.EntryPoint
def _fill(keys: Keys, first: int, draws: Floats) -> None:
    for repeat in range(draws.shape[0]):
        key = keys[repeat]
        for index in range(draws.shape[1]):
            draws[repeat, index] = uniform(key, first + index)
