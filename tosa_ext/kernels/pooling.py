"""Pooling of `[batch, *space, channels]` images, with an undilated `Window` for each axis of space.

Padding takes no part: a window holds only what it covers of the image.
"""

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from tosa_ext import limits
from tosa_ext.kernels import Array
from tosa_ext.kernels.patches import Index, check_steps, packed
from tosa_ext.shapes.windows import Window


class _Combining(NamedTuple):
    combine: np.ufunc
    initial: float
    dtype: DTypeLike


def window_max(image: Array, windows: Sequence[Window], ignore_nan: bool = False) -> Array:
    """With `ignore_nan`, only a window of nothing but NaN gives NaN."""
    if image.dtype.kind in "iu":
        return _pool(image, windows, _Combining(np.maximum, np.iinfo(image.dtype).min, image.dtype))
    if ignore_nan:
        return _pool(image, windows, _Combining(np.fmax, np.nan, image.dtype))
    return _pool(image, windows, _Combining(np.maximum, -np.inf, image.dtype))


def window_sum(image: Array, windows: Sequence[Window], dtype: DTypeLike) -> Array:
    return _pool(image, windows, _Combining(np.add, 0, dtype))


def window_counts(shape: Sequence[int], windows: Sequence[Window]) -> Array:
    """How many pixels of an image of this shape each window covers, as int64 `[*output space, 1]`."""
    spans = [ends - starts for starts, ends in map(_bounds, windows, shape[1:])]
    return reduce(np.multiply.outer, spans)[..., None]


def _bounds(window: Window, length: int) -> tuple[Array, Array]:
    starts = np.arange(window.output_length(length), dtype=np.int64) * window.stride - window.before
    return starts.clip(0, length), (starts + window.size).clip(0, length)


def _pool(image: Array, windows: Sequence[Window], reduction: _Combining) -> Array:
    """One axis after another, and on each by taps or by windows, whichever are fewer."""
    sides = [(axis, window, window.output_length(image.shape[axis])) for axis, window in enumerate(windows, 1)]
    # Axes that shrink go first, so that nothing on the way is larger than both the image and the result.
    for axis, window, outputs in sorted(sides, key=lambda side: side[2] > image.shape[side[0]]):
        shape = (*image.shape[:axis], outputs, *image.shape[axis + 1 :])
        limits.WORK.check(math.prod(shape) * min(window.size, image.shape[axis]))
        check_steps(min(window.size, outputs))
        image = (_by_taps if window.size <= outputs else _by_windows)(image, axis, window, shape, reduction)
    return image


def _by_taps(image: Array, axis: int, window: Window, shape: tuple[int, ...], reduction: _Combining) -> Array:
    combine, initial, dtype = reduction
    outer_axes: Index = (slice(None),) * axis
    taps = list(window.taps(image.shape[axis], shape[axis]))

    def covered(read: slice) -> Array:
        pixels = image[*outer_axes, read]
        return _side_by_side(pixels) if axis == image.ndim - 2 and window.stride > 1 else pixels

    pooled: Array
    if combine is np.maximum and len(taps) > 1 and taps[0][1] == taps[1][1] == slice(0, shape[axis]):
        # The first two taps reach every output, so nothing need be filled first.
        pooled, taps = np.maximum(covered(taps[0][2]), covered(taps[1][2])), taps[2:]
    else:
        pooled = np.full(shape, initial, dtype)
    for _, written, read in taps:
        part = pooled[*outer_axes, written]
        combine(part, covered(read), out=part)
    return pooled


def _by_windows(image: Array, axis: int, window: Window, shape: tuple[int, ...], reduction: _Combining) -> Array:
    combine, initial, dtype = reduction
    outer_axes: Index = (slice(None),) * axis
    pooled = np.empty(shape, dtype)
    for output in range(shape[axis]):
        start = output * window.stride - window.before
        covered = image[*outer_axes, max(start, 0) : max(start + window.size, 0)]
        combine.reduce(covered, axis, dtype, pooled[*outer_axes, output], initial=initial)
    return pooled


def _side_by_side(pixels: Array) -> Array:
    """The same pixels; a copy without gaps between them if they have so few channels that it pays."""
    return packed(pixels) if 1 < pixels.shape[-1] <= 64 and pixels.strides[-1] == pixels.itemsize else pixels
