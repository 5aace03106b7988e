"""Working through a large array in pieces, so that scratch memory is bounded and stays in the cache."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

from tosa_ext.kernels import Array

BLOCK_ELEMENTS = 1 << 16


def blocks(shape: Sequence[int], weight: int = 1, at_least: int = 1) -> list[tuple[Any, ...]]:
    """Indices that split `shape` into runs of about `BLOCK_ELEMENTS`, each position counting as `weight` of them.

    A run may hold `at_least` positions, whatever they weigh.
    """
    positions, inner = max(BLOCK_ELEMENTS // max(weight, 1), at_least), math.prod(shape)
    if inner <= positions:
        return [()]
    axis = -1
    while inner > positions:
        axis += 1
        inner //= shape[axis]
    step = positions // inner
    runs = [slice(start, start + step) for start in range(0, shape[axis], step)]
    return list(product(*map(range, shape[:axis]), runs))


def along_line(vector: Array, shape: Sequence[int]) -> Array:
    """A vector over the last axis of `shape`, or of one element, in the way that broadcasts fastest.

    numpy is slow on runs of a few channels, so it is repeated for each pixel in a line of an image.
    """
    if len(shape) > 2 and 1 < len(vector) <= 256 and shape[-2] * len(vector) <= BLOCK_ELEMENTS // 4:
        return vector[None].repeat(shape[-2], 0)
    return vector


def as_lines(values: Array, *per_channel: Array) -> tuple[Array, ...]:
    """`values` as a matrix, and each vector over its channels repeated to be as long as a row of that."""
    rows = [along_line(vector, values.shape).ravel() for vector in per_channel]
    return values.reshape(-1, len(rows[0])), *rows
