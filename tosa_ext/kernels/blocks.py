"""Working through a large array in pieces, so that scratch memory is bounded and stays in the cache."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

from tosa_ext.kernels import Array

BLOCK_ELEMENTS = 1 << 16


def blocks(shape: Sequence[int], weight: int = 1, at_least: int = 1) -> Iterator[tuple[int | slice, ...]]:
    """Indices that split `shape` into runs of about `BLOCK_ELEMENTS`, each position counting as `weight` of them.

    A run may hold `at_least` positions, whatever they weigh.
    """
    positions = max(BLOCK_ELEMENTS // max(weight, 1), at_least)
    if math.prod(shape) <= positions:
        yield ()
        return
    axis = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= positions)
    step = positions // math.prod(shape[axis + 1 :])
    for outer in product(*map(range, shape[:axis])):
        for start in range(0, shape[axis], step):
            yield (*outer, slice(start, start + step))


def widened(values: Array, *per_channel: Array) -> tuple[Array, ...]:
    """`values` as a matrix, and vectors over its last axis (or of one element) that broadcast against its rows.

    numpy is slow on rows of a few channels, so a row is then a whole line of an image, and the vectors are repeated.
    """
    channels = len(per_channel[0])
    worth_it = 1 < channels <= 64 and values.ndim > 2 and values.size >= BLOCK_ELEMENTS // 16
    if worth_it and values.shape[-2] * channels <= BLOCK_ELEMENTS // 4:
        per_channel = tuple(vector[None].repeat(values.shape[-2], 0).ravel() for vector in per_channel)
    return values.reshape(-1, len(per_channel[0])), *per_channel
