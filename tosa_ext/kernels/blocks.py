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


def along_line(vector: Array, shape: Sequence[int]) -> Array:
    """A vector over the last axis of `shape`, or of one element, in the way that broadcasts fastest.

    numpy is slow on runs of a few channels, so it is repeated for each pixel in a line of an image.
    """
    if len(shape) > 2 and 1 < len(vector) <= 256 and shape[-2] * len(vector) <= BLOCK_ELEMENTS // 4:
        return vector[None].repeat(shape[-2], 0)
    return vector


def widened(values: Array, *per_channel: Array) -> tuple[Array, ...]:
    """`values` as a matrix, and the vectors, `along_line`, as rows of it."""
    rows = [along_line(vector, values.shape).ravel() for vector in per_channel]
    return values.reshape(-1, len(rows[0])), *rows
