"""Reading a stream outside a run."""

from itertools import pairwise

import numpy as np

from driftlab.core.progress import no_progress
from driftlab.streams.base import Request
from tests.experiments import experiment


def opened(stream, length=None, repeats=1, seed=1):
    return experiment(stream=stream).stream.open(Request(seed, repeats, length, no_progress))


def examples(stream, length=None, **options):
    """All inputs and labels, as [repeat, step]."""
    source = opened(stream, length, **options)
    return source.read(0, source.length)


def in_blocks(source, cuts):
    """All inputs and labels of an opened stream, read in blocks that end at these steps."""
    blocks = [source.read(first, last - first) for first, last in pairwise([0, *sorted(cuts), source.length])]
    return tuple(np.concatenate(parts, axis=1) for parts in zip(*blocks, strict=True))
