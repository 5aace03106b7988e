"""Working through a large array in pieces, so that scratch memory is bounded and stays in the cache."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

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
    for outer in np.ndindex(*shape[:axis]):
        for start in range(0, shape[axis], step):
            yield (*outer, slice(start, start + step))
