"""Moving elements in ways that take more than one call of numpy. Shape arithmetic does so with arrays of objects."""

import math
from collections.abc import Sequence

import numpy as np

from tosa_ext.kernels import Array


def gathered(x: Array, indices: Array, batch: int, axis: int) -> Array:
    """`take`, where the first `batch` axes are shared by the array and the indices."""
    result = np.empty(x.shape[:axis] + indices.shape[batch:] + x.shape[axis + 1 :], x.dtype)
    for shared in np.ndindex(x.shape[:batch]) if result.size else ():
        result[(*shared, ...)] = np.take(x[shared], indices[shared], axis - batch)
    return result


def with_reversed_starts(x: Array, lengths: Array, batch_axis: int, time_axis: int) -> Array:
    """Each sequence has its first `length` steps reversed."""
    result = x.copy()
    source, target = (np.moveaxis(each, (batch_axis, time_axis), (0, 1)) for each in (x, result))
    for entry, length in enumerate(lengths.tolist()):
        target[entry, :length] = source[entry, :length][::-1]
    return result


def batch_to_space(x: Array, sides: Sequence[int], crops: Array) -> Array:
    """Weaves the parts of the batch into blocks with these sides."""
    space = [size * side for size, side in zip(x.shape[1:], sides, strict=False)]
    woven = np.empty((len(x) // math.prod(sides), *space, *x.shape[1 + len(sides) :]), x.dtype)
    for number, corner in enumerate(np.ndindex(*sides)) if x.size else ():
        grid = (slice(start, None, side) for start, side in zip(corner, sides, strict=True))
        woven[:, *grid] = x[number * len(woven) : (number + 1) * len(woven)]
    return woven[:, *(slice(before, size - after) for size, (before, after) in zip(space, crops, strict=True))]
